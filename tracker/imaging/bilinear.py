"""Bilinear sampling at any places, for kernels."""

import math

import numpy as np

from tracker.imaging.kernel import subroutine
from tracker.imaging.points import Floats, Pixels


@subroutine
def sample_upright(image: Pixels, first: complex, step: float, columns: int, rows: int) -> Pixels:
    """With no roll, whole rows can be blended before anything is picked from them."""
    height, width = image.shape
    sampled, blended = np.empty((rows, columns), np.uint8), np.empty(width + 1, np.uint16)
    lefts, pairs = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    shares = np.empty(columns, np.float32)
    for column in range(columns):
        x = within(first.real + step * column, width - 1.0)
        lefts[column], shares[column] = int(x), x - int(x)
    for row in range(rows):
        y = within(first.imag + step * row, height - 1.0)
        upper, lower, down = image[int(y)], image[math.ceil(y)], int(256 * (y - int(y)) + 0.5)
        for at in range(width):
            blended[at] = (256 - down) * upper[at] + down * lower[at] + 128
        for column in range(columns):
            left = np.uint64(lefts[column])
            pairs[column] = blended[left] | blended[left + np.uint64(1)] << 16
        for column in range(columns):
            a, b = np.float32(np.uint16(pairs[column])), np.float32(np.uint16(pairs[column] >> 16))
            sampled[row, column] = np.int32(a + shares[column] * (b - a)) >> 8
    return sampled


@subroutine
def within(place: float, last: float) -> float:
    """From 0 to `last`, NaN included, since kernels do not check their indices."""
    return min(place, last) if place > 0 else 0.0


@subroutine
def sample_grid(
    image: Pixels, first: complex, across: complex, down: complex, columns: int, rows: int
) -> Floats:
    """Row after row, at `first + across * column + down * row`."""
    xs, ys = np.empty(rows * columns, np.float32), np.empty(rows * columns, np.float32)
    for row in range(rows):
        start, step = np.complex64(first + down * row), np.complex64(across)
        for column in range(columns):
            at, along = np.uint64(row * columns + column), np.float32(np.int32(column))
            xs[at], ys[at] = start.real + step.real * along, start.imag + step.imag * along
    return sample_at(image, xs, ys)


@subroutine
def sample_at(image: Pixels, xs: Floats, ys: Floats) -> Floats:
    """Past the edge, the edge is repeated. Overwrites `xs` and `ys`.

    Only the middle loop must go pixel by pixel, so the other two become vector code.
    """
    (height, width), pixels = image.shape, image.ravel()
    last_x, last_y = np.float32(max(width - 1.01, 0.0)), np.float32(max(height - 1.01, 0.0))
    zero, places = np.float32(0), np.empty(len(xs), np.uint32)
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
