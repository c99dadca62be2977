"""Cutting small pictures out of a frame, at a cost that follows their size and not the frame's."""

from typing import NamedTuple, cast

import cv2
import numba
import numpy as np
from cv2.typing import MatLike

from tracker.imaging.bilinear import sample_grid, sample_upright, within
from tracker.imaging.kernel import kernel_for, subroutine
from tracker.imaging.points import Pixels, Shape
from tracker.imaging.shrinking import shrunk

# From this many frame pixels to a crop pixel, bilinear sampling alone would alias.
_HALVING_STEP = 1.5
# So many pixels are sampled at a time, which keeps the work in the processor's first cache.
_BAND_PX = 2048
# Callers' frames may be read-only, or views with any strides.
_ANY_FRAME = numba.types.Array(numba.uint8, 3, "A", readonly=True)


class Crop(NamedTuple):
    """Pixel `x + iy` of the crop shows the frame at `origin + step * (x + iy)`."""

    pixels: Pixels
    origin: complex
    step: complex

    def to_frame[Points: (Shape, complex)](self, points: Points) -> Points:
        return self.origin + self.step * points

    def from_frame[Points: (Shape, complex)](self, points: Points) -> Points:
        return (points - self.origin) * (1 / self.step)


def cut_around(frame: Pixels, centre: complex, step: complex, side: int) -> Crop:
    """A square grey crop. Past the frame's edge, the edge is repeated."""
    return cut(frame, centre - step * (side - 1) / 2 * (1 + 1j), step, side, side)


def cut(frame: Pixels, origin: complex, step: complex, width: int, height: int) -> Crop:
    layers = frame if frame.ndim == 3 else frame[..., None]
    return Crop(_cut(layers, origin, step, width, height), origin, step)


def sample(image: MatLike, origin: complex, step: complex, width: int, height: int) -> Pixels:
    """Plain bilinear sampling that keeps the colours."""
    matrix = np.array(((step.real, -step.imag, origin.real), (step.imag, step.real, origin.imag)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return cast("Pixels", warped)


@kernel_for(_ANY_FRAME, numba.complex128, numba.complex128, numba.int64, numba.int64)
def _cut(frame: Pixels, origin: complex, step: complex, width: int, height: int) -> Pixels:
    across, down = step * (width - 1), step * (height - 1) * 1j
    longest = float(min(frame.shape[0], frame.shape[1]) // 2)
    stride = round(within(abs(step) / 2, longest)) if abs(step) >= _HALVING_STEP else 0
    block = max(1, 2 * stride)
    left, columns = _span(origin.real, across.real, down.real, block, frame.shape[1])
    top, rows = _span(origin.imag, across.imag, down.imag, block, frame.shape[0])
    region = shrunk(frame, left, top, columns, rows, stride)
    start, step = (origin - complex(left + stride / 2, top + stride / 2)) / block, step / block
    if step.imag == 0:
        return sample_upright(region, start, step.real, width, height)
    pixels, band = np.empty(height * width, np.uint8), max(_BAND_PX // width, 1)
    for row in range(0, height, band):
        first, count = start + 1j * step * row, min(band, height - row)
        samples = sample_grid(region, first, step, 1j * step, width, count)
        part = pixels[row * width :]
        for index in range(len(samples)):
            part[index] = np.int32(samples[index] + np.float32(0.5))
    return pixels.reshape(height, width)


@subroutine
def _span(start: float, first: float, second: float, block: int, limit: int) -> tuple[int, int]:
    """The first pixel and the number of the whole blocks that a parallelogram needs on one axis.
    There is always one, and none is outside."""
    blocks = limit // block
    low = int(within((start + min(first, 0.0) + min(second, 0.0)) / block - 1, blocks - 1.0))
    high = int(within((start + max(first, 0.0) + max(second, 0.0)) / block + 3, float(blocks)))
    return low * block, max(high - low, 1)
