"""Telling dark glasses in a photo, since the teacher puts open eyes on them."""

import cv2
import numpy as np

from tracker.imaging.points import Doubles, Pixels

# Of the teacher's mesh: what the lenses would cover, and skin that they would leave bare.
_LENSES = [
    [33, 133, 159, 145, 468, 23, 24, 22, 27, 28, 229, 230, 231, 232, 119, 120],
    [263, 362, 386, 374, 473, 253, 254, 252, 257, 258, 449, 450, 451, 452, 348, 349],
]
_BARE = [205, 425, 206, 426, 4, 5, 207, 427, 151, 199]
# Lenses darker than the first share of the skin hide the eyes; above the second there are none.
_DARK, _CLEAR = 0.45, 0.63


def lens_brightness(grey: Pixels, mesh: Doubles) -> float:
    """Of the brighter eye's surroundings, as a share of the skin's."""
    columns, rows = np.clip(mesh[:, :2].round(), 0, np.array(grey.shape[::-1]) - 1).astype(int).T
    levels = cv2.blur(grey, (3, 3))[rows, columns] + 5.0
    return float(np.percentile(levels[_LENSES], 70, axis=1).max() / np.median(levels[_BARE]))


def eye_visibility(grey: Pixels, mesh: Doubles) -> float:
    """0 behind dark glasses, 1 with none, and NaN where the brightness does not tell."""
    brightness = lens_brightness(grey, mesh)
    return 0.0 if brightness < _DARK else 1.0 if brightness > _CLEAR else np.nan
