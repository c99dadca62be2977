"""Step 3 of the fusion: the constrained AAM, held near SDM's points, glues them to the skin."""

import math

import numpy as np

from tracker.aam.appearance import AppearanceTerm
from tracker.aam.constraints import KnownPointsTerm
from tracker.aam.fitter import Term, fit
from tracker.aam.outline import OutlineTerm
from tracker.aam.segmentation import Segmentation, Segmenter
from tracker.aam.shape_model import similarity_between
from tracker.aam.temporal import FittedFrame
from tracker.aam.views import View
from tracker.alignment import Fit
from tracker.kernel import kernel
from tracker.placement import Placement
from tracker.points import Doubles, Pixels, Shape
from tracker.tracks.parts import Parts

_ITERATIONS = 1
_TEMPORAL_WEIGHT = 1.0
_APPEARANCE_WEIGHT = 100.0
_OUTLINE_WEIGHT = 0.5
# SDM's pull on a point while it agrees with the last frame. It ends any drift in about a second.
_HOLD = 6.0
# Where SDM sees a part move by this share of its expected error, as in a blink, the pull doubles.
_SLACK = 0.5


class Skin:
    """What the AAM remembers of one face."""

    def __init__(self, views: tuple[View, ...], parts: Parts) -> None:
        self._views, self._parts = views, parts
        self._segmenter = Segmenter()
        self._segmentation: Segmentation | None = None
        self._last: FittedFrame | None = None

    def let_go(self) -> None:
        """The next frame does not follow on from the last."""
        self._last = self._segmentation = None

    def refine(self, found: Fit, colour_frame: Pixels | None) -> Shape:
        """The glued shape, in frame pixels."""
        model, (mesh, appearance), _ = self._views[found.view]
        guess, parts = found.guess, self._parts
        assert guess is not None
        if colour_frame is not None and parts.segmentation:
            self._segmentation = self._segmenter.segment(
                colour_frame, found.shape, found.signs.appearance_error < 1
            )
        if self._last is not None:
            slack = _SLACK * math.exp(found.signs.log_expected_error) * found.placement.size
            terms: list[Term] = [
                KnownPointsTerm(found.on_crop, _holds(self._last.guess.shape, found.shape, slack))
            ]
            if parts.temporal_matching:
                terms.append(
                    self._last.term(self._views[found.view], _TEMPORAL_WEIGHT * found.visibility)
                )
            if parts.appearance:
                terms.append(
                    AppearanceTerm(appearance, _APPEARANCE_WEIGHT * found.signs.visible_share**4)
                )
            if self._segmentation is not None:
                face = Placement.of_shape(found.on_crop)
                terms.append(OutlineTerm(self._segmentation.cost_map, face, _OUTLINE_WEIGHT))
            guess = fit(model, mesh, found.crop.pixels, guess, terms, _ITERATIONS)
        self._last = FittedFrame(found.crop.pixels, mesh, guess)
        return found.crop.to_frame(guess.shape)


@kernel
def _holds(last: Shape, measured: Shape, slack: float) -> Doubles:
    """How hard each point is held to SDM's: hardest where the face has changed its shape."""
    shift, axis = similarity_between(last, measured)
    holds = np.empty(len(last))
    for point in range(len(last)):
        change = abs(measured[point] - shift - axis * last[point]) / slack
        holds[point] = _HOLD * (1 + change**4)
    return holds
