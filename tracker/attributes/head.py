"""A rigid 3D face, and the rotation in which it looks most like a shape."""

import math
from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles, Shape


class Head(NamedTuple):
    points: Doubles
    """(68, 3) in face sizes: x to the image's right, y down, z away from the camera."""
    to_camera: Doubles
    """(3, 68): the least-squares map from a shape to the affine camera that shows `points` so."""


def yaw_of(head: Head, shape: Shape) -> float:
    return math.degrees(math.asin(min(max(rotation_of(head.to_camera, shape)[2, 0], -1), 1)))


@short_kernel
def size_of(to_camera: Doubles, shape: Shape, rotation: Doubles) -> float:
    """The face's size in pixels, whatever its turn and its expression."""
    size = 0.0
    for axis in range(3):
        for point in range(len(shape)):
            along = rotation[0, axis] * shape[point].real + rotation[1, axis] * shape[point].imag
            size += to_camera[axis, point] * along / 2
    return max(size, 1e-3)


@short_kernel
def rotation_of(to_camera: Doubles, shape: Shape) -> Doubles:
    """The camera is weak-perspective, so the answer is the same anywhere in the frame."""
    axes = np.zeros(3, np.complex128)
    power, skew = 1e-12, 0j
    for axis in range(3):
        for point in range(len(shape)):
            axes[axis] += to_camera[axis, point] * shape[point]
        power, skew = power + abs(axes[axis]) ** 2, skew + axes[axis] ** 2
    # The two rows of a scaled rotation are orthogonal and equally long, so their complex
    # squares sum to zero. Removing what is left of that sum gives the nearest such camera.
    mend = skew / power / (1 + math.sqrt(max(1 - abs(skew / power) ** 2, 0.0)))
    power = 1e-12
    for axis in range(3):
        axes[axis] -= mend * axes[axis].conjugate()
        power += abs(axes[axis]) ** 2 / 2
    rotation = np.empty((3, 3))
    for axis in range(3):
        rotation[0, axis] = axes[axis].real / math.sqrt(power)
        rotation[1, axis] = axes[axis].imag / math.sqrt(power)
        # The third row is the cross product of the other two.
        rotation[2, axis] = (axes[(axis + 1) % 3].conjugate() * axes[(axis + 2) % 3]).imag / power
    return rotation
