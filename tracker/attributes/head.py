"""Head pose, and how open the eyes and mouth are, from the landmarks and a 3D face shape."""

import math
from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import LOWER_EDGES, UPPER_EDGES, Doubles, Shape
from tracker.results import Openness, Pose

# Gaps between lids and between lips, in face sizes, that count as shut and as fully open.
_EYE_SHUT, _EYE_OPEN = 0.016, 0.062
_MOUTH_SHUT, _MOUTH_OPEN = 0.012, 0.22
# People dip their chin for photos, so the 3D shape sees a level head as raised by this much.
_LEVEL_PITCH = math.radians(3.3)
# Labelled landmarks follow a nod only in part.
_PITCH_GAIN = 1.7


class Head(NamedTuple):
    points: Doubles
    """(68, 3) in face sizes: x to the image's right, y down, z away from the camera."""
    to_camera: Doubles
    """(3, 68): the least-squares map from a shape to the affine camera that shows `points` so."""


def measure(head: Head, shape: Shape) -> tuple[Pose, Openness]:
    yaw, pitch, roll, down = orientation(head.to_camera, shape)
    right_eye, left_eye, mouth = _gaps(shape, down)
    return Pose(yaw, pitch, roll), Openness(
        _share(left_eye, _EYE_SHUT, _EYE_OPEN),
        _share(right_eye, _EYE_SHUT, _EYE_OPEN),
        _share(mouth, _MOUTH_SHUT, _MOUTH_OPEN),
    )


def _share(gap: float, shut: float, wide: float) -> float:
    return min(max((gap - shut) / (wide - shut), 0.0), 1.0)


@short_kernel
def orientation(to_camera: Doubles, shape: Shape) -> tuple[float, float, float, complex]:
    """Yaw, pitch and roll in degrees, and the image of a step of one face size down the face.

    The camera is weak-perspective, so the answer is the same anywhere in the frame. The head
    is pitched, then yawed, then rolled, which makes roll follow an image rotation exactly.
    """
    right = down = away = 0j
    for point in range(len(shape)):
        right += to_camera[0, point] * shape[point]
        down += to_camera[1, point] * shape[point]
        away += to_camera[2, point] * shape[point]
    # The two rows of a scaled rotation are orthogonal and equally long, so their complex
    # squares sum to zero. Removing what is left of that sum gives the nearest such camera.
    power = abs(right) ** 2 + abs(down) ** 2 + abs(away) ** 2 + 1e-12
    skew = (right**2 + down**2 + away**2) / power
    mend = skew / (1 + math.sqrt(max(1 - abs(skew) ** 2, 0.0)))
    right -= mend * right.conjugate()
    down -= mend * down.conjugate()
    away -= mend * away.conjugate()
    # The rotation's third row is the cross product of the other two.
    depth_x, depth_y = (down.conjugate() * away).imag, (away.conjugate() * right).imag
    depth_z = (right.conjugate() * down).imag
    yaw = math.atan2(depth_x, math.hypot(depth_y, depth_z))
    seen_pitch = math.atan2(-depth_y, depth_z) - _LEVEL_PITCH
    pitch = math.atan2(_PITCH_GAIN * math.sin(seen_pitch), math.cos(seen_pitch))
    roll = math.atan2(right.imag, right.real)
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll), down


@short_kernel
def _gaps(shape: Shape, down: complex) -> tuple[float, float, float]:
    """Measured along the face's own vertical, so that turning the head does not change them."""
    gaps = np.empty(len(UPPER_EDGES))
    for edge in range(len(gaps)):
        gaps[edge] = ((shape[LOWER_EDGES[edge]] - shape[UPPER_EDGES[edge]]) / (down + 1e-9)).real
    return (gaps[0] + gaps[1]) / 2, (gaps[2] + gaps[3]) / 2, (gaps[4] + gaps[5] + gaps[6]) / 3
