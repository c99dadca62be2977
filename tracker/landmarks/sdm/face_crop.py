"""The upright grey crop on which every landmark stage works."""

from tracker.imaging.crops import Crop, cut_around
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels

CROP_PX = 128
# Wide enough to keep the jaw in view when the start is a fifth of a face off.
CROP_FACES = 1.45
FACE_PX = CROP_PX / CROP_FACES
CROP_CENTRE = (CROP_PX - 1) / 2 * (1 + 1j)


def cut_face(frame: Pixels, placement: Placement) -> Crop:
    return cut_around(frame, placement.centre, placement.axis / FACE_PX, CROP_PX)
