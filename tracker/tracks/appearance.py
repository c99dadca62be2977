"""What a track remembers of how its person looks. It lives only as long as the track."""

import math
from collections import deque

from tracker.imaging.points import Floats

_GALLERY_SIZE, _GALLERY_SPACING_MS = 16, 400.0
# Taken for a track that has never seen its head, as after a restore.
ASSUMED_SIMILARITY = 0.85


class AppearanceModel:
    def __init__(self) -> None:
        self.seen_ms = self._added_ms = -math.inf
        """When the head was last looked at."""
        self._latest: Floats | None = None
        self._gallery: deque[Floats] = deque(maxlen=_GALLERY_SIZE)
        """Descriptors from frames on which the face was plain to see."""

    def similarity(self, descriptor: Floats) -> float:
        """To the likest of the latest view and the gallery's."""
        if self._latest is None:
            return ASSUMED_SIMILARITY
        return max(float(view @ descriptor) for view in (self._latest, *self._gallery))

    def remember(self, descriptor: Floats, is_plain: bool, now_ms: float) -> None:
        self._latest, self.seen_ms = descriptor, now_ms
        if not self._gallery or (is_plain and now_ms - self._added_ms >= _GALLERY_SPACING_MS):
            self._gallery.append(descriptor)
            self._added_ms = now_ms
