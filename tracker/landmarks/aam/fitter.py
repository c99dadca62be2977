"""Gauss-Newton on a sum of cost terms (Eq. 5 and 8). The fitter knows no term by name."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tracker.imaging.kernel import kernel, subroutine
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Pixels, Shape
from tracker.landmarks.aam.shape_model import ShapeModel, displace, similarity_between
from tracker.landmarks.aam.warp import Mesh, warp


class Guess(NamedTuple):
    """The shape so far, and the image seen through it."""

    shape: Shape
    axis: complex
    """Takes model pixels to the image's."""
    image: Pixels
    warped: Floats


class NormalEquations(NamedTuple):
    """Derivatives of half the cost. A term adds them by shape parameter or by landmark."""

    gradient: Doubles
    hessian: Doubles
    slopes: Shape
    """(68,): the gradient at each landmark, for a move of it in the model frame."""
    curvatures: Doubles
    """(68, 3): the xx, xy and yy second derivatives at each landmark."""

    @classmethod
    def empty(cls, unknowns: int) -> NormalEquations:
        by_landmark = np.zeros(POINT_COUNT, np.complex128), np.zeros((POINT_COUNT, 3))
        return cls(np.zeros(unknowns), np.zeros((unknowns, unknowns)), *by_landmark)


class Term(Protocol):
    def add_to(self, equations: NormalEquations, guess: Guess) -> None: ...


def look(model: ShapeModel, mesh: Mesh, image: Pixels, shape: Shape) -> Guess:
    axis = similarity_between(model.mean, shape)[1]
    return Guess(shape, axis, image, warp(*mesh[:3], image, shape, axis))


def fit(
    model: ShapeModel,
    mesh: Mesh,
    guess: Guess,
    terms: Sequence[Term],
    iterations: int,
) -> Guess:
    """Inverse compositional fitting: image terms take their Jacobians from their templates,
    so each step is found in the model frame and then carried to the image."""
    for _ in range(iterations):
        equations = NormalEquations.empty(model.bases.shape[1])
        for term in terms:
            term.add_to(equations, guess)
        step = solve(model.bases, *equations)
        guess = look(model, mesh, guess.image, displace(guess.shape, guess.axis, model.bases, step))
    return guess


@kernel
def solve(
    bases: Doubles, gradient: Doubles, hessian: Doubles, slopes: Shape, curvatures: Doubles
) -> Doubles:
    """The step in the first `len(gradient)` parameters. Overwrites `gradient` and `hessian`."""
    unknowns = len(gradient)
    for point in range(len(slopes)):
        xs, ys = bases[2 * point], bases[2 * point + 1]
        xx, xy, yy = curvatures[point, 0], curvatures[point, 1], curvatures[point, 2]
        if xx == yy == 0:  # no term has a word on this point
            continue
        for row in range(unknowns):
            gradient[row] += xs[row] * slopes[point].real + ys[row] * slopes[point].imag
            by_x, by_y = xx * xs[row] + xy * ys[row], xy * xs[row] + yy * ys[row]
            for column in range(unknowns):
                hessian[row, column] += by_x * xs[column] + by_y * ys[column]
    return -_solve_positive(hessian, gradient)


@subroutine
def _solve_positive(matrix: Doubles, vector: Doubles) -> Doubles:
    """Cholesky's method in place. numba's own needs SciPy, which nothing else at run time does."""
    size = len(vector)
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for index in range(column):
                rest -= matrix[row, index] * matrix[column, index]
            if column < row:
                matrix[row, column] = rest / matrix[column, column]
            else:
                matrix[row, row] = np.sqrt(max(rest, 1e-9))
        for index in range(row):
            vector[row] -= matrix[row, index] * vector[index]
        vector[row] /= matrix[row, row]
    for row in range(size - 1, -1, -1):
        vector[row] /= matrix[row, row]
        for index in range(row):
            vector[index] -= matrix[row, index] * vector[row]
    return vector
