"""Head pose against exact turns and mirror images of a picture."""

from dataclasses import astuple

import numpy as np

from benchmarks.datasets import Photo, face_on
from benchmarks.filming import MIDDLE, Staged
from benchmarks.tables import Table
from tracker import Models, find_faces
from tracker.imaging.points import Doubles, Pixels, Shape, mirrored

_TURNS = (-30, -15, 15, 30)


def _angles(image: Pixels, truth: Shape, models: Models) -> Doubles:
    match = face_on(find_faces(image, models=models), truth)
    return np.array(astuple(match[0].pose) if match and match[0].pose else [np.nan] * 3)


def symmetry_table(photos: list[Photo], models: Models) -> Table:
    """Mean departures, in degrees, from what turning or mirroring a picture must do to a pose."""
    turned, reflected = [], []
    for photo in photos:
        staged = Staged.at(photo, MIDDLE)
        picture = staged.picture()
        upright = _angles(picture, staged.truth, models)
        flipped_truth = picture.shape[1] - 1 + mirrored(staged.truth)
        reflected.append(_angles(picture[:, ::-1], flipped_truth, models) * (-1, 1, -1) - upright)
        for degrees in _TURNS:
            staged = Staged.at(photo, MIDDLE, np.exp(1j * np.radians(degrees)))
            turned.append(
                _angles(staged.picture(), staged.truth, models) - (0, 0, degrees) - upright
            )
    return {
        name: dict(zip(("yaw", "pitch", "roll"), np.nanmean(np.abs(misses), 0), strict=True))
        for name, misses in (("turned", turned), ("mirrored", reflected))
    }
