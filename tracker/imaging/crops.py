"""Cutting small pictures out of a frame, at a cost that follows their size and not the frame's."""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np
from cv2.typing import MatLike

from tracker.imaging.points import Pixels, Shape
from tracker.imaging.shrinking import shrunk

# From this many frame pixels to a crop pixel, bilinear sampling alone would alias.
_HALVING_STEP = 1.5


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
    across, down = step * (width - 1), step * (height - 1) * 1j
    stride = max(1, round(abs(step) / 2)) if abs(step) >= _HALVING_STEP else 0
    block = max(1, 2 * stride)
    left, right = _span(origin.real, across.real, down.real, block, frame.shape[1])
    top, bottom = _span(origin.imag, across.imag, down.imag, block, frame.shape[0])
    region = shrunk(frame[top:bottom, left:right], stride)
    first = complex(left + stride / 2, top + stride / 2)
    return Crop(sample(region, (origin - first) / block, step / block, width, height), origin, step)


def sample(image: MatLike, origin: complex, step: complex, width: int, height: int) -> Pixels:
    """Plain bilinear sampling, of a colour image too."""
    matrix = np.array(((step.real, -step.imag, origin.real), (step.imag, step.real, origin.imag)))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image, matrix, (width, height), None, flags, cv2.BORDER_REPLICATE)
    return cast("Pixels", warped)


def _span(start: float, first: float, second: float, block: int, limit: int) -> tuple[int, int]:
    """The whole blocks of one axis that a parallelogram needs; never empty, never outside."""
    blocks = max(1, limit // block)
    low = math.floor((start + min(first, 0) + min(second, 0)) / block) - 1
    high = math.ceil((start + max(first, 0) + max(second, 0)) / block) + 2
    low = min(max(low, 0), blocks - 1)
    return low * block, min(max(min(high, blocks), low + 1) * block, limit)
