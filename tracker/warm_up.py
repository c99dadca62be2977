"""Compiling or loading every kernel ahead of the first frame."""

import numpy as np

from tracker.clock import Moment
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels, Shape
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.sdm.face_crop import cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.models.folder import Models, load_models
from tracker.tracks.aam_alone import AamTrack
from tracker.tracks.compressive.classifier import Evidence
from tracker.tracks.fusion import FusionTrack
from tracker.tracks.parts import Parts
from tracker.tracks.surroundings import cut_surroundings
from tracker.tracks.track import Scene


def warm_up(models: Models | None = None) -> None:
    """Run each path once on the AAM's mean face, so that no caller's frame waits for numba."""
    aligner = Aligner(models or load_models())
    frame, shape = _mean_face(aligner.models)
    crop = cut_face(frame, Placement.of_shape(shape))
    fit = aligner.refine(crop, estimate(aligner.models.first_stage, crop.pixels), None, None)
    for kind in (FusionTrack, AamTrack):
        track = kind(0, shape, aligner, Parts(), 0.0)
        track.take_up(Scene(frame, Moment(0.0, 1.0, False), True, 0.5, ()), fit)
        for index, shown in enumerate((frame, frame, np.zeros_like(frame)), 1):
            track.step(Scene(shown, Moment(float(index), 1.0, False), True, 0.5, ()))
            track.report(*frame.shape[:2])


def warm_up_last_steps() -> None:
    """The steps that `warm_up` reaches last, for a second process to compile meanwhile."""
    models = load_models()
    frame, shape = _mean_face(models)
    place = Placement.of_shape(shape)
    surroundings = cut_surroundings(frame, place.centre, place.size)
    motion_start(models.views[FRONT].shape, shape, surroundings, surroundings, 0j)
    Evidence.of(surroundings).features(place.centre, shape)


def _mean_face(models: Models) -> tuple[Pixels, Shape]:
    mesh, appearance = models.views[FRONT].fine
    grey = np.zeros(mesh.vertices.shape[:2], np.float32)
    grey.flat[appearance.used] = 130 + 45 * appearance.mean[: len(appearance.used)]
    picture = np.where(grey[..., None] > 0, grey[..., None] * [0.75, 0.9, 1.15], [110, 90, 60])
    frame = np.pad(picture.clip(0, 255).astype(np.uint8), ((48, 48), (48, 48), (0, 0)), "edge")
    return frame, (mesh.landmarks + 48) @ np.array([1, 1j])
