"""The piecewise affine warp W(x; p), from the model frame to an image."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from tracker.imaging.kernel import kernel, short_kernel
from tracker.imaging.points import Floats, Indices, Pixels, Shape

MODEL_PX = 64
_FINE_TAPS, _COARSE_TAPS = cv2.getGaussianKernel(3, 0), cv2.getGaussianKernel(7, 0)


class Mesh(NamedTuple):
    """Where each pixel of a square model frame lies on the mean shape's triangles."""

    vertices: Pixels
    """(side, side, 3): the landmarks of the pixel's triangle."""
    weights: Floats
    """(side, side, 3): its barycentric coordinates, or those of the nearest point on the face."""
    outside: Floats
    """(side, side, 2): how far beyond that point it lies; zero on the face."""
    landmarks: Indices
    """(68, 2): the column and row of each landmark."""


def soften(crop: Pixels, *, coarse: bool = False) -> Pixels:
    """A face crop has more pixels than a model frame. Unblurred it would alias, and the
    templates' gradients would understate how fast it changes, so that steps overshoot."""
    # GaussianBlur would wake OpenCV's thread pool, even for so small a picture.
    taps = _COARSE_TAPS if coarse else _FINE_TAPS
    return cast("Pixels", cv2.sepFilter2D(crop, -1, taps, taps))


def warp(mesh: Mesh, image: Pixels, shape: Shape, axis: complex) -> Floats:
    """I(W(x; p)) for every pixel x. `axis` takes model pixels to the image's."""
    return _warp(mesh.vertices, mesh.weights, mesh.outside, image, shape, axis)


@kernel
def _warp(
    vertices: Pixels, weights: Floats, outside: Floats, image: Pixels, shape: Shape, axis: complex
) -> Floats:
    side, (height, width) = len(vertices), image.shape
    xs, ys = shape.real.astype(np.float32), shape.imag.astype(np.float32)
    cosine, sine = np.float32(axis.real), np.float32(axis.imag)
    zero, last_x, last_y = np.float32(0), np.float32(width - 1.01), np.float32(height - 1.01)
    warped, pixels = np.empty((side, side), np.float32), image.ravel()
    for row in range(side):
        for column in range(side):
            dx, dy = outside[row, column, 0], outside[row, column, 1]
            x, y = cosine * dx - sine * dy, sine * dx + cosine * dy
            for corner in range(3):
                x += weights[row, column, corner] * xs[vertices[row, column, corner]]
                y += weights[row, column, corner] * ys[vertices[row, column, corner]]
            # Written so that NaN also lands on the image.
            x, y = min(x, last_x) if x > zero else zero, min(y, last_y) if y > zero else zero
            left, top = np.int32(x), np.int32(y)
            right, down = x - np.float32(left), y - np.float32(top)
            at = np.uint32(top * width + left)
            under = np.uint32(at + width)
            a, b = np.float32(pixels[at]), np.float32(pixels[at + 1])
            c, d = np.float32(pixels[under]), np.float32(pixels[under + 1])
            upper, lower = a + right * (b - a), c + right * (d - c)
            warped[row, column] = upper + down * (lower - upper)
    return warped


@short_kernel
def locate(shape: Shape, triangles: Indices, point: complex) -> tuple[int, float, float]:
    """The triangle that holds `point` (or -1), and the weights of its last two vertices."""
    for index in range(len(triangles)):
        corner = shape[triangles[index, 0]]
        first, second = shape[triangles[index, 1]] - corner, shape[triangles[index, 2]] - corner
        area = (first.conjugate() * second).imag
        u = ((point - corner).conjugate() * second).imag / area
        v = (first.conjugate() * (point - corner)).imag / area
        if u >= 0 and v >= 0 and u + v <= 1:
            return index, u, v
    return -1, 0.0, 0.0
