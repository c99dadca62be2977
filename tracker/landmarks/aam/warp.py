"""The piecewise affine warp W(x; p), from the model frame to an image."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.bilinear import sample_at
from tracker.imaging.kernel import kernel, short_kernel
from tracker.imaging.points import Floats, Indices, Pixels, Shape

MODEL_PX = 64
_COARSE_BLURS = 4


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
    for _ in range(_COARSE_BLURS if coarse else 1):
        crop = blur(crop)
    return crop


@short_kernel
def blur(image: Pixels) -> Pixels:
    """By 1-2-1 both ways, with the edges mirrored."""
    height, width = image.shape
    blurred, sums = np.empty_like(image), np.empty(width + 2, np.uint16)
    for y in range(height):
        above, row, below = image[abs(y - 1)], image[y], image[height - 1 - abs(height - 2 - y)]
        for x in range(width):
            sums[x + 1] = above[x] + 2 * row[x] + below[x]
        sums[0], sums[-1] = sums[2], sums[-3]
        for x in range(width):
            blurred[y, x] = np.uint16(sums[x] + 2 * sums[x + 1] + sums[x + 2] + 8) >> 4
    return blurred


@kernel
def warp(
    vertices: Pixels, weights: Floats, outside: Floats, image: Pixels, shape: Shape, axis: complex
) -> Floats:
    """I(W(x; p)) for every pixel x of a mesh. `axis` takes model pixels to the image's."""
    count, corners, shares = len(vertices) ** 2, vertices.ravel(), weights.ravel()
    xs, ys, beyond = np.empty(count, np.float32), np.empty(count, np.float32), outside.ravel()
    points, turn = shape.astype(np.complex64), np.complex64(axis)
    for pixel in range(count):
        x = turn.real * beyond[2 * pixel] - turn.imag * beyond[2 * pixel + 1]
        y = turn.imag * beyond[2 * pixel] + turn.real * beyond[2 * pixel + 1]
        for corner in range(3 * pixel, 3 * pixel + 3):
            at = np.uint64(corner)
            x += shares[at] * points[corners[at]].real
            y += shares[at] * points[corners[at]].imag
        xs[pixel], ys[pixel] = x, y
    return sample_at(image, xs, ys).reshape(vertices.shape[:2])


@short_kernel
def locate(shape: Shape, triangles: Indices, point: complex) -> tuple[int, float, float]:
    """The triangle that holds `point` (or -1), and the weights of its last two vertices."""
    for index in range(len(triangles)):
        corner = shape[triangles[index, 0]]
        first, second = shape[triangles[index, 1]] - corner, shape[triangles[index, 2]] - corner
        area = (first.conjugate() * second).imag
        u = ((point - corner).conjugate() * second).imag
        v = (first.conjugate() * (point - corner)).imag
        if u * area >= 0 and v * area >= 0 and abs(u + v) < abs(area):
            return index, u / area, v / area
    return -1, 0.0, 0.0
