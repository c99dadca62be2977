"""Clips of winks and grimaces, with a model's labels and a tracker's face on every frame."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.datasets import face_on, files_in, read_video
from benchmarks.filming import FRAME_MS
from benchmarks.variants import MakeTracker
from tracker import Face
from tracker.imaging.points import POINT_COUNT, Doubles, Shape, as_shape
from training.data import DataError

# The labels are whole numbers: so many to a pixel, and to a coefficient of one.
_PER_PIXEL, _PER_COEFFICIENT = 16, 255


class Performance(NamedTuple):
    """One clip, less the frames on which the tracker had no landmarks on the face."""

    faces: list[Face]
    shapes: Shape
    labelled_shapes: Shape
    labelled_expressions: dict[str, Doubles]
    is_kept: list[bool]
    """For every frame of the whole clip."""


def _read_labels(path: Path) -> tuple[Shape, dict[str, Doubles]]:
    try:
        with np.load(path) as arrays:
            columns = arrays["expressions"].T / _PER_COEFFICIENT
            expressions = dict(zip(arrays["names"].tolist(), columns, strict=True))
            return as_shape(arrays["landmarks"] / _PER_PIXEL), expressions
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} must hold landmarks, expressions and names: {error}") from error


def track_performances(
    folder: Path, makers: Mapping[str, MakeTracker]
) -> dict[str, list[Performance]]:
    """The trackers run side by side, so that each clip is decoded once."""
    performances: dict[str, list[Performance]] = {name: [] for name in makers}
    for path in files_in(folder, "*.mp4"):
        truth, expressions = _read_labels(path.with_suffix(".npz"))
        trackers = [make() for make in makers.values()]
        by_frame = [
            [face_on(tracker.update(frame, n * FRAME_MS).faces, truth[n]) for tracker in trackers]
            for n, frame in enumerate(read_video(path))
        ]
        for name, matches in zip(makers, zip(*by_frame, strict=True), strict=True):
            is_kept = [match is not None for match in matches]
            faces = [match[0] for match in matches if match]
            shapes = np.reshape([match[1] for match in matches if match], (-1, POINT_COUNT))
            labelled = {key: values[is_kept] for key, values in expressions.items()}
            performances[name].append(Performance(faces, shapes, truth[is_kept], labelled, is_kept))
    return performances
