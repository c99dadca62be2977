"""Bilinear sampling at any places, for kernels."""

import numpy as np

from tracker.imaging.kernel import subroutine
from tracker.imaging.points import Floats, Pixels


@subroutine
def sample_at(image: Pixels, xs: Floats, ys: Floats) -> Floats:
    """Past the edge, the edge is repeated. Overwrites `xs` and `ys`.

    Only the middle loop must go pixel by pixel, so the other two become vector code.
    """
    (height, width), pixels = image.shape, image.ravel()
    zero, last_x, last_y = np.float32(0), np.float32(width - 1.01), np.float32(height - 1.01)
    places = np.empty(len(xs), np.uint32)
    for index in range(len(xs)):
        # Written so that NaN also lands on the image.
        x = min(xs[index], last_x) if xs[index] > zero else zero
        y = min(ys[index], last_y) if ys[index] > zero else zero
        left, top = np.int32(x), np.int32(y)
        xs[index], ys[index] = x - np.float32(left), y - np.float32(top)
        places[index] = top * width + left
    below = pixels[width:]
    for index in range(len(xs)):
        at, beside = np.uint64(places[index]), np.uint64(places[index]) + np.uint64(1)
        places[index] = pixels[at] | pixels[beside] << 8 | below[at] << 16 | below[beside] << 24
    for index in range(len(xs)):
        four = places[index]
        a, b = np.float32(np.uint8(four)), np.float32(np.uint8(four >> 8))
        c, d = np.float32(np.uint8(four >> 16)), np.float32(np.uint8(four >> 24))
        upper, lower = a + xs[index] * (b - a), c + xs[index] * (d - c)
        xs[index] = upper + ys[index] * (lower - upper)
    return xs
