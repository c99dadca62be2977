"""Faces in a single picture."""

import math
from itertools import islice
from typing import cast

import cv2
import numpy as np

from tracker.attributes.baseline import Baseline
from tracker.attributes.reporting import Reporter, completed
from tracker.checkpoints import checkpoint
from tracker.checks import checked_frame
from tracker.detection.pyramid import whole_search
from tracker.detection.search import Candidate, candidates
from tracker.errors import OptionError
from tracker.imaging.placement import TakenPlaces
from tracker.imaging.points import MIRRORED, Pixels, mirrored
from tracker.imaging.rotations import MIRROR, nearest_rotation, rolled
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.confidence import RIGHT_ERROR
from tracker.landmarks.reading import Reading
from tracker.landmarks.sdm.cascade import descend
from tracker.landmarks.sdm.face_crop import CROP_PX, FACE_PX, cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.results import Face

_DEFAULTS = Options()
# A search with a finer step than this reads every pixel of the picture.
_EVERY_PIXEL_STEP = 3


def find_faces(
    image: Pixels,
    *,
    min_face_px: int = _DEFAULTS.min_face_px,
    max_faces: int | None = None,
    mesh: bool = False,
    expressions: bool = False,
    field_of_view: float = _DEFAULTS.field_of_view,
    models: Models | None = None,
) -> list[Face]:
    """Every face in a uint8 BGR or grey image, largest first, numbered from 1.

    A face whose landmarks cannot be trusted has the state `detected`, and only a box.
    """
    options = Options(
        min_face_px=min_face_px, mesh=mesh, expressions=expressions, field_of_view=field_of_view
    )
    if max_faces is not None and not (isinstance(max_faces, int) and max_faces >= 1):
        raise OptionError(f"max_faces must be a whole number from 1, or None; got {max_faces!r}")
    image, models = checked_frame(image), models or load_models()
    height, width = image.shape[:2]
    aligner, levels = Aligner(models), whole_search(width, height, min_face_px)
    if image.ndim == 3 and levels[-1][0].step < _EVERY_PIXEL_STEP:
        # Each level then has a third as much to read.
        image = cast("Pixels", cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    found = islice(candidates(aligner, image, levels, TakenPlaces()), max_faces)
    ranked = sorted(found, key=lambda candidate: -candidate.placement.size)
    reporter = Reporter(models, options, (width, height))
    return [_face(number, candidate, reporter, image) for number, candidate in enumerate(ranked, 1)]


def _face(number: int, candidate: Candidate, reporter: Reporter, image: Pixels) -> Face:
    checkpoint()
    detection, fit, logit = candidate
    if fit is None:
        return Face(number, "detected", 1 / (1 + math.exp(-logit)), detection.box)
    reading = _with_its_reflection(fit, Aligner(reporter.models), image)
    reading = completed(reporter.models, reporter.options, reading)
    return reporter.tracked_face(number, fit.confidence, reading, Baseline())


def _with_its_reflection(fit: Fit, aligner: Aligner, image: Pixels) -> Reading:
    """A still has no other frames to average out a fit's errors, but its mirror image will do."""
    crop = cut_face(image, fit.placement)
    flipped = crop.pixels[:, ::-1].copy()
    first = estimate(aligner.models.first_stage, flipped)
    reflection, _ = descend(aligner.models.cascade, flipped, first.shape, first.visibility)
    shape, own = CROP_PX - 1 + mirrored(reflection), crop.from_frame(fit.shape)
    if np.abs(shape - own).mean() > RIGHT_ERROR * FACE_PX:
        return aligner.read(fit)
    rotations = rolled(fit.rotation, fit.crop.step / crop.step) + first.rotation * MIRROR
    visibility = (fit.visibility + first.visibility[MIRRORED]) / 2
    return aligner.read_crop(crop, (shape + own) / 2, visibility, nearest_rotation(rotations / 2))
