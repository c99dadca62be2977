"""A coarse, upright look at a face and what is around it, for motion, CT and the detector."""

import numpy as np

from tracker.imaging.crops import Crop, cut_around
from tracker.imaging.kernel import short_kernel, subroutine
from tracker.imaging.points import Floats, Pixels

SURROUNDINGS_PX = 80
COARSE_FACE_PX = 28


def cut_surroundings(frame: Pixels, centre: complex, face_size: float) -> Crop:
    return cut_around(frame, centre, complex(face_size / COARSE_FACE_PX), SURROUNDINGS_PX)


@subroutine
def window(pixels: Pixels | Floats, centre: complex, side: int) -> tuple[int, int]:
    """The left and top of the square about `centre`, moved inside the picture if need be."""
    left = min(max(round(centre.real - (side - 1) / 2), 0), pixels.shape[1] - side)
    return left, min(max(round(centre.imag - (side - 1) / 2), 0), pixels.shape[0] - side)


@short_kernel
def likeness(first: Pixels, first_centre: complex, second: Pixels, centre: complex) -> float:
    """The correlation of two face-sized squares."""
    first_left, first_top = window(first, first_centre, COARSE_FACE_PX)
    left, top = window(second, centre, COARSE_FACE_PX)
    sum_a = sum_b = squares_a = squares_b = products = 0.0
    for y in range(COARSE_FACE_PX):
        for x in range(COARSE_FACE_PX):
            a = np.float64(first[first_top + y, first_left + x])
            b = np.float64(second[top + y, left + x])
            sum_a, sum_b, products = sum_a + a, sum_b + b, products + a * b
            squares_a, squares_b = squares_a + a * a, squares_b + b * b
    count = COARSE_FACE_PX**2
    # The added variance makes a blank square unlike everything, another blank one too.
    spread = (squares_a - sum_a**2 / count + 2 * count) * (squares_b - sum_b**2 / count + 2 * count)
    return float((products - sum_a * sum_b / count) / np.sqrt(spread))
