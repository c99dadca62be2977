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
_ZERO = np.float32(0)


@subroutine
def orientation_maps(crop: Pixels) -> tuple[Floats, Floats]:
    """Gradient strength by orientation, pooled over wide cells and over narrow ones."""
    maps = np.zeros((_SIDE, _ROW), np.float32)
    strengths = np.zeros(ORIENTATIONS * CROP_PX, np.float32)
    for row in range(1, _SIDE - 1):
        strengths[:] = 0
        for y in range(2 * row, 2 * row + 2):
            _add_orientations(crop[y - 1], crop[y], crop[y + 1], strengths)
        pooled = maps[row]
        for index in range(_ROW):
            pooled[index] = strengths[2 * index] + strengths[2 * index + 1]
    narrow = _blur(_blur(maps.ravel(), 1), _ROW)
    return _blur(_blur(narrow, 2), 2 * _ROW), narrow


@subroutine
def _add_orientations(above: Pixels, row: Pixels, below: Pixels, strengths: Floats) -> None:
    """Split each gradient of a row between the axis and the diagonal that it lies between."""
    for x in range(1, CROP_PX - 1):
        dx = np.float32(row[x + 1]) - np.float32(row[x - 1])
        dy = np.float32(below[x]) - np.float32(above[x])
        strengths[x] += max(dx - abs(dy), _ZERO)
        strengths[CROP_PX + x] += max(dy - abs(dx), _ZERO)
        strengths[2 * CROP_PX + x] += max(-dx - abs(dy), _ZERO)
        strengths[3 * CROP_PX + x] += max(-dy - abs(dx), _ZERO)
        dx, dy = dx * np.float32(2**0.5), dy * np.float32(2**0.5)
        strengths[4 * CROP_PX + x] += max(min(dx, dy), _ZERO)
        strengths[5 * CROP_PX + x] += max(min(-dx, dy), _ZERO)
        strengths[6 * CROP_PX + x] += max(min(-dx, -dy), _ZERO)
        strengths[7 * CROP_PX + x] += max(min(dx, -dy), _ZERO)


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
