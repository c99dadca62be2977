"""SIFT-like descriptors, the paper's h(d(x)): 3x3 cells of 8 gradient orientations a point."""

import numpy as np
from numpy.typing import NDArray

from tracker.imaging.bilinear import within
from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import Floats, Pixels, Shape
from tracker.landmarks.sdm.face_crop import CROP_PX

ORIENTATIONS = 8
DESCRIPTOR_LENGTH = 9 * ORIENTATIONS
# Orientation maps have half the crop's resolution, laid out as (row, column, orientation).
_SIDE = CROP_PX // 2
_ROW = ORIENTATIONS * _SIDE
_ZERO = np.float32(0)
# The maps count in eighths of a grey level, which leaves room in 16 bits for the blur's sums.
_STEPS = 8
_ALONG_AXIS, _ALONG_DIAGONAL = np.float32(_STEPS), np.float32(_STEPS * 2**0.5)
# Four of a map's values fill a 64-bit word, and multiplying by this writes one number to all four.
_EACH_OF_FOUR = 0x0001_0001_0001_0001
_WHOLE_SHARE = 4096

type Maps = NDArray[np.uint16]


@subroutine
def orientation_maps(crop: Pixels) -> tuple[Maps, Maps]:
    """Gradient strength by orientation, pooled over wide cells and over narrow ones."""
    narrow = _blur(_blur(_pooled_orientations(crop.ravel()), ORIENTATIONS), _ROW)
    return _blur(_blur(narrow, 2 * ORIENTATIONS), 2 * _ROW), narrow


@subroutine
def _pooled_orientations(pixels: Pixels) -> Maps:
    """Split each gradient between the axis and the diagonal that it lies between, and sum the
    four of each block."""
    # Even and odd columns apart, so that the loops below take whole vectors.
    even, odd = np.empty(2 * _SIDE**2, np.uint8), np.empty(2 * _SIDE**2, np.uint8)
    for index in range(len(even)):
        even[index], odd[index] = pixels[2 * index], pixels[2 * index + 1]
    maps = np.zeros(_SIDE * _ROW, np.uint16)
    for y in range(_SIDE - 2):
        for x in range(_SIDE):
            a = b = c = d = e = f = g = h = _ZERO
            for half in range(2):
                above = (2 * y + 1 + half) * _SIDE + x
                at, below = above + _SIDE, above + 2 * _SIDE
                for right, left, down, up in (
                    (odd[at], odd[np.uint64(at - 1)], even[below], even[above]),
                    (even[at + 1], even[at], odd[below], odd[above]),
                ):
                    dx, dy = np.float32(right) - np.float32(left), np.float32(down) - np.float32(up)
                    a, b = a + max(dx - abs(dy), _ZERO), b + max(dy - abs(dx), _ZERO)
                    c, d = c + max(-dx - abs(dy), _ZERO), d + max(-dy - abs(dx), _ZERO)
                    e, f = e + max(min(dx, dy), _ZERO), f + max(min(-dx, dy), _ZERO)
                    g, h = g + max(min(-dx, -dy), _ZERO), h + max(min(dx, -dy), _ZERO)
            for orientation, strength in enumerate((a, b, c, d, e, f, g, h)):
                strength *= _ALONG_AXIS if orientation < 4 else _ALONG_DIAGONAL
                maps[(y + 1) * _ROW + x * ORIENTATIONS + orientation] = np.int32(strength)
        for orientation in range(ORIENTATIONS):
            maps[(y + 1) * _ROW + orientation] = maps[(y + 2) * _ROW - 1 - orientation] = 0
    return maps


@subroutine
def _blur(values: Maps, reach: int) -> Maps:
    """A 1-2-1 filter along a flat array, with taps `reach` apart."""
    blurred = np.empty(len(values), np.uint16)
    for index in range(reach):
        blurred[index] = blurred[len(values) - reach + index] = 0
    middle, after, inner = values[reach:], values[2 * reach :], blurred[reach:]
    for index in range(len(after)):
        inner[index] = np.uint16(values[index] + 2 * middle[index] + after[index] + 2) >> 2
    return blurred


@subroutine
def describe(maps: Maps, shape: Shape, cell_px: float) -> Floats:
    """(points, 72), each of about unit length. `shape` is in crop pixels."""
    descriptors = _cells(maps, shape, cell_px).reshape(len(shape), DESCRIPTOR_LENGTH)
    totals, whole = np.empty(len(shape), np.float32), _ZERO
    for point in range(len(shape)):
        total = _ZERO
        for index in range(descriptors.shape[1]):
            total += descriptors[point, index]
        totals[point], whole = total, whole + total
    # The floor keeps the noise on flat skin from being scaled up to look like an edge.
    floor = np.float32(0.15 * whole / len(shape) + 1)
    for point in range(len(shape)):
        descriptor, scale = descriptors[point], np.float32(1) / (totals[point] + floor)
        for index in range(DESCRIPTOR_LENGTH):
            descriptor[index] = np.sqrt(abs(descriptor[index]) * scale)
    return descriptors


@subroutine
def _cells(maps: Maps, shape: Shape, cell_px: float) -> Floats:
    """The maps sampled bilinearly at each cell of each point. The corners and their shares are
    gathered a word at a time, so that all the sums are one long loop of vector code."""
    words, gathered = maps.view(np.int64), np.empty((6, 18 * len(shape)), np.int64)
    for point in range(len(shape)):
        for cell in range(9):
            x = (shape[point].real + (cell % 3 - 1) * cell_px - 0.5) / 2
            y = (shape[point].imag + (cell // 3 - 1) * cell_px - 0.5) / 2
            x, y = within(x, _SIDE - 1.01), within(y, _SIDE - 1.01)
            for half in range(2):
                to = np.uint64(18 * point + 2 * cell + half)
                for corner, offset in enumerate((0, 1, _SIDE, _SIDE + 1)):
                    at = 2 * (int(y) * _SIDE + int(x) + offset) + half
                    gathered[corner, to] = words[np.uint64(at)]
                gathered[4, to] = int((x - int(x)) * _WHOLE_SHARE) * _EACH_OF_FOUR
                gathered[5, to] = int((y - int(y)) * _WHOLE_SHARE) * _EACH_OF_FOUR
    parts, unit = gathered.view(np.uint16), np.float32(1 / _WHOLE_SHARE)
    values = np.empty(parts.shape[1], np.float32)
    for at in range(len(values)):
        a, b = np.float32(parts[0, at]), np.float32(parts[1, at])
        c, d = np.float32(parts[2, at]), np.float32(parts[3, at])
        right, down = unit * np.float32(parts[4, at]), unit * np.float32(parts[5, at])
        upper, lower = a + right * (b - a), c + right * (d - c)
        values[at] = (upper + down * (lower - upper)) / _ALONG_AXIS
    return values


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
