"""The trackers that a benchmark can run, among them ours with a part switched off or exchanged."""

from collections.abc import Callable
from typing import Protocol

from tracker import Models, Options, Result, Tracker
from tracker.imaging.points import Pixels
from tracker.landmarks.switches import Switches
from tracker.tracks.track import Track


class AnyTracker(Protocol):
    """Ours or a peer's."""

    def update(self, frame: Pixels, timestamp_ms: float) -> Result: ...


type MakeTracker = Callable[[], AnyTracker]


class Variant(Tracker):
    def __init__(
        self, kind: type[Track], switches: Switches, options: Options, models: Models
    ) -> None:
        self._kind_and_switches = kind, switches
        super().__init__(options, models)

    def pipeline(self) -> tuple[type[Track], Switches]:
        return self._kind_and_switches
