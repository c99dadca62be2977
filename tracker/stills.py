"""Faces in a single picture."""

import math
from itertools import islice

from tracker.alignment import Aligner
from tracker.checks import checked_frame
from tracker.detector.scan import pyramid
from tracker.errors import OptionError
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.points import Pixels
from tracker.reporting import tracked_face
from tracker.results import Face
from tracker.search import sightings


def find_faces(
    image: Pixels,
    *,
    min_face_px: int = 20,
    max_faces: int | None = None,
    models: Models | None = None,
) -> list[Face]:
    """Every face in a uint8 BGR or grey image, largest first, numbered from 1.

    A face whose landmarks cannot be trusted has the state `detected`, and only a box.
    """
    Options(min_face_px=min_face_px)
    if max_faces is not None and not (isinstance(max_faces, int) and max_faces >= 1):
        raise OptionError(f"max_faces must be a whole number from 1, or None; got {max_faces!r}")
    image, models = checked_frame(image), models or load_models()
    height, width = image.shape[:2]
    found = sightings(Aligner(models), image, pyramid(width, height, min_face_px), ())
    ranked = sorted(islice(found, max_faces), key=lambda sighting: -sighting.placement.size)
    return [
        Face(number, "detected", 1 / (1 + math.exp(-logit)), detection.box)
        if fit is None
        else tracked_face(
            number, fit.confidence, fit.shape, fit.visibility, models.head, width, height
        )
        for number, (detection, fit, logit) in enumerate(ranked, 1)
    ]
