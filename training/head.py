"""Recovers a 3D face shape from 2D labels, by Tomasi and Kanade's factorisation."""

import numpy as np

from tracker.attributes.head import Head
from tracker.imaging.points import COMPONENTS, MIRRORED, POINT_COUNT, Doubles, Shape, mirrored

# Added to the variance of every point, in square face sizes, so that none is trusted blindly.
_POINT_NOISE = 0.012**2


def factorise(shapes: Shape) -> Doubles:
    """The (points, 3) rigid shape of which centred `shapes` are scaled orthographic views,
    up to a rotation and a reflection."""
    measurements = np.vstack([shapes.real, shapes.imag])
    _, _, structure = np.linalg.svd(measurements, full_matrices=False)
    cameras = shapes @ structure[:3].T
    # The metric Q must make each camera's rows orthogonal and equally long: c Q c' = 0.
    rows, columns = np.triu_indices(3)
    terms = cameras[:, rows] * cameras[:, columns] * np.where(rows == columns, 1, 2)
    terms /= np.linalg.norm(cameras, axis=1, keepdims=True) ** 2
    stacked = np.vstack([terms.real, terms.imag])
    # Fixing the mean squared length of the cameras rules out Q = 0.
    lengths = (cameras[:, rows] * cameras[:, columns].conj()).real.mean(0)
    metric = np.zeros((3, 3))
    entries = np.linalg.solve(stacked.T @ stacked, lengths * np.where(rows == columns, 1, 2))
    metric[rows, columns] = metric[columns, rows] = entries
    strengths, axes = np.linalg.eigh(metric)
    return np.asarray(structure[:3].T @ axes / np.sqrt(np.abs(strengths)))


def _face_forward(points: Doubles, mean_view: Shape) -> Doubles:
    """Turn and scale the shape so that the average photo is its view from the front."""
    camera = np.linalg.lstsq(points, mean_view)[0]
    right, down = (
        camera.real / np.linalg.norm(camera.real),
        camera.imag / np.linalg.norm(camera.imag),
    )
    turned = points @ np.array([right, down, np.cross(right, down)]).T * np.linalg.norm(camera.imag)
    turned[:, 2] *= np.sign(turned[0, 2] - turned[30, 2])  # the nose is nearer than the ears
    return np.asarray((turned + turned[MIRRORED] * [-1, 1, 1]) / 2)


def train_head(shapes: Shape) -> Head:
    """`shapes` are in face coordinates."""
    shapes = np.vstack([shapes, mirrored(shapes)])
    # The jaw's points slide along the outline in a turn, which would make the face too deep.
    inner = shapes[:, COMPONENTS] - shapes[:, COMPONENTS].mean(1, keepdims=True)
    cameras = inner @ np.linalg.pinv(factorise(inner)).T
    shapes -= shapes.mean(1, keepdims=True)
    camera_rows, seen = (np.vstack([both.real, both.imag]) for both in (cameras, shapes))
    points = _face_forward(np.linalg.lstsq(camera_rows, seen)[0].T, shapes.mean(0))
    # Points that differ between faces or move with expression count for less.
    residuals = shapes - shapes @ np.linalg.pinv(points).T @ points.T
    design = np.c_[points, np.ones(POINT_COUNT)]
    weighted = design / (np.mean(np.abs(residuals) ** 2, axis=0) + _POINT_NOISE)[:, None]
    return Head(points, np.ascontiguousarray(np.linalg.solve(design.T @ weighted, weighted.T)[:3]))
