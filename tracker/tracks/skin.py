"""Step 3 of the fusion: the constrained AAM, held near SDM's points, glues them to the skin."""

import math

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.placement import Placement
from tracker.imaging.points import (
    LOWER_EDGES,
    MOUTH,
    POINT_COUNT,
    UPPER_EDGES,
    Doubles,
    Pixels,
    Shape,
)
from tracker.landmarks.aam.appearance import AppearanceTerm, relative_error
from tracker.landmarks.aam.constraints import KnownPointsTerm
from tracker.landmarks.aam.fitter import Term, fit, look
from tracker.landmarks.aam.outline import OutlineTerm
from tracker.landmarks.aam.segmentation import Segmentation, Segmenter
from tracker.landmarks.aam.shape_model import similarity_between
from tracker.landmarks.aam.temporal import FittedFrame
from tracker.landmarks.aam.views import View
from tracker.landmarks.aam.warp import soften
from tracker.landmarks.alignment import Fit
from tracker.landmarks.sdm.face_crop import FACE_PX
from tracker.tracks.parts import Parts

# Weights beside the temporal term's, which is one.
_APPEARANCE_WEIGHT = 20_000.0
_OUTLINE_WEIGHT = 5.0
# SDM's pull on a point while the two agree. It ends any drift within about a second.
_HOLD = 40.0
# The share of SDM's small changes of shape that goes into the start; the rest is mostly noise.
_LEAST_SHARE = 0.1
# Where SDM sees a point move by more than this share of its expected error, it is believed.
# Lids and lips get less slack, since they move faster than patches can follow.
_SLACK = np.where(
    np.isin(np.arange(POINT_COUNT), np.r_[UPPER_EDGES, LOWER_EDGES, MOUTH]), 0.33, 0.8
)


class Skin:
    """What the AAM remembers of one face."""

    def __init__(self, views: tuple[View, ...], parts: Parts) -> None:
        self._views, self._parts = views, parts
        self._segmenter = Segmenter()
        self._segmentation: Segmentation | None = None
        self._last: tuple[FittedFrame, Shape] | None = None

    def let_go(self) -> None:
        """The next frame does not follow on from the last."""
        self._last = self._segmentation = None

    def refine(self, found: Fit, colour_frame: Pixels | None) -> Shape:
        """The glued shape, in frame pixels."""
        model, (mesh, appearance), _ = self._views[found.view]
        image = soften(found.crop.pixels)
        if self._last is None:
            guess = look(model, mesh, image, found.on_crop)
        else:
            last, last_measured = self._last
            error_px = math.exp(found.signs.log_expected_error) * FACE_PX
            start, holds = _start_and_holds(
                last.guess.shape, last_measured, found.on_crop, error_px
            )
            terms = [KnownPointsTerm(found.on_crop, holds), *self._image_terms(found, last)]
            # The start is within a fraction of a pixel, so one step is enough.
            guess = fit(model, mesh, look(model, mesh, image, start), terms, iterations=1)
        self._last = FittedFrame(mesh, guess), found.on_crop
        if colour_frame is not None and self._parts.segmentation:
            fit_is_good = relative_error(appearance, guess.warped) < 1
            self._segmentation = self._segmenter.segment(colour_frame, found.shape, fit_is_good)
        return found.crop.to_frame(guess.shape)

    def _image_terms(self, found: Fit, last: FittedFrame) -> list[Term]:
        view, terms = self._views[found.view], list[Term]()
        if self._parts.temporal_matching:
            terms.append(last.term(view, found.visibility))
        if self._parts.appearance:
            # The appearance model knows no occluders.
            weight = _APPEARANCE_WEIGHT * found.signs.visible_share**4
            terms.append(AppearanceTerm(view.fine.appearance, weight))
        if self._segmentation is not None:
            face = Placement.of_shape(found.on_crop)
            terms.append(OutlineTerm(self._segmentation.cost_map, face, _OUTLINE_WEIGHT))
        return terms


@short_kernel
def _start_and_holds(
    last: Shape, last_measured: Shape, measured: Shape, error_px: float
) -> tuple[Shape, Doubles]:
    """Where the fit starts, and how hard each point is held to SDM's.

    The start is SDM's shape less its jitter: the last fit, moved as SDM's points have moved,
    with SDM's own place for any point that it sees move clearly, as in a blink.
    """
    shift, axis = similarity_between(last_measured, measured)
    start, holds = np.empty_like(last), np.empty(len(last))
    for point in range(len(last)):
        carried = shift + axis * last[point]
        change = measured[point] - carried
        excess = ((change.real**2 + change.imag**2) / (_SLACK[point] * error_px) ** 2) ** 2
        start[point] = carried + change * ((_LEAST_SHARE + excess) / (1 + excess))
        holds[point] = _HOLD * (1 + excess)
    return start, holds
