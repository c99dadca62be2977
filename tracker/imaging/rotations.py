"""Rotations of a head, with x to the image's right, y down and z away from the camera.

A rotation's columns are the head's own axes as the camera sees them.
"""

import math

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles

# Multiplying by this gives the rotation of the head's mirror image.
MIRROR = np.outer([-1.0, 1.0, 1.0], [-1.0, 1.0, 1.0])


def from_angles(yaw: float, pitch: float, roll: float) -> Doubles:
    """The head is pitched, then yawed, then rolled. Angles are in degrees."""
    cos_y, cos_p = math.cos(math.radians(yaw)), math.cos(math.radians(pitch))
    sin_y, sin_p = math.sin(math.radians(yaw)), math.sin(math.radians(pitch))
    yawed = np.array([[cos_y, 0, -sin_y], [0, 1, 0], [sin_y, 0, cos_y]])
    pitched = np.array([[1, 0, 0], [0, cos_p, sin_p], [0, -sin_p, cos_p]])
    return rolled(yawed @ pitched, np.exp(1j * math.radians(roll)))


def to_angles(rotation: Doubles) -> tuple[float, float, float]:
    """Yaw, pitch and roll. Past profile, yaw goes on beyond 90 degrees: the other reading of such
    a rotation, a head upside down twice over, is never the meant one."""
    (xx, _, _), (yx, _, _), (zx, zy, zz) = rotation.tolist()
    side = math.copysign(1, zz)
    yaw = math.atan2(zx, side * math.hypot(zy, zz))
    pitch, roll = math.atan2(-side * zy, side * zz), math.atan2(side * yx, side * xx)
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)


@short_kernel
def rolled(rotation: Doubles, direction: complex) -> Doubles:
    """The rotation once the image is turned as multiplying by `direction` turns it."""
    turned, unit = rotation.copy(), direction / abs(direction)
    for column in range(3):
        seen = unit * complex(rotation[0, column], rotation[1, column])
        turned[0, column], turned[1, column] = seen.real, seen.imag
    return turned


@short_kernel
def nearest_rotation(matrix: Doubles) -> Doubles:
    """The orthogonal factor of a matrix that is roughly a rotation, by Newton's iteration."""
    current, cofactors = matrix.copy(), np.empty((3, 3))
    for _ in range(8):
        determinant = 1e-12
        for row in range(3):
            for column in range(3):
                a, b, c, d = (row + 1) % 3, (row + 2) % 3, (column + 1) % 3, (column + 2) % 3
                cofactors[row, column] = (
                    current[a, c] * current[b, d] - current[a, d] * current[b, c]
                )
                determinant += current[row, column] * cofactors[row, column] / 3
        for row in range(3):
            for column in range(3):
                current[row, column] = (
                    current[row, column] + cofactors[row, column] / determinant
                ) / 2
    return current
