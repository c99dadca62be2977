"""Compiling or loading every kernel ahead of the first frame, by running it on the AAM's mean face.

No part needs another's results, and they take about as long, so processes can share them out.
"""

from typing import NamedTuple

import numpy as np

from tracker.attributes.baseline import Baseline
from tracker.attributes.reporting import Reporter, completed
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Pixels, Shape
from tracker.imaging.rotations import nearest_rotation
from tracker.landmarks.aam.appearance import AppearanceTerm, relative_error
from tracker.landmarks.aam.constraints import KnownPointsTerm, ShapePriorTerm
from tracker.landmarks.aam.fitter import Term, fit, look
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.outline import OutlineTerm
from tracker.landmarks.aam.segmentation import Segmenter
from tracker.landmarks.aam.temporal import FittedFrame
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.aam_refiner import AamRefiner
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.confidence import Features
from tracker.landmarks.sdm.face_crop import cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.landmarks.smoothing import steady
from tracker.landmarks.switches import Switches
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.tracks.compressive.classifier import Measurable

_ALL_SEEN = np.ones(POINT_COUNT)


class _MeanFace(NamedTuple):
    models: Models
    frame: Pixels
    crop: Crop
    shape: Shape

    @classmethod
    def of(cls, models: Models) -> _MeanFace:
        mesh, appearance = models.views[FRONT].fine
        grey = np.zeros((*mesh.vertices.shape[:2], 1), np.float32)
        grey.flat[appearance.used] = 130 + 45 * appearance.mean[: len(appearance.used)]
        picture = np.where(grey > 0, grey * [0.75, 0.9, 1.15], [110, 90, 60]).clip(0, 255)
        frame = np.pad(picture.astype(np.uint8), ((48, 48), (48, 48), (0, 0)), "edge")
        crop = Crop(frame[..., 1].copy(), 0j, 1 + 0j)
        return cls(models, frame, crop, (mesh.landmarks + 48) @ np.array([1, 1j]))


def _glue(face: _MeanFace) -> None:
    models, _, crop, shape = face
    view, features = models.views[FRONT], Features(0, 0, 0, 1, 1, 0)
    unread = np.eye(3), np.empty(0, np.float32)
    found = Fit(crop, shape, shape, Placement(0j, 1), _ALL_SEEN, *unread, features, 1, FRONT, True)
    refiner = AamRefiner(models.views, Switches())
    for _ in range(2):
        refiner.refine(found, shape)
    mesh, appearance = view.fine
    guess = look(view.shape, mesh, crop.pixels, shape)
    relative_error(appearance, guess.warped)
    terms: list[Term] = [
        KnownPointsTerm(shape, _ALL_SEEN),
        ShapePriorTerm(view.shape),
        AppearanceTerm(appearance, 1.0),
        FittedFrame(mesh, guess).term(view, _ALL_SEEN),
    ]
    fit(view.shape, mesh, guess, terms, iterations=1)


def _align(face: _MeanFace) -> None:
    aligner, template = Aligner(face.models, asks_aam=False), None
    crop = cut_face(face.frame, Placement.of_shape(face.shape))
    for _ in range(2):
        first = estimate(face.models.first_stage, crop.pixels)
        template = aligner.refine(crop, first, template, None).template
    nearest_rotation(first.rotation)


def _search_around(face: _MeanFace) -> None:
    models, frame, crop, shape = face
    model, (mesh, _), _ = models.views[FRONT]
    place = Placement.of_shape(shape)
    motion_start(model, shape, crop, crop, 0j)
    Measurable.of(crop).features(place.centre, shape)
    if segmentation := Segmenter().segment(frame, shape, fit_is_good=True):
        outline = OutlineTerm(segmentation.cost_map, place, 1.0)
        fit(model, mesh, look(model, mesh, crop.pixels, shape), [outline], iterations=1)


def _report(face: _MeanFace) -> None:
    models, frame, crop, shape = face
    options = Options(mesh=True, expressions=True)
    reading = Aligner(models).read_crop(crop, shape, _ALL_SEEN, np.eye(3))
    reading = steady(reading, completed(models, options, reading), 1.0, 1.0, 1.0, 1.0)
    Reporter(models, options, (len(frame), len(frame))).tracked_face(1, 1.0, reading, Baseline())


# Every second one shares subroutines, which are compiled once in each process.
_PARTS = (_glue, _align, _search_around, _report)
MOST_SHARES = len(_PARTS)


def warm_up(models: Models | None = None) -> None:
    """Get every kernel ready, so that no caller's frame waits for numba."""
    warm_up_share(0, 1, models)


def warm_up_share(share: int, shares: int, models: Models | None = None) -> None:
    """What one of so many processes does of `warm_up`."""
    face = _MeanFace.of(models or load_models())
    for part in _PARTS[share::shares]:
        part(face)
