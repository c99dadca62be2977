"""Small networks on the eyes and the mouth. They give lids, lips, pupils and expressions, which
a model of the whole face flattens."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.bilinear import sample_grid
from tracker.imaging.expression_names import EXPRESSIONS, MIRRORED_EXPRESSIONS
from tracker.imaging.kernel import short_kernel
from tracker.imaging.network import Network
from tracker.imaging.placement import centre_and_axis
from tracker.imaging.points import (
    LOWER_EDGES,
    MIRRORED,
    MOUTH,
    POINT_COUNT,
    RIGHT_EYE,
    UPPER_EDGES,
    Doubles,
    Floats,
    Indices,
    Pixels,
    Shape,
)

# The right pupil and the left follow the 68 points.
WITH_PUPILS = POINT_COUNT + 2
MIRRORED_WITH_PUPILS = np.r_[MIRRORED, POINT_COUNT + 1, POINT_COUNT]
# A network leans towards the middle of its square, so one that was this far off looks again.
_OFF_CENTRE_FACES, _MOST_LOOKS = 0.012, 2


class Region(NamedTuple):
    """A network sees one square for each row of the arrays; the second is shown mirrored.
    For each it answers x and y of every point, their visibility logits, and the coefficients."""

    side_px: int
    side_faces: float
    drop_faces: float
    """From the mean of the anchors down to the square's centre."""
    anchors: Indices
    points: Indices
    coefficients: Indices


def _named(*starts: str, but_not: str = "?") -> Indices:
    return np.flatnonzero([n.startswith(starts) and but_not not in n for n in EXPRESSIONS])


def _both_sides(right: Indices, mirrored: Indices) -> Indices:
    return np.array([right, mirrored[right]])


EYES = Region(
    40,
    0.46,
    -0.05,
    _both_sides(np.array([36, 39]), MIRRORED),
    _both_sides(np.r_[RIGHT_EYE, POINT_COUNT, 17:22], MIRRORED_WITH_PUPILS),
    _both_sides(_named("brow", "eye", "cheekSquint", "nose", but_not="Left"), MIRRORED_EXPRESSIONS),
)
LIPS = Region(
    48,
    0.72,
    0.02,
    np.array([[48, 51, 54, 57]]),
    MOUTH[None],
    _named("mouth", "jaw", "cheekPuff")[None],
)


class Details(NamedTuple):
    points: Shape
    """The 68 points and then the pupils, in crop pixels."""
    visibility: Doubles
    expression: Doubles


def look_closer(
    eyes: Network, lips: Network, crop: Pixels, shape: Shape, visibility: Doubles
) -> Details:
    """`shape` and `visibility`, with what the networks say of their own regions."""
    points, seen, expression, axis = _with_room_for_details(shape, visibility, len(EXPRESSIONS))
    for network, region in ((eyes, EYES), (lips, LIPS)):
        side, placed_by = region.side_faces * axis, shape
        for _ in range(_MOST_LOOKS):
            squares, centres = cut_squares(crop, placed_by, axis, *region[:4])
            answers = network.each(squares)
            off_centre = _merge(
                answers, centres, side, *region[3:], placed_by, visibility, points, seen, expression
            )
            if off_centre < _OFF_CENTRE_FACES * abs(axis):
                break
            placed_by = points[:POINT_COUNT].copy()
    _uncross(points, axis)
    return Details(points, seen[:POINT_COUNT], expression)


def unseen_details(shape: Shape, visibility: Doubles) -> Details:
    """Without the networks: pupils in the middle of the eyes, and no expression."""
    points, _, expression, _ = _with_room_for_details(shape, visibility, len(EXPRESSIONS))
    return Details(points, visibility, expression)


@short_kernel
def _with_room_for_details(
    shape: Shape, visibility: Doubles, coefficients: int
) -> tuple[Shape, Doubles, Doubles, complex]:
    points, seen = np.empty(WITH_PUPILS, np.complex128), np.ones(WITH_PUPILS)
    for index in range(POINT_COUNT):
        points[index], seen[index] = shape[index], visibility[index]
    points[-2], points[-1] = (shape[36] + shape[39]) / 2, (shape[42] + shape[45]) / 2
    return points, seen, np.zeros(coefficients), centre_and_axis(shape)[1]


@short_kernel
def cut_squares(
    crop: Pixels,
    shape: Shape,
    axis: complex,
    side_px: int,
    side_faces: float,
    drop_faces: float,
    anchors: Indices,
) -> tuple[Floats, Shape]:
    """A region's squares, sampled bilinearly from the face's crop, and their centres there."""
    squares = np.empty((len(anchors), side_px, side_px), np.float32)
    centres, step = np.empty(len(anchors), np.complex128), axis * side_faces / side_px
    for index in range(len(anchors)):
        centres[index] = 1j * drop_faces * axis
        for anchor in anchors[index]:
            centres[index] += shape[anchor] / anchors.shape[1]
        across, down = -step if index else step, 1j * step
        first = centres[index] - (across + down) * (side_px - 1) / 2
        samples = sample_grid(crop, first, across, down, side_px, side_px)
        square = squares[index].ravel()
        for at in range(len(samples)):
            square[at] = samples[at]
    return squares, centres


@short_kernel
def _merge(
    answers: Floats,
    centres: Shape,
    side: complex,
    anchors: Indices,
    own_points: Indices,
    own_coefficients: Indices,
    placed_by: Shape,
    visibility: Doubles,
    points: Shape,
    seen: Doubles,
    expression: Doubles,
) -> float:
    """Writes the last three, and returns how far the answers have moved a square's anchors."""
    count, farthest = own_points.shape[1], 0.0
    for index, answer in enumerate(answers):
        share_seen, move = 0.0, 0j
        for at, point in enumerate(own_points[index]):
            place = complex(-answer[2 * at] if index else answer[2 * at], answer[2 * at + 1])
            rough = point if point < POINT_COUNT else anchors[index, 0]
            # The whole face tells best where a hidden point is, and which side is turned away.
            seen[point] = min(1 / (1 + np.exp(-answer[2 * count + at])), 2 * visibility[rough])
            points[point] += seen[point] * (centres[index] + side * place - points[point])
            share_seen += seen[point] / count
        for anchor in anchors[index]:
            move += (points[anchor] - placed_by[anchor]) / anchors.shape[1]
        farthest = max(farthest, abs(move))
        for at, coefficient in enumerate(own_coefficients[index]):
            value = min(max(answer[3 * count + at], 0.0), 1.0) * min(2 * share_seen, 1)
            is_shared = index and coefficient == own_coefficients[0, at]
            expression[coefficient] = (expression[coefficient] + value) / 2 if is_shared else value
    return farthest


@short_kernel
def _uncross(points: Shape, axis: complex) -> None:
    """Lids and lips that have passed each other meet halfway."""
    for edge in range(len(UPPER_EDGES)):
        upper, lower = UPPER_EDGES[edge], LOWER_EDGES[edge]
        overlap = 1j * axis * max(((points[upper] - points[lower]) / axis).imag, 0) / 2
        points[upper] -= overlap
        points[lower] += overlap
