"""What is usual for one person, learned while their face is tracked."""

import math

from tracker.attributes.expressions import learn_rest
from tracker.attributes.head import size_of
from tracker.attributes.openness import NARROW_EYE, wider_eye
from tracker.imaging.points import COMPONENTS, Doubles
from tracker.landmarks.reading import Reading
from tracker.models.folder import Models

# The eyes' usual gap is averaged over this long. An eye is fully open at this share of it.
_EYE_MS, _OPEN_SHARE = 4000.0, 0.8
_PLAIN_VISIBILITY = 0.6


class Baseline:
    def __init__(self) -> None:
        self.rest: Doubles | None = None
        """The expression coefficients of the resting face."""
        self._eye_gap: float | None = None

    @property
    def open_eye(self) -> float:
        return max(_OPEN_SHARE * (self._eye_gap or 0), NARROW_EYE)

    def learn_eyes(self, models: Models, reading: Reading, elapsed_ms: float) -> None:
        shape, visibility, rotation, *_ = reading
        gap = wider_eye(
            shape, visibility, rotation, size_of(models.head.to_camera, shape, rotation)
        )
        if gap is not None:
            usual = gap if self._eye_gap is None else self._eye_gap
            self._eye_gap = gap + math.exp(-elapsed_ms / _EYE_MS) * (usual - gap)

    def learn_rest(self, models: Models, reading: Reading, elapsed_ms: float) -> None:
        # A hidden part reads as zero, which is no rest to learn.
        if reading.visibility[COMPONENTS].min() > _PLAIN_VISIBILITY:
            ranges = models.expressions.ranges
            self.rest = learn_rest(ranges, self.rest, reading.expression, elapsed_ms)
