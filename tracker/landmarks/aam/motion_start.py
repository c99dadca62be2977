"""The robust start of section 4.2: match corners, keep those that move together, fit a shape."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.crops import Crop
from tracker.imaging.kernel import kernel, short_kernel, subroutine
from tracker.imaging.points import Doubles, Floats, Indices, Pixels, Shape
from tracker.imaging.surroundings import COARSE_FACE_PX, window
from tracker.landmarks.aam.corners import strongest_corners
from tracker.landmarks.aam.fitter import solve
from tracker.landmarks.aam.shape_model import (
    SIMILARITY_BASES,
    ShapeModel,
    displace,
    similarity_between,
)
from tracker.landmarks.aam.warp import locate

_PATCH_PX = 8
_WINDOW_PX = 32
_SHIFTS = _WINDOW_PX - _PATCH_PX + 1
_CORNER_CELL_PX = 6
_DIRECTION_BINS = 36
_DIRECTION_TOLERANCE = np.pi / 9
# Shorter moves, in crop pixels, have no reliable direction and go to the bin for still points.
_STILL_PX = 0.7
# A dozen points cannot tell more than the similarity and the largest turns of the head.
_FITTED_BASES = SIMILARITY_BASES + 2
# r of Eq. 6, in model pixels, and the cost of a unit of each basis but the two shifts.
_OUTLIER_PX = 1.5
_RELUCTANCE = 0.02


class Matches(NamedTuple):
    """Corners of the last frame and where they went, in frame pixels."""

    corners: Shape
    found: Shape


def motion_start(
    model: ShapeModel, shape: Shape, before: Crop, now: Crop, expected: complex
) -> Shape:
    """Where `shape`, which lay on `before`, has gone. The search centres on the `expected` move."""
    matches = match_corners(shape, before, now, expected)
    weights = main_direction_weights((matches.found - matches.corners) * (1 / now.step))
    return fit_to_matches(model, shape, matches, weights)


def match_corners(shape: Shape, before: Crop, now: Crop, expected: complex) -> Matches:
    return Matches(*_match(shape, *before, *now, expected))


def fit_to_matches(model: ShapeModel, shape: Shape, matches: Matches, weights: Doubles) -> Shape:
    return _fit(model.mean, model.bases, model.triangles, shape, *matches, weights)


@kernel
def _match(
    shape: Shape,
    before: Pixels,
    before_origin: complex,
    before_step: complex,
    now: Pixels,
    origin: complex,
    step: complex,
    expected: complex,
) -> tuple[Shape, Shape]:
    side = COARSE_FACE_PX + 4
    left, top = window(before, (shape.sum() / len(shape) - before_origin) / before_step, side)
    face = _as_floats(before, left, top, side)
    picked = strongest_corners(face, _CORNER_CELL_PX)
    corners, found = np.empty(len(picked), np.complex128), np.empty(len(picked), np.complex128)
    for index in range(len(picked)):
        x, y = picked[index, 0], picked[index, 1]
        corners[index] = before_origin + before_step * complex(left + x + 0.5, top + y + 0.5)
        near_x, near_y = window(now, (corners[index] + expected - origin) / step, _WINDOW_PX)
        patch = face[y - _PATCH_PX // 2 + 1 :, x - _PATCH_PX // 2 + 1 :]
        shift = _best_shift(_as_floats(now, near_x, near_y, _WINDOW_PX).ravel(), patch)
        middle = (_PATCH_PX - 1) / 2
        found[index] = origin + step * (complex(near_x + middle, near_y + middle) + shift)
    return corners, found


@subroutine
def _as_floats(pixels: Pixels, left: int, top: int, side: int) -> Floats:
    square = np.empty((side, side), np.float32)
    for y in range(side):
        row = pixels[top + y, left:]
        for x in range(side):
            square[y, x] = row[x]
    return square


@subroutine
def _best_shift(area: Floats, patch: Floats) -> complex:
    """Where in the flat square `area` the patch differs least, to a fraction of a pixel."""
    # All shifts are one flat run, with some unused between rows, so that the loop vectorises.
    costs = np.zeros((_SHIFTS - 1) * _WINDOW_PX + _SHIFTS, np.float32)
    for y in range(_PATCH_PX):
        run = area[y * _WINDOW_PX :]
        a, b, c, d = patch[y, 0], patch[y, 1], patch[y, 2], patch[y, 3]
        e, f, g, h = patch[y, 4], patch[y, 5], patch[y, 6], patch[y, 7]
        for at in range(len(costs)):
            costs[at] += (
                (run[at] - a) ** 2 + (run[at + 1] - b) ** 2 + (run[at + 2] - c) ** 2
                + (run[at + 3] - d) ** 2 + (run[at + 4] - e) ** 2 + (run[at + 5] - f) ** 2
                + (run[at + 6] - g) ** 2 + (run[at + 7] - h) ** 2
            )  # fmt: skip
    best = _SHIFTS // 2 * (_WINDOW_PX + 1)
    least = costs[best]
    for y in range(1, _SHIFTS - 1):
        for x in range(1, _SHIFTS - 1):
            if costs[y * _WINDOW_PX + x] < least:
                best, least = y * _WINDOW_PX + x, costs[y * _WINDOW_PX + x]
    x_part = _vertex(costs[best - 1], least, costs[best + 1])
    y_part = _vertex(costs[best - _WINDOW_PX], least, costs[best + _WINDOW_PX])
    return complex(best % _WINDOW_PX + x_part, best // _WINDOW_PX + y_part)


@subroutine
def _vertex(before: float, middle: float, after: float) -> float:
    """The lowest point of the parabola through three costs."""
    return min(max((before - after) / (2 * max(before + after - 2 * middle, 1e-6)), -0.5), 0.5)


@short_kernel
def main_direction_weights(moves: Shape) -> Doubles:
    """w_i of Eq. 6: the cosine to the main direction, or zero for a point that is filtered out."""
    votes, still, weights = np.zeros(_DIRECTION_BINS), 0.0, np.zeros(len(moves))
    for move in moves:
        if abs(move) < _STILL_PX:
            still += 1
            continue
        middle = round(np.arctan2(move.imag, move.real) / (2 * np.pi) * _DIRECTION_BINS)
        # So few points would scatter over such fine bins, so each also votes for those beside it.
        for beside in range(-2, 3):
            votes[(middle + beside) % _DIRECTION_BINS] += 1 - 0.05 * beside**2
    main = np.exp(2j * np.pi * votes.argmax() / _DIRECTION_BINS)
    for index, move in enumerate(moves):
        if still >= votes.max():
            weights[index] = abs(move) < _STILL_PX
        elif abs(move) >= _STILL_PX:
            cosine = (move / main).real / abs(move)
            weights[index] = cosine * (cosine >= np.cos(_DIRECTION_TOLERANCE))
    return weights


@kernel
def _fit(
    mean: Shape,
    bases: Doubles,
    triangles: Indices,
    shape: Shape,
    corners: Shape,
    found: Shape,
    weights: Doubles,
) -> Shape:
    """Eq. 6 by reweighted Gauss-Newton, with Cauchy's estimator as rho."""
    axis = similarity_between(mean, shape)[1]
    vertices, shares = np.zeros((len(corners), 3), np.int64), np.zeros((len(corners), 3))
    for index in range(len(corners)):
        triangle, u, v = locate(shape, triangles, corners[index])
        if triangle >= 0 and weights[index] > 0:
            for corner, share in enumerate((1 - u - v, u, v)):
                vertices[index, corner], shares[index, corner] = triangles[triangle, corner], share
    moved, total = shape + _commonest_move(corners, found, weights), np.zeros(_FITTED_BASES)
    for _ in range(2):
        gradient, hessian = _RELUCTANCE * total, np.zeros((_FITTED_BASES, _FITTED_BASES))
        for basis in range(_FITTED_BASES):
            hessian[basis, basis] = _RELUCTANCE
        slopes, curvatures = np.zeros(len(shape), np.complex128), np.zeros((len(shape), 3))
        for index in range(len(corners)):
            miss = -found[index]
            for corner in range(3):
                miss += shares[index, corner] * moved[vertices[index, corner]]
            miss /= axis
            weight = weights[index] / (1 + (abs(miss) / _OUTLIER_PX) ** 2)
            for corner in range(3):
                point, share = vertices[index, corner], weight * shares[index, corner]
                slopes[point] += share * miss
                curvatures[point, 0] += share
                curvatures[point, 2] += share
        step = solve(bases, gradient, hessian, slopes, curvatures)
        moved, total = displace(moved, axis, bases, step), total + step
    return moved


@subroutine
def _commonest_move(corners: Shape, found: Shape, weights: Doubles) -> complex:
    """The move nearest to all the others: a start from which the estimator cannot be misled."""
    best, least = 0j, np.inf
    for index in range(len(corners)):
        move, distance = found[index] - corners[index], 0.0
        for other in range(len(corners)):
            distance += weights[other] * abs(found[other] - corners[other] - move)
        if weights[index] > 0 and distance < least:
            best, least = move, distance
    return best
