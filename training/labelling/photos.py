"""The teacher's pass over plain photos: where the faces are, and the mesh of each."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from tracker.attributes.mesh import MESH_POINTS
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from training.augment.warping import Affine
from training.data import read_image
from training.labelling.teacher import DETECTOR_PX, Teacher
from training.shards import Records

FINDING = np.dtype(
    [
        ("photo", np.int32),
        ("centre", np.complex128),
        ("size", np.float64),
        ("chance", np.float64),
        ("logit", np.float64),
        ("disagreement", np.float64),
        ("mesh", np.float32, (MESH_POINTS, 3)),
    ]
)

_LONGEST_SIDE_PX = 1024
# Anything that the detector gives this chance is kept, so that it is never taught as background.
_LEAST_CHANCE = 0.2
_WORTH_READING = 0.3
_LARGEST_SCALE, _SCALE_RATIO = 1.2, 2.2
_TILE_STEP_PX = 150
# A face's width in the four views that confirm it, and whether each is mirrored.
_CONFIRMING_VIEWS = ((26, False), (36, True), (50, False), (70, True))
_MIDDLE = (DETECTOR_PX - 1) / 2 * (1 + 1j)


def read_photo(path: Path) -> Pixels:
    """In RGB, and no larger than training can use."""
    photo = read_image(path, cv2.IMREAD_COLOR_RGB)
    scale = _LONGEST_SIDE_PX / max(photo.shape)
    if scale >= 1:
        return photo
    return cast("Pixels", cv2.resize(photo, None, None, scale, scale, cv2.INTER_AREA))


def find_in_photos(teacher: Teacher, paths: Sequence[Path], are_crops: bool) -> Records:
    """A row of `FINDING` for each face, or thing that may be one. A crop is one face."""
    rows = []
    for index, path in enumerate(paths):
        photo = read_photo(path)
        for chance, place in [(1.0, _filling(photo))] if are_crops else _search(teacher, photo):
            mesh, logit, disagreement = np.zeros((MESH_POINTS, 3)), -math.inf, math.inf
            if chance >= _WORTH_READING:
                mesh, logit, disagreement = teacher.read(photo, place)
            rows.append((index, place.centre, place.size, chance, logit, disagreement, mesh))
    return np.array(rows, FINDING)


def _filling(crop: Pixels) -> Placement:
    height, width = crop.shape[:2]
    return Placement(complex(0.5 * width, 0.55 * height), complex(0.68 * min(width, height)))


def _search(teacher: Teacher, photo: Pixels) -> list[tuple[float, Placement]]:
    answers = [a for tile in _tiles(photo) for a in teacher.detect(photo, tile, _LEAST_CHANCE)]
    places: list[Placement] = []
    for _, place in sorted(answers, key=lambda answer: -answer[0]):
        if place.size > 4 and not any(place.coincides(other) for other in places):
            places.append(place)
    return [_confirm(teacher, photo, place) for place in places]


def _tiles(photo: Pixels) -> Iterator[Affine]:
    scale = _LARGEST_SCALE
    whole = DETECTOR_PX / max(photo.shape)
    while scale > 1.3 * whole:
        rows, columns = (_tile_centres(length, scale) for length in photo.shape[:2])
        yield from (Affine.carrying(complex(x, y), _MIDDLE, scale) for y in rows for x in columns)
        scale /= _SCALE_RATIO
    yield Affine.carrying(complex(*photo.shape[1::-1]) / 2, _MIDDLE, whole)


def _tile_centres(length: int, scale: float) -> list[float]:
    reach = max(length * scale - DETECTOR_PX, 0) / 2
    steps = np.linspace(-reach, reach, math.ceil(2 * reach / _TILE_STEP_PX) + 1)
    return list(length / 2 + steps / scale)


def _confirm(teacher: Teacher, photo: Pixels, place: Placement) -> tuple[float, Placement]:
    """A false alarm seldom survives being centred, rescaled and mirrored."""
    best = []
    for face_px, in_mirror in _CONFIRMING_VIEWS:
        scale = complex(face_px / place.size)
        view = Affine.carrying(place.centre, _MIDDLE, *((0j, -scale) if in_mirror else (scale, 0j)))
        answers = [a for a in teacher.detect(photo, view, 0.1) if a[1].coincides(place)]
        best.append(max(answers, key=lambda answer: answer[0], default=(0.01, place)))
    chances = [chance for chance, _ in best]
    centre, axis = np.average([seen for _, seen in best], 0, chances)
    return float(np.mean(chances)), Placement(centre, axis)
