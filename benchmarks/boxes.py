"""Arithmetic on arrays whose last axis is x, y, width, height."""

import numpy as np

from tracker import Box, Face
from tracker.imaging.points import Doubles, Shape

# Overlaps above which a box is on a face, and has found it. The first is low, because each data
# set has its own habit of drawing a box around a face.
ON_THE_FACE, FOUND = 0.15, 0.3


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


def overlaps_of(faces: list[Face], truth: Doubles) -> Doubles:
    """A row for each face, and a column for each true box."""
    return overlap(np.reshape([box_array(face.box) for face in faces], (-1, 1, 4)), truth)


def central_face(faces: list[Face], width: int, height: int, reach: float) -> Face | None:
    """The tallest face with landmarks that is within `reach` box sides of the picture's middle."""

    def is_central(box: Box) -> bool:
        offset = centres(box_array(box)) - complex(width, height) / 2
        return bool(abs(offset.real) < reach * box.width and abs(offset.imag) < reach * box.height)

    central = [face for face in faces if face.landmarks is not None and is_central(face.box)]
    return max(central, key=lambda face: face.box.height, default=None)
