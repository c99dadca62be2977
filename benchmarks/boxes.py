"""Arithmetic on arrays whose last axis is x, y, width, height."""

import numpy as np

from tracker import Box
from tracker.imaging.points import Doubles, Shape


def box_array(box: Box) -> Doubles:
    return np.array([box.x, box.y, box.width, box.height])


def bounds(points: Doubles) -> Doubles:
    return np.concatenate([points.min(0), np.ptp(points, axis=0)])


def centres(boxes: Doubles) -> Shape:
    x, y, width, height = np.moveaxis(boxes, -1, 0)
    return np.asarray(x + width / 2 + 1j * (y + height / 2))


def areas(boxes: Doubles) -> Doubles:
    return np.asarray(boxes[..., 2] * boxes[..., 3])


def overlap(first: Doubles, second: Doubles) -> Doubles:
    """Intersection over union."""
    gap = centres(first) - centres(second)
    shared = np.ones(gap.shape)
    for axis, distance in ((2, gap.real), (3, gap.imag)):
        a, b = first[..., axis], second[..., axis]
        shared = shared * np.clip((a + b) / 2 - np.abs(distance), 0, np.minimum(a, b))
    return np.asarray(shared / (areas(first) + areas(second) - shared))
