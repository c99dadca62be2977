"""What a track remembers of how its person looks. It lives only as long as the track."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tracker.imaging.points import COMPONENTS, Floats
from tracker.landmarks.alignment import Fit
from tracker.landmarks.sdm.features import DESCRIPTOR_LENGTH

_GALLERY_SIZE, _GALLERY_SPACING_MS = 8, 400.0
# A view this clear goes into the gallery.
_PLAIN_CLARITY = 0.3
# Heads that face this many radians apart are half as comparable as two that face alike.
_HALF_COMPARABLE = 0.45
_FEATURES_LENGTH = len(COMPONENTS) * DESCRIPTOR_LENGTH


class Look(NamedTuple):
    descriptor: Floats
    clarity: float = 0.0
    """From 0 to 1: how much of the face is surely seen."""
    facing: tuple[float, ...] = (0, 0, 0)
    """The line to the camera, in the head's own axes."""
    features: Floats = np.zeros(_FEATURES_LENGTH, np.float32)
    """How SDM's template differs from the average face's, at unit length. It sees finer detail
    than the descriptor, but does not survive a turn."""

    @classmethod
    def of_face(cls, descriptor: Floats, fit: Fit, average_template: Floats) -> "Look":
        features = (fit.template - average_template)[COMPONENTS[0] :].ravel()
        clarity = fit.confidence * fit.features.visible_share**2
        return cls(
            descriptor,
            clarity,
            tuple(fit.rotation[2].tolist()),
            features / (np.linalg.norm(features) + 1e-6),
        )


class Similarity(NamedTuple):
    plain: float
    """To the likest of the views in which the face was plain to see."""
    latest: float
    """To the latest view of any kind."""
    features: float
    """To the likest view, by the features of the face."""
    comparability: float
    """From 0 to 1. Only clear faces that are turned alike must look alike."""


class AppearanceModel:
    def __init__(self) -> None:
        self.seen_ms = self._added_ms = -math.inf
        """When the head was last looked at."""
        self._latest: Look | None = None
        self._gallery: deque[Look] = deque(maxlen=_GALLERY_SIZE)

    def compare(self, look: Look) -> Similarity | None:
        """None if it has no view yet."""
        if self._latest is None:
            return None
        views = self._latest, *self._gallery
        latest, *plain = (float(view.descriptor @ look.descriptor) for view in views)
        features = max(float(view.features @ look.features) for view in views)
        comparable = max(
            view.clarity * 0.5 ** (math.dist(view.facing, look.facing) / _HALF_COMPARABLE) ** 2
            for view in views
        )
        return Similarity(max(plain), latest, features, look.clarity * comparable)

    def remember(self, look: Look, now_ms: float) -> None:
        self._latest, self.seen_ms = look, now_ms
        is_due = now_ms - self._added_ms >= _GALLERY_SPACING_MS
        if not self._gallery or (is_due and look.clarity > _PLAIN_CLARITY):
            self._gallery.append(look)
            self._added_ms = now_ms
