"""Trackers with a part switched off or exchanged."""

from collections.abc import Callable
from typing import TypeAlias

from tracker import Models, Options, Tracker
from tracker.landmarks.switches import Switches
from tracker.tracks.track import Track

MakeTracker: TypeAlias = Callable[[], Tracker]


class Variant(Tracker):
    def __init__(
        self, kind: type[Track], switches: Switches, options: Options, models: Models
    ) -> None:
        self._kind_and_switches = kind, switches
        super().__init__(options, models)

    def _method(self) -> tuple[type[Track], Switches]:
        return self._kind_and_switches
