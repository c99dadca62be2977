"""Recovers the mean 3D face from 2D shapes whose rotations are known."""

import numpy as np

from tracker.attributes.head import Head
from tracker.imaging.placement import Placement
from tracker.imaging.points import COMPONENTS, MIRRORED, POINT_COUNT, Doubles, Shape, as_shape

# Added to the variance of every point, in square face sizes, so that none is trusted blindly.
_POINT_NOISE = 0.008**2


def train_head(shapes: Shape, rotations: Doubles) -> Head:
    """Alternates between the points and the scale at which each shape shows them."""
    shapes = shapes - shapes[:, COMPONENTS].mean(1, keepdims=True)
    cameras = rotations[:, 0] + 1j * rotations[:, 1]
    scales = np.abs(shapes).mean(1, keepdims=True)
    for _ in range(4):
        rows, seen = (np.vstack([both.real, both.imag]) for both in (cameras, shapes / scales))
        points = np.linalg.lstsq(rows, seen)[0].T
        points = (points + points[MIRRORED] * [-1, 1, 1]) / 2
        points /= Placement.of_shape(as_shape(points[:, :2])).size
        shown = cameras @ points.T
        scales = ((shown.conj() * shapes).real.sum(1) / (np.abs(shown) ** 2).sum(1))[:, None]
    # Points that differ between faces, move with expression or slide in a turn count for less.
    variances = np.mean(np.abs(shapes / scales - shown) ** 2, axis=0) + _POINT_NOISE
    design = np.c_[points, np.ones(POINT_COUNT)]
    weighted = design / variances[:, None] ** 2
    return Head(points, np.ascontiguousarray(np.linalg.solve(design.T @ weighted, weighted.T)[:3]))
