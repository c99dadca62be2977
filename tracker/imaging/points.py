"""The 68-point iBUG scheme. Left and right are the subject's own.

Inside the core a shape is a complex array `x + iy` of 68 points, so that a similarity
transform is one multiplication and one addition.
"""

import numpy as np
from numpy.typing import NDArray

type Shape = NDArray[np.complex128]
type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Indices = NDArray[np.int64]

POINT_COUNT = 68

JAW = np.arange(0, 17)
BROWS = np.arange(17, 27)
NOSE = np.arange(27, 36)
RIGHT_EYE = np.arange(36, 42)
LEFT_EYE = np.arange(42, 48)
MOUTH = np.arange(48, 68)
COMPONENTS = np.arange(17, 68)
# The points that no expression moves far.
RIGID = np.r_[0:3, 14:17, 27:31, 36, 39, 42, 45]
CHIN = 8
NOSE_TIP = 30
OUTER_EYE_CORNERS = (36, 45)

# Each upper eyelid or inner lip point, and the point that it meets on closing.
UPPER_EDGES = np.array([37, 38, 43, 44, 61, 62, 63])
LOWER_EDGES = np.array([41, 40, 47, 46, 67, 66, 65])

# Where each point goes when the image is mirrored.
MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def mirrored(shapes: Shape) -> Shape:
    """Reflected in x = 0, and numbered anew."""
    return np.ascontiguousarray(-shapes[..., MIRRORED].conj())


def as_pairs(shape: Shape) -> Doubles:
    """The same memory as rows of x, y."""
    return shape.view(np.float64).reshape(*shape.shape, 2)


def as_shape(pairs: NDArray[np.floating]) -> Shape:
    """Rows of x, y as complex points."""
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)[..., 0]
