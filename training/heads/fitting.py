"""Fitting the head to the teacher's mesh, which gives a photo a true rotation and a 3D shape."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.imaging.kernel import kernel
from tracker.imaging.points import Doubles, Floats
from training.heads.model import HeadModel

_IDENTITIES = 30
_SIMILARITY = 7
_ITERATIONS = 3
# In square centimetres: the pull of identity to zero, and of expression to the teacher's.
_IDENTITY_PULL, _EXPRESSION_PULL = 2.0, 1.0
# The teacher's depth is a guess, and counts this much beside what it sees.
_DEPTH_WEIGHT = 0.3
_MOST_EXPRESSION = 1.2


class Camera(NamedTuple):
    """Weak perspective: pixels are `scale * rotation @ centimetres + shift`."""

    rotation: Doubles
    scale: float
    shift: Doubles

    def show(self, vertices: Floats) -> Floats:
        matrix = (self.scale * self.rotation.T).astype(np.float32)
        return np.asarray(vertices @ matrix + self.shift.astype(np.float32))


class FittedHead(NamedTuple):
    vertices: Floats
    """In centimetres. Through `camera` they fall exactly on the teacher's points."""
    expression: Doubles
    camera: Camera


class HeadFitter:
    def __init__(self, model: HeadModel) -> None:
        self._model = model
        points = model.mesh_vertices
        self._neutral = model.neutral[points].astype(float)
        bases = np.vstack([model.identities[:_IDENTITIES, points], model.expressions[:, points]])
        self._bases = bases.astype(float)
        flat = self._bases.transpose(2, 0, 1)
        self._products = np.einsum("aip,bjp->abij", flat, flat)
        counts = _SIMILARITY, _IDENTITIES, len(model.expressions)
        self._pulls = np.repeat([0, _IDENTITY_PULL, _EXPRESSION_PULL], counts)
        self._lowest = np.repeat([-np.inf, -3, 0], counts)
        self._highest = np.repeat([np.inf, 3, _MOST_EXPRESSION], counts)

    def fit(self, mesh: Doubles, expression: Doubles) -> FittedHead:
        """Gauss-Newton on the camera and the weights together. `expression` is the teacher's."""
        target, model = mesh[: len(self._neutral)], self._model
        prior = np.r_[np.zeros(_SIMILARITY + _IDENTITIES), expression]
        weights = prior[_SIMILARITY:]
        camera = _similarity(self._points(weights), target)
        for _ in range(_ITERATIONS):
            camera, weights = self._step(target, camera, weights, prior)
        rest = _in_head_frame(target, camera) - self._points(weights)
        rest -= np.outer(rest @ camera.rotation[2], camera.rotation[2])
        identity, expression = weights[:_IDENTITIES], weights[_IDENTITIES:]
        vertices = model.neutral + model.person(identity) + model.change(expression)
        return FittedHead(vertices + model.spread(rest), expression, camera)

    def _points(self, weights: Doubles) -> Doubles:
        return np.asarray(self._neutral + np.tensordot(weights, self._bases, 1))

    def _step(
        self, target: Doubles, camera: Camera, weights: Doubles, prior: Doubles
    ) -> tuple[Camera, Doubles]:
        rotation, scale, shift = camera
        metric = np.eye(3) - (1 - _DEPTH_WEIGHT) * np.outer(rotation[2], rotation[2])
        points, axes = self._points(weights), np.eye(3)[:, None]
        moves = np.vstack([np.cross(axes, points), axes + 0 * points, points[None]])
        goal = _in_head_frame(target, camera) - self._neutral
        weighted = (np.vstack([moves, goal[None]]) @ metric).reshape(_SIMILARITY + 1, -1)
        with_moves = weighted @ moves.reshape(_SIMILARITY, -1).T
        with_bases = weighted @ self._bases.reshape(len(weights), -1).T
        gram = np.block(
            [
                [with_moves[:-1], with_bases[:-1]],
                [with_bases[:-1].T, np.tensordot(metric, self._products, 2)],
            ]
        )
        found = _bounded_solution(
            gram + np.diag(self._pulls),
            np.r_[with_moves[-1], with_bases[-1]] + self._pulls * prior,
            self._lowest,
            self._highest,
        )
        turned = rotation @ Rotation.from_rotvec(found[:3]).as_matrix()
        moved = shift + scale * rotation @ found[3:6]
        return Camera(turned, scale * (1 + found[6]), moved), found[_SIMILARITY:]


def _in_head_frame(pixels: Doubles, camera: Camera) -> Doubles:
    return np.asarray((pixels - camera.shift) @ camera.rotation / camera.scale)


def _similarity(source: Doubles, target: Doubles) -> Camera:
    these, those = source - source.mean(0), target - target.mean(0)
    rotation = Rotation.align_vectors(those, these)[0].as_matrix()
    scale = float(np.linalg.norm(those) / np.linalg.norm(these))
    return Camera(rotation, scale, target.mean(0) - scale * rotation @ source.mean(0))


def _bounded_solution(gram: Doubles, goal: Doubles, lowest: Doubles, highest: Doubles) -> Doubles:
    """The camera's unknowns have no bounds, and are eliminated so that the rest converge fast."""
    free, bound = slice(_SIMILARITY), slice(_SIMILARITY, None)
    through = np.linalg.solve(gram[free, free], np.c_[gram[free, bound], goal[free]])
    reduced = np.c_[gram[bound, bound], goal[bound]] - gram[bound, free] @ through
    weights = _coordinate_descent(reduced, lowest[bound], highest[bound])
    return np.asarray(np.r_[through[:, -1] - through[:, :-1] @ weights, weights])


@kernel
def _coordinate_descent(system: Doubles, lowest: Doubles, highest: Doubles) -> Doubles:
    """`system` is the normal equations, with their right side as the last column."""
    weights = np.zeros(len(system))
    for _ in range(60):
        for row in range(len(weights)):
            rest = system[row, -1]
            for column in range(len(weights)):
                rest -= system[row, column] * weights[column]
            best = weights[row] + rest / system[row, row]
            weights[row] = min(max(best, lowest[row]), highest[row])
    return weights
