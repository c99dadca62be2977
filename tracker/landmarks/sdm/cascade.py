"""The learned descent directions: Eq. 2 and 3 of the fusion paper."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import kernel, subroutine
from tracker.imaging.points import Doubles, Floats, Pixels, Shape
from tracker.landmarks.byte_rows import Bytes, in_bytes
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, FACE_PX
from tracker.landmarks.sdm.features import describe, orientation_maps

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


class Descent(NamedTuple):
    """A cascade as it is run."""

    centres: Floats
    reductions: Bytes
    reduction_scales: Doubles
    directions: Bytes
    direction_scales: Doubles

    @classmethod
    def of(cls, cascade: Cascade) -> Descent:
        return cls(cascade.centres, *in_bytes(cascade.reductions), *in_bytes(cascade.directions))


def descend(
    descent: Descent, crop: Pixels, shape: Shape, visibility: Doubles
) -> tuple[Shape, Floats]:
    """The refined shape, and the last stage's descriptors, which are the face's template."""
    return _descend(*descent, crop, shape, visibility)


@kernel
def _descend(
    centres: Floats,
    reductions: Bytes,
    reduction_scales: Doubles,
    directions: Bytes,
    direction_scales: Doubles,
    crop: Pixels,
    shape: Shape,
    visibility: Doubles,
) -> tuple[Shape, Floats]:
    for at, maps in enumerate(orientation_maps(crop)):
        descriptors = describe(maps, shape, CELL_PX[at])
        inputs = stage_inputs(
            descriptors, centres[at], reductions[at], reduction_scales[at], shape, visibility
        )
        shape = take_step(shape, directions[at], direction_scales[at], inputs)
    return shape, descriptors


@subroutine
def stage_inputs(
    descriptors: Floats,
    centres: Floats,
    reductions: Bytes,
    scales: Doubles,
    shape: Shape,
    visibility: Doubles,
) -> Floats:
    """phi_k: the reduced descriptors, silenced where a point is hidden; the shape; a one."""
    points, rank = reductions.shape[0], reductions.shape[1]
    inputs = np.empty(points * (rank + 2) + 1, np.float32)
    inputs[-1] = 1
    centred = np.empty(centres.shape[1], np.float32)
    for point in range(points):
        for index in range(len(centred)):
            centred[index] = descriptors[point, index] - centres[point, index]
        for direction in range(rank):
            total = np.float32(0)
            for index in range(len(centred)):
                total += np.float32(reductions[point, direction, index]) * centred[index]
            inputs[point * rank + direction] = total * scales[point, direction] * visibility[point]
        place = (shape[point] - CROP_CENTRE) / FACE_PX
        inputs[points * rank + 2 * point] = place.real
        inputs[points * rank + 2 * point + 1] = place.imag
    return inputs


@subroutine
def take_step(shape: Shape, directions: Bytes, scales: Doubles, inputs: Floats) -> Shape:
    """x_k = x_(k-1) + R_(k-1) phi_(k-1) + b_(k-1)"""
    moved = np.empty(len(shape), np.complex128)
    for point in range(len(shape)):
        dx = dy = np.float32(0)
        for index in range(len(inputs)):
            dx += np.float32(directions[2 * point, index]) * inputs[index]
            dy += np.float32(directions[2 * point + 1, index]) * inputs[index]
        moved[point] = shape[point] + complex(dx * scales[2 * point], dy * scales[2 * point + 1])
    return moved
