"""The line of sight, from where each pupil is seen on its eyeball."""

import math

import numpy as np

from tracker.imaging.points import Doubles
from tracker.landmarks.reading import Reading
from tracker.results import Gaze, Openness

# From between an eye's corners to the point that it turns about, for the right eye and the left,
# and from there to the pupil.
TO_PIVOTS_CM: Doubles = np.array([[-0.05, -0.22, 0.55], [0.05, -0.22, 0.55]])
TO_PUPIL_CM = 1.2
_CORNERS = ((36, 39), (42, 45))
# Through a narrower gap the pupil is not seen.
_LEAST_OPENNESS = 0.35


def gaze_of(reading: Reading, openness: Openness, px_per_cm: float) -> Gaze | None:
    """The mean of the eyes that can be seen, or None if neither can."""
    shape, pivots, asides = reading.shape, (TO_PIVOTS_CM @ reading.rotation[:2].T).tolist(), []
    for eye, share in enumerate((openness.right_eye, openness.left_eye)):
        if share is not None and share >= _LEAST_OPENNESS:
            first, second = _CORNERS[eye]
            from_corners = complex(reading.pupils[eye] - (shape[first] + shape[second]) / 2)
            asides.append((from_corners / px_per_cm - complex(*pivots[eye])) / TO_PUPIL_CM)
    if not asides:
        return None
    aside = sum(asides) / len(asides)
    aside /= max(abs(aside), 1)
    yaw = math.atan2(aside.real, math.sqrt(max(1 - abs(aside) ** 2, 0)))
    return Gaze(math.degrees(yaw), -math.degrees(math.asin(min(max(aside.imag, -1), 1))))
