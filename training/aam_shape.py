"""Learns a view's shape model, and lays its mesh over the model frame."""

import numpy as np

from tracker.imaging.points import Shape, as_pairs
from tracker.landmarks.aam.shape_model import SIMILARITY_BASES, ShapeModel, similarity_between
from tracker.landmarks.aam.warp import MODEL_PX, Mesh, locate
from training.facing import triangulate

# The paper has 8. Blinks, winks and lip shapes come far later in the order of variance.
SHAPE_BASES = 28
# Room around the mean shape for the rim of the appearance model and for patches on the brows.
_BORDER_PX = 5


def _aligned(shapes: Shape, mean: Shape) -> Shape:
    placements = (similarity_between(mean, shape) for shape in shapes)
    return np.array(
        [(s - shift) / axis for s, (shift, axis) in zip(shapes, placements, strict=True)]
    )


def train_shape_model(shapes: Shape) -> ShapeModel:
    """Procrustes alignment, then PCA. `shapes` must be roughly upright."""
    mean: Shape = shapes.mean(0)
    for _ in range(3):
        mean = _aligned(shapes, mean - mean.mean()).mean(0)
    mean = (
        (mean - mean.mean())
        * (MODEL_PX - 1 - 2 * _BORDER_PX)
        / np.ptp(as_pairs(mean), axis=0).max()
    )
    offsets = as_pairs(_aligned(shapes, mean) - mean).reshape(len(shapes), -1)
    variances, directions = np.linalg.eigh(offsets.T @ offsets / len(shapes))
    ones = np.ones_like(mean)
    similarity = as_pairs(np.array([ones, 1j * ones, mean, 1j * mean])).reshape(
        SIMILARITY_BASES, -1
    )
    similarity /= np.linalg.norm(similarity, axis=1, keepdims=True)
    largest = slice(-1, -SHAPE_BASES - 1, -1)
    bases = np.ascontiguousarray(np.c_[similarity.T, directions[:, largest]])
    precisions = np.r_[np.zeros(SIMILARITY_BASES), 1 / np.maximum(variances[largest], 1e-4)]
    return ShapeModel(mean, bases, precisions, triangulate(mean))


def lay_mesh(model: ShapeModel, side: int) -> Mesh:
    mean, triangles = model.mean, model.triangles
    pairs, pitch = as_pairs(mean), MODEL_PX / side
    first = complex(*(pairs.min(0) + pairs.max(0)) / 2) - pitch * (side - 1) / 2 * (1 + 1j)
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges = mean[ends] - mean[starts]
    vertices, weights = np.zeros((side, side, 3), np.uint8), np.zeros((side, side, 3), np.float32)
    outside = np.zeros((side, side, 2), np.float32)
    for row, column in np.ndindex(side, side):
        pixel = first + pitch * complex(column, row)
        triangle, u, v = locate(mean, triangles, pixel)
        if triangle >= 0:
            vertices[row, column], weights[row, column] = triangles[triangle], (1 - u - v, u, v)
            continue
        along = np.clip(((pixel - mean[starts]) / edges).real, 0, 1)
        gaps = pixel - mean[starts] - along * edges
        edge = np.abs(gaps).argmin()
        vertices[row, column] = starts[edge], ends[edge], ends[edge]
        weights[row, column] = 1 - along[edge], along[edge], 0
        outside[row, column] = gaps[edge].real, gaps[edge].imag
    landmarks = as_pairs((mean - first) / pitch).round().astype(np.int64)
    return Mesh(vertices, weights, outside, landmarks)
