"""Faces in a single picture."""

import math
from itertools import islice

import numpy as np

from tracker.attributes.reporting import tracked_face
from tracker.checkpoints import checkpoint
from tracker.checks import checked_frame
from tracker.detection.pyramid import pyramid
from tracker.detection.search import Sighting, sightings
from tracker.errors import OptionError
from tracker.imaging.points import Pixels, Shape, mirrored
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.confidence import RIGHT_ERROR
from tracker.landmarks.sdm.cascade import descend
from tracker.landmarks.sdm.face_crop import CROP_PX, cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.results import Face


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
    return [_face(number, sighting, models, image) for number, sighting in enumerate(ranked, 1)]


def _face(number: int, sighting: Sighting, models: Models, image: Pixels) -> Face:
    checkpoint()
    (detection, fit, logit), (height, width) = sighting, image.shape[:2]
    if fit is None:
        return Face(number, "detected", 1 / (1 + math.exp(-logit)), detection.box)
    shape, head = _with_its_reflection(fit, models, image), models.head
    return tracked_face(number, fit.confidence, shape, fit.visibility, head, width, height)


def _with_its_reflection(fit: Fit, models: Models, image: Pixels) -> Shape:
    """A still has no other frames to average out a fit's errors, but its mirror image will do."""
    crop = cut_face(image, fit.placement)
    flipped = crop.pixels[:, ::-1].copy()
    first = estimate(models.first_stage, flipped)
    reflection, _ = descend(models.cascade, flipped, first.shape, first.visibility)
    shape = crop.to_frame(CROP_PX - 1 + mirrored(reflection))
    agrees = np.abs(shape - fit.shape).mean() < RIGHT_ERROR * fit.placement.size
    return (fit.shape + shape) / 2 if agrees else fit.shape
