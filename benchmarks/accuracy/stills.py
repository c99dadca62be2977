"""Single pictures: how well faces are found, and how exactly their points are placed."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.boxes import areas, box_array, overlap
from benchmarks.datasets import Photo, face_on
from benchmarks.tables import Table
from tracker import Models, find_faces
from training.data import images_in, read_boxes, read_image

GOOD_ERROR = 8.0
_COUNTED_FACE_PX = 24
_FOUND_OVERLAP, _FALSE_OVERLAP = 0.3, 0.15


def landmark_table(photos: list[Photo], models: Models) -> Table:
    found = [(p, face_on(find_faces(p.image, models=models), p.truth)) for p in photos]
    errors = np.array([photo.error(match[1]) for photo, match in found if match])
    good_share = float((errors < GOOD_ERROR).sum()) / len(photos)
    return {"all": {"error": float(errors.mean()), "good %": 100 * good_share}}


def detection_table(folder: Path, models: Models) -> Table:
    paths, is_found, false = images_in([folder]), list[bool](), 0
    for path in paths:
        truth = read_boxes(path.with_suffix(".txt"))
        faces = find_faces(read_image(path, cv2.IMREAD_COLOR), models=models)
        shares = overlap(np.reshape([box_array(face.box) for face in faces], (-1, 1, 4)), truth)
        is_found += (shares.max(0, initial=0) > _FOUND_OVERLAP)[
            areas(truth) >= _COUNTED_FACE_PX**2
        ].tolist()
        false += int((shares.max(1, initial=0) < _FALSE_OVERLAP).sum())
    return {
        "all": {"found %": 100 * float(np.mean(is_found)), "false a picture": false / len(paths)}
    }
