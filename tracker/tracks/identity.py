"""Telling whether a face is the one that a track followed. This is not recognition: it only
has to part one face from its neighbours for a few seconds."""

import math

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Floats
from tracker.landmarks.alignment import Fit

_LOOKS_MS, _SIZE_MS = 700.0, 150.0
# A half-hidden or turned face says little about who it is, and is remembered this much slower.
_UNCLEAR_WEIGHT = 0.08
# A clear face that resembles the memory less than this is someone else.
STRANGER_RESEMBLANCE = 0.22
_NEXT_FRAME_RESEMBLANCE = 0.4


class Identity:
    def __init__(self, average_face: Floats, size: float) -> None:
        self.size = size
        """Of the face seen from the front, in pixels."""
        self.familiarity = 0.0
        """The resemblance of the last face that was remembered to those before it."""
        self._average = average_face
        self._looks = np.zeros_like(average_face)
        self._weight_ms = 0.0
        self._last_clear: Floats | None = None

    def resemblance(self, fit: Fit) -> float:
        """About 0.05 for another person and 0.6 for the same; NaN until the face has been seen."""
        return _cosine(self._looks, fit.template, self._average) if self._weight_ms else math.nan

    def is_unlike(self, fit: Fit, margin: float = 0.0) -> bool:
        """The memory trails a quick turn, so the last clear face also has a say."""
        if not self.resemblance(fit) < STRANGER_RESEMBLANCE + margin:
            return False
        last = self._looks if self._last_clear is None else self._last_clear - self._average
        return _cosine(last, fit.template, self._average) < _NEXT_FRAME_RESEMBLANCE + margin

    def remember(self, fit: Fit, elapsed_ms: float) -> None:
        self.familiarity = self.resemblance(fit) if self._weight_ms else 0.0
        if fit.is_clear:
            self._last_clear = fit.template
        weight_ms = elapsed_ms * (1.0 if fit.is_clear else _UNCLEAR_WEIGHT)
        self._weight_ms = min(self._weight_ms, _LOOKS_MS) + weight_ms
        _blend(self._looks, fit.template, self._average, weight_ms / self._weight_ms)
        self.size += (
            (fit.placement.size - self.size)
            * weight_ms
            / min(weight_ms + _SIZE_MS, self._weight_ms)
        )


@short_kernel
def _blend(looks: Floats, template: Floats, average: Floats, rate: float) -> None:
    for point in range(len(looks)):
        for index in range(looks.shape[1]):
            own = template[point, index] - average[point, index]
            looks[point, index] += np.float32(rate) * (own - looks[point, index])


@short_kernel
def _cosine(looks: Floats, template: Floats, average: Floats) -> float:
    """Of how the two differ from the average face, since all faces are much alike."""
    product = known = seen = np.float32(1e-6)
    for point in range(len(looks)):
        for index in range(looks.shape[1]):
            own, remembered = template[point, index] - average[point, index], looks[point, index]
            product, known, seen = product + own * remembered, known + remembered**2, seen + own**2
    return float(product / np.sqrt(known * seen))
