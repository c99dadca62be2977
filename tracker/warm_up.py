"""Compiling or loading every kernel ahead of the first frame."""

import numpy as np

from tracker.attributes.reporting import Reporter
from tracker.clock import Moment
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, Shape
from tracker.imaging.rotations import nearest_rotation
from tracker.landmarks.aam.appearance import AppearanceTerm
from tracker.landmarks.aam.constraints import ShapePriorTerm
from tracker.landmarks.aam.fitter import Term, fit, look
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.outline import OutlineTerm
from tracker.landmarks.aam.segmentation import Segmenter
from tracker.landmarks.aam.temporal import FittedFrame
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.sdm.face_crop import cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.landmarks.switches import Switches
from tracker.models.folder import Models, load_models
from tracker.options import Options
from tracker.tracks.aam_alone import AamTrack
from tracker.tracks.compressive.classifier import Measurable
from tracker.tracks.fusion import FusionTrack
from tracker.tracks.track import Step


def warm_up(models: Models | None = None) -> None:
    """Run each path once on the AAM's mean face, so that no caller's frame waits for numba."""
    aligner = Aligner(models or load_models())
    frame, shape = _mean_face(aligner.models)
    crop = cut_face(frame, Placement.of_shape(shape))
    found = aligner.refine(crop, estimate(aligner.models.first_stage, crop.pixels), None, None)
    nearest_rotation(found.rotation)  # only stills call this one from Python
    options = Options(mesh=True, expressions=True)
    for kind in (FusionTrack, AamTrack):
        track, step = (
            kind(shape, aligner, Switches(), 0.0),
            Step(frame, Moment(0, 1.0, False), options),
        )
        track.advance(track.take_up(step, found), True, step.moment)
        for shown in (frame, frame, np.zeros_like(frame)):
            if lead := track.follow(step._replace(frame=shown)):
                track.accept(step, lead)
            track.propose(step)
            track.report(Reporter(aligner.models, options, (len(frame), len(frame))))


def warm_up_last_steps() -> None:
    """The half that `warm_up` reaches last, for a second process to compile meanwhile."""
    view = load_models().views[FRONT]
    (frame, shape), (mesh, appearance) = _mean_face(load_models()), view.fine
    crop, place = Crop(frame[..., 1].copy(), 0j, 1 + 0j), Placement.of_shape(shape)
    motion_start(view.shape, shape, crop, crop, 0j)
    Measurable.of(crop).features(place.centre, shape)
    guess = look(view.shape, mesh, crop.pixels, shape)
    terms: list[Term] = [ShapePriorTerm(view.shape), AppearanceTerm(appearance, 1.0)]
    if segmentation := Segmenter().segment(frame, shape, fit_is_good=True):
        terms.append(OutlineTerm(segmentation.cost_map, place, 1.0))
    terms.append(FittedFrame(mesh, guess).term(view, np.ones(len(shape))))
    fit(view.shape, mesh, guess, terms, iterations=1)


def _mean_face(models: Models) -> tuple[Pixels, Shape]:
    mesh, appearance = models.views[FRONT].fine
    grey = np.zeros(mesh.vertices.shape[:2], np.float32)
    grey.flat[appearance.used] = 130 + 45 * appearance.mean[: len(appearance.used)]
    picture = np.where(grey[..., None] > 0, grey[..., None] * [0.75, 0.9, 1.15], [110, 90, 60])
    frame = np.pad(picture.clip(0, 255).astype(np.uint8), ((48, 48), (48, 48), (0, 0)), "edge")
    return frame, (mesh.landmarks + 48) @ np.array([1, 1j])
