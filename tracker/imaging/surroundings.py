"""A coarse, upright look at a face and what is around it, for the motion start and CT."""

from tracker.imaging.crops import Crop, cut_around
from tracker.imaging.kernel import subroutine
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
