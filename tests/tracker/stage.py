"""Frames with portraits at known places, and ways to look at what a tracker says of them."""

import numpy as np

from benchmarks.datasets import face_on
from benchmarks.filming import HEIGHT, MIDDLE, WIDTH, Staged
from tracker.imaging.points import as_shape

WALL = np.full((HEIGHT, WIDTH, 3), 110, np.uint8)


def head(photo, offset=0j, size=100):
    return Staged.sized(photo, MIDDLE + offset, size)


def picture_of(*heads):
    frame = WALL
    for staged in heads:
        frame = staged.head_onto(frame)
    return frame


def id_on(result, staged):
    match = face_on(result.faces, staged.truth)
    return match and match[0].id


def miss_px(face, truth):
    return np.abs(as_shape(face.landmarks) - truth).mean()


def states(result):
    return [(face.id, face.state) for face in result.faces]
