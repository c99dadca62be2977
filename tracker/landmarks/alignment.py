"""Putting 68 points on the face near a placement, and judging the result."""

import math
from typing import NamedTuple

import numpy as np

from tracker.attributes.head import yaw_of
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Doubles, Floats, Pixels, Shape
from tracker.imaging.rotations import rolled
from tracker.landmarks.aam.appearance import relative_error
from tracker.landmarks.aam.fitter import look
from tracker.landmarks.aam.views import choose_view
from tracker.landmarks.aam.warp import soften
from tracker.landmarks.confidence import Features
from tracker.landmarks.reading import Reading
from tracker.landmarks.regions import look_closer, unseen_details
from tracker.landmarks.sdm.cascade import descend
from tracker.landmarks.sdm.face_crop import CROP_CENTRE, FACE_PX, cut_face
from tracker.landmarks.sdm.features import similarity
from tracker.landmarks.sdm.first_stage import Estimate, estimate
from tracker.models.folder import Models

_MOST_CROPS = 3
# Within this shift and this change of axis, the face is placed as the cascade was trained.
_SETTLED_SHIFT, _SETTLED_AXIS = 0.06, 0.11
# Under this logit there is no face, and the later stages would be wasted.
_HOPELESS_LOGIT = -3.0
_CLEAR_SHARE, _CLEAR_LOGIT = 0.85, 6.5


class Fit(NamedTuple):
    crop: Crop
    on_crop: Shape
    shape: Shape
    """In frame pixels."""
    placement: Placement
    visibility: Doubles
    rotation: Doubles
    """Of the head, as the crop shows it."""
    template: Floats
    features: Features
    confidence: float
    view: int
    is_clear: bool
    """Whether the whole face is in plain view."""


class Aligner(NamedTuple):
    models: Models
    asks_aam: bool = True

    def align(
        self,
        frame: Pixels,
        start: Placement,
        template: Floats | None = None,
        view: int | None = None,
        least_logit: float = _HOPELESS_LOGIT,
    ) -> Fit | None:
        """None if nothing there is like a face. `template` and `view` are the last frame's."""
        for _ in range(_MOST_CROPS):
            crop = cut_face(frame, start)
            first = estimate(self.models.first_stage, crop.pixels)
            if first.face_logit < max(least_logit, _HOPELESS_LOGIT):
                return None
            centre, axis = Placement.of_shape(first.shape)
            shift, change = abs(centre - CROP_CENTRE) / FACE_PX, abs(axis / FACE_PX - 1)
            if shift < _SETTLED_SHIFT and change < _SETTLED_AXIS:
                break
            start = Placement(crop.to_frame(centre), crop.step * axis)
        return self.refine(crop, first, template, view)

    def refine(self, crop: Crop, first: Estimate, previous: Floats | None, view: int | None) -> Fit:
        models = self.models
        on_crop, template = descend(models.cascade, crop.pixels, first.shape, first.visibility)
        view = choose_view(yaw_of(models.head, on_crop), view)
        visible_share = float(first.visibility.sum()) / POINT_COUNT
        is_clear = visible_share > _CLEAR_SHARE and first.face_logit > _CLEAR_LOGIT
        appearance_error = math.nan
        if self.asks_aam and not is_clear:  # a second opinion changes nothing about a clear face
            model, (mesh, appearance), _ = models.views[view]
            warped = look(model, mesh, soften(crop.pixels), on_crop).warped
            appearance_error = relative_error(appearance, warped)
        features = Features(
            first.face_logit,
            first.log_error,
            math.log(np.abs(on_crop - first.shape).sum() / POINT_COUNT + 0.1),
            visible_share,
            math.nan if previous is None else similarity(previous, template),
            appearance_error,
        )
        shape, confidence = crop.to_frame(on_crop), models.confidence.of(features)
        placement = Placement.of_shape(shape)
        return Fit(
            crop,
            on_crop,
            shape,
            placement,
            first.visibility,
            first.rotation,
            template,
            features,
            confidence,
            view,
            is_clear,
        )

    def read(self, fit: Fit, eyes_and_mouth: bool = True) -> Reading:
        return self.read_crop(fit.crop, fit.on_crop, fit.visibility, fit.rotation, eyes_and_mouth)

    def read_crop(
        self,
        crop: Crop,
        shape: Shape,
        visibility: Doubles,
        rotation: Doubles,
        eyes_and_mouth: bool = True,
    ) -> Reading:
        """What was found on a crop, with what the eye and mouth networks make of it."""
        if eyes_and_mouth:
            details = look_closer(
                self.models.eyes, self.models.mouth, crop.pixels, shape, visibility
            )
        else:
            details = unseen_details(shape, visibility)
        points, rotation = crop.to_frame(details.points), rolled(rotation, crop.step)
        shape, pupils = points[:POINT_COUNT], points[POINT_COUNT:]
        return Reading(shape, details.visibility, rotation, pupils, details.expression)
