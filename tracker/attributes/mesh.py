"""The dense mesh in MediaPipe's order, and the head's position, from the 68 points and the pose."""

import math
from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Indices, Shape
from tracker.landmarks.reading import Reading
from tracker.results import Position

SKIN_POINTS, MESH_POINTS = 468, 478
POSE_TERMS = 15
# An iris's four points follow its pupil: to the image's right, up, left and down.
IRIS_RING_CM = 0.58 * np.array([[0.0, 0, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0], [0, 1, 0]])
# The corners of the right eye and of the left.
EYE_CORNERS = np.array([[33, 133], [362, 263]])


class MeshModel(NamedTuple):
    from_points: Floats
    """(468, 68 + 15): each mesh point's place in the image, as a blend of `blend_inputs`. So the
    mesh is as steady as the points, and passes through those that it shares with them."""
    neutral: Floats
    """(3, 468) in the head's own centimetres. Only depth is taken from this and the next."""
    by_expression: Floats
    """(51, 3, 468)"""
    size_cm: Doubles
    """Of an average face."""
    triangles: Indices


def mesh_of(model: MeshModel, reading: Reading, size_px: float) -> Doubles:
    shape, _, rotation, pupils, expression = reading
    inputs, px_per_cm = blend_inputs(shape, rotation, size_px), size_px / model.size_cm.item()
    return _mesh(*model[:3], inputs, complex(shape.mean()), rotation, pupils, expression, px_per_cm)


def position_of(
    model: MeshModel, shape: Shape, size_px: float, frame_size: tuple[int, int], view_degrees: float
) -> Position:
    """Of the middle of the face, before a pinhole camera."""
    (width, height), cm_per_px = frame_size, model.size_cm.item() / size_px
    focal_px = max(width, height) / 2 / math.tan(math.radians(view_degrees) / 2)
    aside = (complex(shape.mean()) - complex(width - 1, height - 1) / 2) * cm_per_px
    return Position(aside.real, aside.imag, focal_px * cm_per_px)


@short_kernel
def blend_inputs(shape: Shape, rotation: Doubles, size_px: float) -> Shape:
    """The points about their mean, and then the head's axes as the image shows them, weighed by
    how far it is turned: the jaw's points slide over the skin in a turn, and the mesh's do not."""
    inputs, mean = np.empty(POINT_COUNT + POSE_TERMS, np.complex128), shape.sum() / POINT_COUNT
    for point in range(POINT_COUNT):
        inputs[point] = shape[point] - mean
    yaw, pitch = rotation[2, 0], rotation[2, 1]
    for term, weight in enumerate((1.0, yaw, yaw * yaw, yaw * abs(yaw), pitch)):
        for axis in range(3):
            seen = complex(rotation[0, axis], rotation[1, axis])
            inputs[POINT_COUNT + 3 * term + axis] = weight * size_px * seen
    return inputs


@short_kernel
def _mesh(
    from_points: Floats,
    neutral: Floats,
    by_expression: Floats,
    inputs: Shape,
    mean: complex,
    rotation: Doubles,
    pupils: Shape,
    expression: Doubles,
    px_per_cm: float,
) -> Doubles:
    mesh, depths = np.empty((MESH_POINTS, 3)), np.zeros(SKIN_POINTS, np.float32)
    for basis in range(-1, len(expression)):
        points, weight = (neutral, 1.0) if basis < 0 else (by_expression[basis], expression[basis])
        for axis in range(3):
            gain = np.float32(weight * rotation[2, axis] * px_per_cm)
            for point in range(SKIN_POINTS):
                depths[point] += gain * points[axis, point]
    xs, ys = np.empty(len(inputs), np.float32), np.empty(len(inputs), np.float32)
    for index in range(len(inputs)):
        xs[index], ys[index] = inputs[index].real, inputs[index].imag
    for point in range(SKIN_POINTS):
        x = y = np.float32(0)
        for index in range(len(inputs)):
            x += from_points[point, index] * xs[index]
            y += from_points[point, index] * ys[index]
        mesh[point, 0], mesh[point, 1], mesh[point, 2] = mean.real + x, mean.imag + y, depths[point]
    for eye in range(2):
        depth = (depths[EYE_CORNERS[eye, 0]] + depths[EYE_CORNERS[eye, 1]]) / 2
        # The eyeball bulges before the line between its corners.
        depth -= 0.5 * px_per_cm * rotation[2, 2]
        for at in range(len(IRIS_RING_CM)):
            for axis, centre in enumerate((pupils[eye].real, pupils[eye].imag, depth)):
                ring = (
                    rotation[axis, 0] * IRIS_RING_CM[at, 0]
                    + rotation[axis, 1] * IRIS_RING_CM[at, 1]
                )
                mesh[SKIN_POINTS + 5 * eye + at, axis] = centre + px_per_cm * ring
    return mesh
