"""Compressed gradient-integral features: v = Rx of Eq. 5, with the sparse R of Eq. 6.

x would hold the sum of each gradient channel over every rectangle of the box. A row of R has
only three entries that are not zero, so only those rectangles are ever summed.
"""

import numpy as np

from tracker.imaging.kernel import kernel
from tracker.imaging.points import Floats, Indices, Pixels, Shape
from tracker.imaging.surroundings import COARSE_FACE_PX, window

# A little more than the face, since hair and ears are what is left when the head turns.
BOX_PX = COARSE_FACE_PX + 8
FEATURES = 96
_ENTRIES = 3
# Rising and falling edges, across and down.
_CHANNELS = 4


def _measurement_matrix() -> Indices:
    """(features, entries, 6): sign, channel, left, top, right, bottom."""
    random = np.random.RandomState(0)  # the legacy stream is the same in every numpy
    shape = (FEATURES, _ENTRIES)
    extent = random.randint(4, BOX_PX // 2, (*shape, 2))
    corner = random.randint(0, BOX_PX - extent + 1)
    sign, channel = random.choice([-1, 1], (*shape, 1)), random.randint(0, _CHANNELS, (*shape, 1))
    return np.concatenate([sign, channel, corner, corner + extent], axis=2, dtype=np.int64)


MEASUREMENT_MATRIX = _measurement_matrix()


@kernel
def gradient_integrals(pixels: Pixels) -> Floats:
    """(channels + 1, height + 1, width + 1). The last is the sum of the others."""
    height, width = pixels.shape
    integrals = np.zeros((_CHANNELS + 1, height + 1, width + 1), np.float32)
    for y in range(height):
        above, below = pixels[max(y - 1, 0)], pixels[min(y + 1, height - 1)]
        rising_x = falling_x = rising_y = falling_y = np.float32(0)
        for x in range(width):
            dx = np.float32(pixels[y, min(x + 1, width - 1)]) - np.float32(pixels[y, max(x - 1, 0)])
            dy = np.float32(below[x]) - np.float32(above[x])
            # The root evens out hard and soft edges.
            scale, zero = np.float32(1) / np.sqrt(abs(dx) + abs(dy) + np.float32(4)), np.float32(0)
            rising_x, falling_x = (
                rising_x + max(dx, zero) * scale,
                falling_x + max(-dx, zero) * scale,
            )
            rising_y, falling_y = (
                rising_y + max(dy, zero) * scale,
                falling_y + max(-dy, zero) * scale,
            )
            total = rising_x + falling_x + rising_y + falling_y
            for channel, running in enumerate((rising_x, falling_x, rising_y, falling_y, total)):
                integrals[channel, y + 1, x + 1] = integrals[channel, y, x + 1] + running
    return integrals


@kernel
def compress(integrals: Floats, centres: Shape) -> Floats:
    """(boxes, features) for boxes at `centres`, each relative to its own mean edge strength."""
    features = np.empty((len(centres), FEATURES), np.float32)
    flat, (_, rows, stride) = integrals.ravel(), integrals.shape
    offsets, weights = (
        np.empty((FEATURES, _ENTRIES, 4), np.uint32),
        np.empty((FEATURES, _ENTRIES), np.float32),
    )
    for feature in range(FEATURES):
        for entry in range(_ENTRIES):
            sign, channel, left, top, right, bottom = MEASUREMENT_MATRIX[feature, entry]
            weights[feature, entry] = sign / ((right - left) * (bottom - top))
            for corner, (y, x) in enumerate(
                ((top, left), (top, right), (bottom, left), (bottom, right))
            ):
                offsets[feature, entry, corner] = (channel * rows + y) * stride + x
    for box in range(len(centres)):
        x, y = window(integrals[0, 1:, 1:], centres[box], BOX_PX)
        total, sums = integrals[_CHANNELS, y:, x:], flat[y * stride + x :]
        energy = total[BOX_PX, BOX_PX] - total[0, BOX_PX] - total[BOX_PX, 0] + total[0, 0]
        scale = np.float32(1 / (energy / BOX_PX**2 + 0.1))
        for feature in range(FEATURES):
            value = np.float32(0)
            for entry in range(_ENTRIES):
                value += weights[feature, entry] * (
                    sums[offsets[feature, entry, 0]] - sums[offsets[feature, entry, 1]]
                    - sums[offsets[feature, entry, 2]] + sums[offsets[feature, entry, 3]]
                )  # fmt: skip
            features[box, feature] = value * scale
    return features
