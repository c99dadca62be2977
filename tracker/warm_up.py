"""Compiling or loading every kernel ahead of the first frame."""

import numpy as np

from tracker.attributes.reporting import Reporter
from tracker.clock import Moment
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, Shape
from tracker.imaging.surroundings import cut_surroundings
from tracker.landmarks.aam.motion_start import motion_start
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
    fit = aligner.refine(crop, estimate(aligner.models.first_stage, crop.pixels), None, None)
    options = Options(mesh=True, expressions=True)
    for kind in (FusionTrack, AamTrack):
        track, step = (
            kind(shape, aligner, Switches(), 0.0),
            Step(frame, Moment(0, 1.0, False), options),
        )
        track.advance(track.take_up(step, fit), True, step.moment)
        for shown in (frame, frame, np.zeros_like(frame)):
            if lead := track.follow(step._replace(frame=shown)):
                track.accept(step, lead)
            track.propose(step)
            track.report(Reporter(aligner.models, options, (len(frame), len(frame))))


def warm_up_last_steps() -> None:
    """The steps that `warm_up` reaches last, for a second process to compile meanwhile."""
    models = load_models()
    frame, shape = _mean_face(models)
    place = Placement.of_shape(shape)
    surroundings = cut_surroundings(frame, place.centre, place.size)
    motion_start(models.views[FRONT].shape, shape, surroundings, surroundings, 0j)
    Measurable.of(surroundings).features(place.centre, shape)


def _mean_face(models: Models) -> tuple[Pixels, Shape]:
    mesh, appearance = models.views[FRONT].fine
    grey = np.zeros(mesh.vertices.shape[:2], np.float32)
    grey.flat[appearance.used] = 130 + 45 * appearance.mean[: len(appearance.used)]
    picture = np.where(grey[..., None] > 0, grey[..., None] * [0.75, 0.9, 1.15], [110, 90, 60])
    frame = np.pad(picture.clip(0, 255).astype(np.uint8), ((48, 48), (48, 48), (0, 0)), "edge")
    return frame, (mesh.landmarks + 48) @ np.array([1, 1j])
