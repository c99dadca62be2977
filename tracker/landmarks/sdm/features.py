"""SIFT-like descriptors, the paper's h(d(x)): 3x3 cells of 8 gradient orientations a point."""

import numpy as np

from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import Floats, Pixels, Shape
from tracker.landmarks.sdm.face_crop import CROP_PX

ORIENTATIONS = 8
DESCRIPTOR_LENGTH = 9 * ORIENTATIONS
# Orientation maps have half the crop's resolution, laid out as (row, orientation, column).
_SIDE = CROP_PX // 2
_ROW = ORIENTATIONS * _SIDE
_ZERO, _ROOT_TWO = np.float32(0), np.float32(2**0.5)


@subroutine
def orientation_maps(crop: Pixels) -> tuple[Floats, Floats]:
    """Gradient strength by orientation, pooled over wide cells and over narrow ones."""
    narrow = _blur(_blur(_pooled_orientations(crop.ravel()), 1), _ROW)
    return _blur(_blur(narrow, 2), 2 * _ROW), narrow


@subroutine
def _pooled_orientations(pixels: Pixels) -> Floats:
    """Split each gradient between the axis and the diagonal that it lies between, and sum the
    four of each block."""
    # Even and odd columns apart, so that the loops below take whole vectors.
    even, odd = np.empty(2 * _SIDE**2, np.float32), np.empty(2 * _SIDE**2, np.float32)
    for index in range(len(even)):
        even[index], odd[index] = pixels[2 * index], pixels[2 * index + 1]
    maps = np.zeros((_SIDE, ORIENTATIONS, _SIDE), np.float32)
    for y in range(_SIDE - 2):
        for x in range(_SIDE):
            a = b = c = d = e = f = g = h = _ZERO
            for half in range(2):
                above = (2 * y + 1 + half) * _SIDE + x
                at, below = above + _SIDE, above + 2 * _SIDE
                for dx, dy in (
                    (odd[at] - odd[np.uint64(at - 1)], even[below] - even[above]),
                    (even[at + 1] - even[at], odd[below] - odd[above]),
                ):
                    a, b = a + max(dx - abs(dy), _ZERO), b + max(dy - abs(dx), _ZERO)
                    c, d = c + max(-dx - abs(dy), _ZERO), d + max(-dy - abs(dx), _ZERO)
                    e, f = e + max(min(dx, dy), _ZERO), f + max(min(-dx, dy), _ZERO)
                    g, h = g + max(min(-dx, -dy), _ZERO), h + max(min(dx, -dy), _ZERO)
            e, f, g, h = _ROOT_TWO * e, _ROOT_TWO * f, _ROOT_TWO * g, _ROOT_TWO * h
            for orientation, strength in enumerate((a, b, c, d, e, f, g, h)):
                maps[y + 1, orientation, x] = strength
    maps[:, :, 0] = maps[:, :, -1] = 0
    return maps.ravel()


@subroutine
def _blur(values: Floats, reach: int) -> Floats:
    """A 1-2-1 filter along a flat array, with taps `reach` apart."""
    blurred = np.empty_like(values)
    blurred[:reach] = blurred[-reach:] = 0
    middle, after, inner = values[reach:], values[2 * reach :], blurred[reach:]
    for index in range(len(after)):
        inner[index] = (
            np.float32(0.25) * (values[index] + after[index]) + np.float32(0.5) * middle[index]
        )
    return blurred


@subroutine
def describe(maps: Floats, shape: Shape, cell_px: float) -> Floats:
    """(points, 72), each of about unit length. `shape` is in crop pixels."""
    descriptors = np.empty((len(shape), DESCRIPTOR_LENGTH), np.float32)
    totals = np.zeros(len(shape), np.float32)
    for point in range(len(shape)):
        descriptor, total = descriptors[point], _ZERO
        for cell in range(9):
            x = min(max((shape[point].real + (cell % 3 - 1) * cell_px - 0.5) / 2, 0), _SIDE - 1.01)
            y = min(max((shape[point].imag + (cell // 3 - 1) * cell_px - 0.5) / 2, 0), _SIDE - 1.01)
            right, down = np.float32(x - int(x)), np.float32(y - int(y))
            for orientation in range(ORIENTATIONS):
                at = np.uint32(int(y) * _ROW + orientation * _SIDE + int(x))
                under = np.uint32(at + _ROW)
                upper = maps[at] + right * (maps[at + 1] - maps[at])
                lower = maps[under] + right * (maps[under + 1] - maps[under])
                value = upper + down * (lower - upper)
                descriptor[cell * ORIENTATIONS + orientation] = value
                total += value
        totals[point] = total
    # The floor keeps the noise on flat skin from being scaled up to look like an edge.
    floor = np.float32(0.15 * totals.sum() / len(shape) + 1)
    for point in range(len(shape)):
        descriptor, scale = descriptors[point], np.float32(1) / (totals[point] + floor)
        for index in range(DESCRIPTOR_LENGTH):
            descriptor[index] = np.sqrt(abs(descriptor[index]) * scale)
    return descriptors


@short_kernel
def similarity(first: Floats, second: Floats) -> float:
    """The correlation of two templates' descriptors: the score of Algorithm 1, line 4."""
    these, those = first.ravel(), second.ravel()
    sum_a = sum_b = squares_a = squares_b = products = _ZERO
    for index in range(len(these)):
        a, b = these[index], those[index]
        sum_a, sum_b, products = sum_a + a, sum_b + b, products + a * b
        squares_a, squares_b = squares_a + a * a, squares_b + b * b
    count = len(these)
    spread = (squares_a - sum_a**2 / count) * (squares_b - sum_b**2 / count)
    return float((products - sum_a * sum_b / count) / np.sqrt(abs(spread) + 1e-6))
