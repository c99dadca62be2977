"""Cutting small pictures out of a frame, at a cost that follows their size and not the frame's."""

import math
from typing import NamedTuple, TypeVar, cast

import cv2
import numpy as np
from cv2.typing import MatLike

from tracker.imaging.points import Pixels, Shape

Points = TypeVar("Points", Shape, complex)

# From this many frame pixels to a crop pixel, bilinear sampling alone would alias.
_HALVING_STEP = 1.5
# OpenCV hands a larger result to its thread pool, whose spinning costs more than the work. The
# pool can be switched off only for the whole program, which is not ours to do.
_UNPOOLED_PIXELS = 98_000


class Crop(NamedTuple):
    """Pixel `x + iy` of the crop shows the frame at `origin + step * (x + iy)`."""

    pixels: Pixels
    origin: complex
    step: complex

    def to_frame(self, points: Points) -> Points:
        return self.origin + self.step * points

    def from_frame(self, points: Points) -> Points:
        return (points - self.origin) * (1 / self.step)


def cut_around(frame: Pixels, centre: complex, step: complex, side: int) -> Crop:
    """A square grey crop. Past the frame's edge, the edge is repeated."""
    return cut(frame, centre - step * (side - 1) / 2 * (1 + 1j), step, side, side)


def cut(frame: Pixels, origin: complex, step: complex, width: int, height: int) -> Crop:
    across, down = step * (width - 1), step * (height - 1) * 1j
    stride = max(1, round(abs(step) / 2)) if abs(step) >= _HALVING_STEP else 0
    block = max(1, 2 * stride)
    left, right = _span(origin.real, across.real, down.real, block, frame.shape[1])
    top, bottom = _span(origin.imag, across.imag, down.imag, block, frame.shape[0])
    row_pixels = (right - left) * min(block, 2) ** 2 // block + 1
    band = block * max(1, _UNPOOLED_PIXELS // row_pixels)
    bands = [
        _shrunk(frame[start : min(start + band, bottom), left:right], stride, block)
        for start in range(top, bottom, band)
    ]
    region = np.concatenate(bands) if len(bands) > 1 else bands[0]
    first = complex(left + stride / 2, top + stride / 2)
    return Crop(sample(region, (origin - first) / block, step / block, width, height), origin, step)


def sample(image: MatLike, origin: complex, step: complex, width: int, height: int) -> Pixels:
    """Plain bilinear sampling, of a colour image too."""
    matrix = np.array(((step.real, -step.imag, origin.real), (step.imag, step.real, origin.imag)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return cast("Pixels", warped)


def _shrunk(region: MatLike, stride: int, block: int) -> MatLike:
    """In grey, with one pixel for each block."""
    rows, columns = max(1, region.shape[0] // block), max(1, region.shape[1] // block)
    if stride > 1:  # four samples for each crop pixel are enough, however large the face
        region = cv2.resize(region, (2 * columns, 2 * rows), interpolation=cv2.INTER_NEAREST)
    if region.ndim == 3:
        region = cv2.cvtColor(region, cv2.COLOR_BGR2GRAY)
    if stride:
        region = cv2.resize(region, (columns, rows), interpolation=cv2.INTER_AREA)
    return region


def _span(start: float, first: float, second: float, block: int, limit: int) -> tuple[int, int]:
    """The whole blocks of one axis that a parallelogram needs; never empty, never outside."""
    blocks = max(1, limit // block)
    low = math.floor((start + min(first, 0) + min(second, 0)) / block) - 1
    high = math.ceil((start + max(first, 0) + max(second, 0)) / block) + 2
    low = min(max(low, 0), blocks - 1)
    return low * block, min(max(min(high, blocks), low + 1) * block, limit)
