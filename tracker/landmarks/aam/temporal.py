"""Temporal matching, E_t of Eq. 4: patches of the last frame must look the same in this one."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import kernel, short_kernel, subroutine
from tracker.imaging.points import Doubles, Floats, Indices, Pixels, Shape
from tracker.landmarks.aam.corners import strongest_corners
from tracker.landmarks.aam.fitter import Guess, NormalEquations, look
from tracker.landmarks.aam.views import View
from tracker.landmarks.aam.warp import Mesh

PATCH_PX = 9
_REACH = PATCH_PX // 2
_CORNER_CELL_PX = 14
# Ends of the brows, eyes and mouth, the nostrils, and the middle of each lip.
_SEMANTIC_POINTS = np.array([18, 21, 22, 25, 36, 39, 42, 45, 31, 35, 48, 54, 51, 57])
# Added to a patch's mean, so that dividing by it is safe in the dark.
DARK_LEVEL = 8.0
# The least mean square residual that a patch is credited with, relative to its brightness.
_NOISE_FLOOR = 0.012**2


class TemporalTerm(NamedTuple):
    mesh: Mesh
    previous: Floats
    """A_(t-1): the last frame in model coordinates."""
    centres: Indices
    """Omega_t: (patches, 2) columns and rows."""
    point_weights: Doubles
    """w_t, for the pixels about each landmark."""

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        add_patches(
            equations.slopes,
            equations.curvatures,
            self.mesh.vertices,
            self.mesh.weights,
            self.previous,
            guess.warped,
            self.centres,
            self.point_weights,
        )


class FittedFrame(NamedTuple):
    """What is kept of a frame for the next one to be matched against."""

    mesh: Mesh
    guess: Guess

    def warped_by(self, view: View) -> Floats:
        if view.fine.mesh is self.mesh:
            return self.guess.warped
        # After a change of view the same points are warped anew, so that none of them jumps.
        return look(view.shape, view.fine.mesh, self.guess.image, self.guess.shape).warped

    def term(self, view: View, point_weights: Doubles) -> TemporalTerm:
        mesh, previous = view.fine.mesh, self.warped_by(view)
        centres = patch_centres(previous, mesh.outside, mesh.landmarks)
        return TemporalTerm(mesh, previous, centres, point_weights)


@short_kernel
def patch_centres(warped: Floats, outside: Floats, landmarks: Indices) -> Indices:
    corners = strongest_corners(warped, _CORNER_CELL_PX)
    centres, count = np.empty((len(corners) + len(_SEMANTIC_POINTS), 2), np.int64), 0
    for index in range(len(centres)):
        is_corner = index < len(corners)
        x, y = corners[index] if is_corner else landmarks[_SEMANTIC_POINTS[index - len(corners)]]
        # The background beside the jaw does not move with the face.
        inward = x + (3 if x < len(warped) // 2 else -3)
        outward = min(max(2 * x - inward, 0), len(warped) - 1)
        if not is_corner or (outside[y, outward, 0] == 0 and outside[y + 3, x, 1] == 0):
            centres[count, 0] = min(max(x, _REACH + 1), len(warped) - _REACH - 2)
            centres[count, 1] = min(max(y, _REACH + 1), len(warped) - _REACH - 2)
            count += 1
    return centres[:count]


@subroutine
def patch_gains(previous: Floats, current: Floats, x: int, y: int) -> tuple[float, float, float]:
    """One over each patch's mean, and how far the pair is trusted.

    Trust is one over the pair's own mean square residual, which is the likeliest variance of its
    noise. So a patch that is blurred, covered or newly lit counts for little.
    """
    sum_a = sum_b = squares_a = squares_b = products = 0.0
    for row in range(y - _REACH, y + _REACH + 1):
        for column in range(x - _REACH, x + _REACH + 1):
            at = np.uint32(row), np.uint32(column)
            a, b = previous[at] + DARK_LEVEL, current[at] + DARK_LEVEL
            sum_a, sum_b, products = sum_a + a, sum_b + b, products + a * b
            squares_a, squares_b = squares_a + a * a, squares_b + b * b
    before, now = PATCH_PX**2 / sum_a, PATCH_PX**2 / sum_b
    residual = squares_a * before**2 - 2 * products * before * now + squares_b * now**2
    return before, now, 1 / (residual / PATCH_PX**2 + _NOISE_FLOOR)


@kernel
def add_patches(
    slopes: Shape,
    curvatures: Doubles,
    vertices: Pixels,
    weights: Floats,
    previous: Floats,
    current: Floats,
    centres: Indices,
    point_weights: Doubles,
) -> None:
    """Each pixel's share goes to its triangle's vertices. The slopes are exact; the curvatures
    leave out the coupling between vertices, which can only shorten a step."""
    for patch in range(len(centres)):
        x, y = centres[patch, 0], centres[patch, 1]
        before, now, trust = patch_gains(previous, current, x, y)
        for row in range(y - _REACH, y + _REACH + 1):
            for column in range(x - _REACH, x + _REACH + 1):
                v, u = np.uint32(row), np.uint32(column)
                dx = (previous[v, u + 1] - previous[v, np.uint32(u - 1)]) * before / 2
                dy = (previous[v + 1, u] - previous[np.uint32(v - 1), u]) * before / 2
                residual = (current[v, u] + DARK_LEVEL) * now - (
                    previous[v, u] + DARK_LEVEL
                ) * before
                for corner in range(3):
                    point = vertices[v, u, corner]
                    share = trust * weights[v, u, corner] * point_weights[point]
                    slopes[point] += complex(share * residual * dx, share * residual * dy)
                    curvatures[point, 0] += share * dx * dx
                    curvatures[point, 1] += share * dx * dy
                    curvatures[point, 2] += share * dy * dy
