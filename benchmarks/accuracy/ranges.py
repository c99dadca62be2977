"""The face sizes and rolls at which a face is found afresh, and to which it is followed."""

import numpy as np

from benchmarks.accuracy.stills import GOOD_ERROR
from benchmarks.datasets import Photo, face_on
from benchmarks.filming import MIDDLE, Camera, Staged
from benchmarks.tables import Table, percent
from tracker import Models, Tracker

_USUAL_PX = 100
_STEPS = 24


def _turned(degrees: float) -> complex:
    return complex(_USUAL_PX * np.exp(1j * np.radians(degrees)))


_AXES = {f"{size} px wide": complex(size) for size in (14, 18, 24, 32, 480)}
_AXES |= {f"roll {degrees}": _turned(degrees) for degrees in (30, 45, 60, 90, 179)}


def _is_right(photo: Photo, axes: list[complex], camera: Camera, models: Models) -> bool:
    tracker = Tracker(models=models)
    for axis in axes:
        staged = Staged.sized(photo, MIDDLE, axis)
        match = face_on(tracker.update(camera.shoot(staged.picture())).faces, staged.truth)
    return match is not None and photo.error(staged.on_photo(match[1])) < GOOD_ERROR


def range_table(photos: list[Photo], models: Models) -> Table:
    """The share of faces with good landmarks: on a first frame, and after going there gradually."""
    camera = Camera()
    table: Table = {}
    for name, axis in _AXES.items():
        gradual = [_USUAL_PX * (axis / _USUAL_PX) ** (step / _STEPS) for step in range(_STEPS + 1)]
        table[name] = {
            column: percent([_is_right(p, axes, camera, models) for p in photos])
            for column, axes in (("found %", [axis]), ("followed %", gradual))
        }
    return table
