"""The learned descent directions: Eq. 2 and 3 of the fusion paper."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import kernel, subroutine
from tracker.imaging.points import Doubles, Floats, Pixels, Shape
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, FACE_PX
from tracker.landmarks.sdm.features import DESCRIPTOR_LENGTH, describe, orientation_maps

# The distance between a descriptor's cells at each stage, in crop pixels.
CELL_PX = (7.0, 3.5)


class Cascade(NamedTuple):
    """R_k is kept as two factors, which makes it a quarter of the size and as much quicker."""

    centres: Floats
    """(stages, points, 72): the mean descriptors."""
    reductions: Floats
    """(stages, points, rank, 72): the few directions of each descriptor that matter."""
    directions: Floats
    """(stages, 2 * points, inputs): R_k, with b_k as its last column."""


def descend(
    cascade: Cascade, crop: Pixels, shape: Shape, visibility: Doubles
) -> tuple[Shape, Floats]:
    """The refined shape, and the last stage's descriptors, which are the face's template."""
    return _descend(*cascade, crop, shape, visibility)


@kernel
def _descend(
    centres: Floats,
    reductions: Floats,
    directions: Floats,
    crop: Pixels,
    shape: Shape,
    visibility: Doubles,
) -> tuple[Shape, Floats]:
    for stage, maps in enumerate(orientation_maps(crop)):
        descriptors = describe(maps, shape, CELL_PX[stage])
        inputs = stage_inputs(descriptors, centres[stage], reductions[stage], shape, visibility)
        shape = take_step(shape, directions[stage], inputs)
    return shape, descriptors


@subroutine
def stage_inputs(
    descriptors: Floats, centres: Floats, reductions: Floats, shape: Shape, visibility: Doubles
) -> Floats:
    """phi_k: the reduced descriptors, silenced where a point is hidden; the shape; a one."""
    points, rank = reductions.shape[0], reductions.shape[1]
    inputs = np.ones(points * (rank + 2) + 1, np.float32)
    centred = np.empty(DESCRIPTOR_LENGTH, np.float32)
    for point in range(points):
        for index in range(DESCRIPTOR_LENGTH):
            centred[index] = descriptors[point, index] - centres[point, index]
        for direction in range(rank):
            total = np.float32(0)
            for index in range(DESCRIPTOR_LENGTH):
                total += reductions[point, direction, index] * centred[index]
            inputs[point * rank + direction] = total * visibility[point]
        place = (shape[point] - CROP_CENTRE) / FACE_PX
        inputs[points * rank + 2 * point] = place.real
        inputs[points * rank + 2 * point + 1] = place.imag
    return inputs


@subroutine
def take_step(shape: Shape, directions: Floats, inputs: Floats) -> Shape:
    """x_k = x_(k-1) + R_(k-1) phi_(k-1) + b_(k-1)"""
    moved = np.empty_like(shape)
    for point in range(len(shape)):
        dx = dy = np.float32(0)
        for index in range(len(inputs)):
            dx += directions[2 * point, index] * inputs[index]
            dy += directions[2 * point + 1, index] * inputs[index]
        moved[point] = shape[point] + complex(dx, dy)
    return moved
