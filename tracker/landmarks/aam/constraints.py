"""Terms on the shape alone: known points (section 3.2), and the prior on face shapes."""

from typing import NamedTuple

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles, Shape
from tracker.landmarks.aam.fitter import Guess, NormalEquations
from tracker.landmarks.aam.shape_model import ShapeModel, parameters


class KnownPointsTerm(NamedTuple):
    """Sum of w_i |s_i - target_i|^2, in model pixels."""

    targets: Shape
    weights: Doubles

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        add_springs(equations.slopes, equations.curvatures, guess.shape, guess.axis, *self)


class ShapePriorTerm(NamedTuple):
    """Sum of p_i^2 / variance_i."""

    model: ShapeModel

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        mean, bases, precisions, _ = self.model
        equations.gradient[:] += precisions * parameters(mean, bases, guess.shape)
        equations.hessian.flat[:: len(precisions) + 1] += precisions


@short_kernel
def add_springs(
    slopes: Shape,
    curvatures: Doubles,
    shape: Shape,
    axis: complex,
    targets: Shape,
    weights: Doubles,
) -> None:
    inverse = 1 / axis
    for point in range(len(slopes)):
        slopes[point] += weights[point] * (shape[point] - targets[point]) * inverse
        curvatures[point, 0] += weights[point]
        curvatures[point, 2] += weights[point]
