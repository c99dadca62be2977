"""Single pictures: where the pupils are, and where they look."""

import math
from pathlib import Path

import numpy as np

from benchmarks.accuracy.subjects import Subject
from benchmarks.datasets import files_in, read_colour, read_rows
from benchmarks.tables import Table, percent
from tracker import Models, find_faces
from tracker.imaging.points import as_shape
from training.data import images_in

_PUPILS = [468, 473]
_CLOSE_ERROR = 5.0


def _pupil_error(path: Path, subject: Subject) -> float:
    """Of the worse eye, in percent of the distance between the pupils."""
    truth = as_shape(read_rows(path.with_suffix(".txt"), 2))
    faces = subject.find_faces(read_colour(path), mesh=True)
    pupils = [as_shape(face.mesh[_PUPILS, :2]) for face in faces if face.mesh is not None]
    miss = min((np.abs(pair - truth).max() for pair in pupils), default=math.inf)
    return float(100 * miss / abs(truth[1] - truth[0]))


def iris_table(folder: Path, subject: Subject) -> Table:
    errors = np.array([_pupil_error(path, subject) for path in images_in([folder])])
    row = {"median error": float(np.median(errors)), "within 5 %": percent(errors <= _CLOSE_ERROR)}
    return {"all": row}


def gaze_table(folder: Path, models: Models) -> Table:
    """People who sit for a frontal portrait look into the lens, which is a gaze of zero."""
    paths = files_in(folder, "*front.jpg")
    faces = [find_faces(read_colour(path), expressions=True, models=models) for path in paths]
    gazes = [found[0].gaze for found in faces if found]
    angles = np.reshape([(gaze.yaw, gaze.pitch) for gaze in gazes if gaze], (-1, 2))
    off_the_lens = np.degrees(np.arccos(np.cos(np.radians(angles)).prod(1)))
    row = {
        "given %": 100 * len(angles) / len(paths),
        "degrees": float(off_the_lens.mean()),
        "mean yaw": float(angles[:, 0].mean()),
        "mean pitch": float(angles[:, 1].mean()),
    }
    return {"all": row}
