"""Telling whether a face is the one that a track followed. This is not recognition: it only
has to part one face from its neighbours over a few seconds."""

import math

from tracker.points import Floats
from tracker.sdm.features import similarity

_MEMORY_MS = 700.0


class Identity:
    def __init__(self) -> None:
        self._looks: Floats | None = None

    def resemblance(self, template: Floats) -> float:
        """NaN until the face has been seen."""
        return math.nan if self._looks is None else similarity(self._looks, template)

    def remember(self, template: Floats, elapsed_ms: float) -> None:
        rate = elapsed_ms / (elapsed_ms + _MEMORY_MS)
        self._looks = (
            template if self._looks is None else self._looks + rate * (template - self._looks)
        )
