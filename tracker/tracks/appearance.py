"""What a track remembers of how its person looks. It lives only as long as the track."""

import math
from collections import deque

import numpy as np

from tracker.imaging.points import Floats

_GALLERY_SIZE, _GALLERY_SPACING_MS = 10, 400.0


class AppearanceModel:
    def __init__(self) -> None:
        self.seen_ms = -math.inf
        """When the head was last looked at."""
        self._latest: Floats | None = None
        self._gallery: deque[Floats] = deque(maxlen=_GALLERY_SIZE)
        """Views in which the face was plain to see."""
        self._added_ms = -math.inf

    def similarities(self, descriptor: Floats) -> tuple[float, float] | None:
        """To the likest plain view, and to the latest view of any kind; None if it has none."""
        if self._latest is None:
            return None
        latest = float(self._latest @ descriptor)
        return float(
            np.max(np.array(self._gallery) @ descriptor)
        ) if self._gallery else latest, latest

    def remember(self, descriptor: Floats, is_plain: bool, now_ms: float) -> None:
        self._latest, self.seen_ms = descriptor, now_ms
        if is_plain and now_ms - self._added_ms >= _GALLERY_SPACING_MS:
            self._gallery.append(descriptor)
            self._added_ms = now_ms
