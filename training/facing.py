"""Which landmarks face the camera, judged from how the mesh around each is foreshortened."""

import numpy as np
from scipy.spatial import Delaunay

from tracker.imaging.placement import Placement
from tracker.imaging.points import (
    LEFT_EYE,
    MIRRORED,
    MOUTH,
    POINT_COUNT,
    RIGHT_EYE,
    Doubles,
    Indices,
    Shape,
    as_pairs,
    mirrored,
)


def upright(shape: Shape) -> Shape:
    """The shape in face coordinates."""
    centre, axis = Placement.of_shape(shape)
    return (shape - centre) / axis


def symmetric_mean(shapes: Shape) -> Shape:
    mean: Shape = shapes.mean(0)
    return (mean + mirrored(mean)) / 2


def triangulate(shape: Shape) -> Indices:
    return np.array(Delaunay(as_pairs(np.ascontiguousarray(shape))).simplices, np.int64)


def signed_areas(shapes: Shape, triangles: Indices) -> Doubles:
    first, second, third = (shapes[..., corner] for corner in triangles.T)
    return np.asarray(((second - first).conj() * (third - first)).imag / 2)


def facing_camera(shapes: Shape) -> Doubles:
    """(faces, 68) from 0, folded away behind the head, to 1. `shapes` are in face coordinates."""
    mean = symmetric_mean(shapes)
    triangles = triangulate(mean)
    # Triangles within an eye or the mouth collapse on closing, which hides nothing.
    closing = [np.isin(triangles, part).all(1) for part in (RIGHT_EYE, LEFT_EYE, MOUTH)]
    triangles = triangles[~np.any(closing, 0)]
    touches = (triangles[:, :, None] == np.arange(POINT_COUNT)).any(1).astype(float)
    inner_lips, outer_lips = np.arange(60, 68), [48, 50, 51, 52, 54, 56, 57, 58]
    touches[:, inner_lips] = touches[:, outer_lips]

    def area_kept(these: Shape) -> Doubles:
        theirs, usual = (signed_areas(shape, triangles) @ touches for shape in (these, mean))
        return np.asarray(theirs / usual)

    # The triangulation is not symmetric, so each face is also judged in the mirror.
    kept = (area_kept(shapes) + area_kept(mirrored(shapes))[:, MIRRORED]) / 2
    return np.clip((kept - 0.12) / 0.25, 0, 1)
