"""The two temporal constraints that the AAM paper compares its own with (section 4.3)."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Shape
from tracker.landmarks.aam.fitter import Guess, NormalEquations
from tracker.landmarks.aam.shape_model import ShapeModel
from tracker.landmarks.aam.warp import Mesh, locate
from training.aam import steepest_descent


class MatchedPointsTerm(NamedTuple):
    """TP, after Liao: points on the face are held at the places where they were matched."""

    shares: Doubles
    """(matches, 68): each point as a blend of landmarks."""
    jacobian: Shape
    targets: Shape
    weight: float

    @classmethod
    def of(
        cls, model: ShapeModel, shape: Shape, corners: Shape, targets: Shape, weight: float
    ) -> MatchedPointsTerm:
        shares = np.zeros((len(corners), POINT_COUNT))
        for row, corner in zip(shares, corners, strict=True):
            triangle, u, v = locate(shape, model.triangles, corner)
            if triangle >= 0:
                row[model.triangles[triangle]] = 1 - u - v, u, v
        jacobian = np.asarray(shares @ (model.bases[0::2] + 1j * model.bases[1::2]), np.complex128)
        return cls(shares, jacobian, targets, weight)

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        misses = (self.shares @ guess.shape - self.targets) / guess.axis
        equations.gradient[:] += self.weight * (self.jacobian.conj().T @ misses).real
        equations.hessian[:] += self.weight * (self.jacobian.conj().T @ self.jacobian).real


class WholeAppearanceTerm(NamedTuple):
    """TA, after Liu: the whole warped face must keep its grey levels from frame to frame."""

    previous: Floats
    descent: Doubles
    hessian: Doubles
    weight: float

    @classmethod
    def of(
        cls, model: ShapeModel, mesh: Mesh, previous: Floats, weight: float
    ) -> WholeAppearanceTerm:
        on_face = ~mesh.outside.any(2).ravel()
        descent = steepest_descent(model, mesh, previous[None])[:, 0] * on_face
        return cls(previous, descent, descent @ descent.T, weight)

    def add_to(self, equations: NormalEquations, guess: Guess) -> None:
        equations.gradient[:] += self.weight * self.descent @ (guess.warped - self.previous).ravel()
        equations.hessian[:] += self.weight * self.hessian
