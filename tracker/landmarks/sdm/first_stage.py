"""The cascade's first stage: a descent step on learned features, from the mean shape."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.network import Network
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Pixels, Shape
from tracker.imaging.rotations import nearest_rotation
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, CROP_PX, FACE_PX

# The network's answer begins with the points, and the other parts begin at these places.
VISIBILITY_AT, LOGIT_AT = 2 * POINT_COUNT, 3 * POINT_COUNT
ERROR_AT, ROTATION_AT = LOGIT_AT + 1, LOGIT_AT + 2


class Estimate(NamedTuple):
    shape: Shape
    """In crop pixels."""
    visibility: Doubles
    face_logit: float
    log_error: float
    """The logarithm of the mean point error that the network expects of itself, in face sizes."""
    rotation: Doubles
    """Of the head, as the crop shows it."""


def estimate(network: Network, crop: Pixels) -> Estimate:
    return Estimate(*_unpack(network(_halve(crop))))


@short_kernel
def _halve(crop: Pixels) -> Floats:
    half = np.empty((CROP_PX // 2, CROP_PX // 2), np.float32)
    for y in range(CROP_PX // 2):
        upper, lower = crop[2 * y], crop[2 * y + 1]
        for x in range(CROP_PX // 2):
            total = np.int32(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1])
            half[y, x] = np.float32(total) * np.float32(0.25)
    return half


@short_kernel
def _unpack(answer: Floats) -> tuple[Shape, Doubles, float, float, Doubles]:
    shape, visibility = np.empty(POINT_COUNT, np.complex128), np.empty(POINT_COUNT)
    for point in range(POINT_COUNT):
        shape[point] = CROP_CENTRE + FACE_PX * complex(answer[2 * point], answer[2 * point + 1])
        visibility[point] = 1 / (1 + np.exp(-answer[VISIBILITY_AT + point]))
    rotation = np.empty((3, 3))
    for entry in range(9):
        rotation[entry // 3, entry % 3] = answer[ROTATION_AT + entry]
    return shape, visibility, answer[LOGIT_AT], answer[ERROR_AT], nearest_rotation(rotation)
