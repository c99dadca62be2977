"""Single pictures: how exactly the points of a face are placed."""

import numpy as np

from benchmarks.accuracy.subjects import Subject
from benchmarks.datasets import Photo, eye_distance, face_on
from benchmarks.tables import Table, percent
from tracker import Face
from tracker.imaging.points import Doubles, Shape, as_shape

GOOD_ERROR = 8.0
# A fit with a larger error is a failure, and says nothing of where we put each point by habit.
_HABITUAL_ERROR = 10.0
_RIDGE = 0.05
# A mouth is wide at this gap, in eye distances, and is seen so with this share of its gap.
_WIDE_GAP, _SEEN_SHARE = 0.3, 0.7
_INNER_LIPS = 62, 66


def _errors(shapes: Shape, truth: Shape) -> Doubles:
    return np.asarray(100 * np.abs(shapes - truth).mean(1) / eye_distance(truth))


def _lip_gaps(shapes: Shape) -> Doubles:
    upper, lower = _INNER_LIPS
    return np.abs(shapes[:, lower] - shapes[:, upper])


def _all_points(face: Face, shape: Shape) -> Shape:
    return shape if face.mesh is None else as_shape(face.mesh[:, :2])


def _adapted(shapes: Shape, points: Shape, truth: Shape) -> Shape:
    """In the labels' own habit of placing points: each of the 68 moves by a blend of `points`.

    The blends for the even faces are learned from the odd ones, and the other way round.
    """
    sizes = eye_distance(truth)[:, None]
    centred, misses = points - points.mean(1, keepdims=True), truth - shapes
    is_odd, moved = np.arange(len(shapes)) % 2 == 1, shapes.copy()
    is_habitual = _errors(shapes, truth) < _HABITUAL_ERROR
    for is_judged in (is_odd, ~is_odd):
        inputs, outputs = ((a / sizes)[is_habitual & ~is_judged] for a in (centred, misses))
        gram = (inputs.conj().T @ inputs).real + _RIDGE * np.eye(points.shape[1])
        blends = np.linalg.solve(gram, (inputs.conj().T @ outputs).real)
        moved[is_judged] += centred[is_judged] @ blends
    return moved


def landmark_table(photos: list[Photo], subject: Subject) -> Table:
    """A subject whose 68 points are picked from its mesh is adapted from the whole mesh."""
    matches = [(face_on(subject.find_faces(p.image), p.truth), p.truth) for p in photos]
    found = [(match[1], _all_points(*match), truth) for match, truth in matches if match]
    shapes, points, truth = map(np.array, zip(*found, strict=True))
    errors = _errors(_adapted(shapes, points, truth), truth)
    is_wide = _lip_gaps(truth) > _WIDE_GAP * eye_distance(truth)
    is_seen_open = _lip_gaps(shapes) > _SEEN_SHARE * _lip_gaps(truth)
    row = {
        "found %": 100 * len(shapes) / len(photos),
        "error": float(errors.mean()),
        "raw error": float(_errors(shapes, truth).mean()),
        "good %": 100 * int((errors < GOOD_ERROR).sum()) / len(photos),
        "wide mouths %": percent(is_seen_open[is_wide]),
    }
    return {"all": row}
