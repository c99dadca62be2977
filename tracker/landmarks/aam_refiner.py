"""The constrained AAM, held near SDM's points, glues them to the skin."""

import math

import numpy as np

from tracker.imaging.kernel import kernel, short_kernel
from tracker.imaging.points import (
    LOWER_EDGES,
    MOUTH,
    POINT_COUNT,
    UPPER_EDGES,
    Doubles,
    Floats,
    Pixels,
    Shape,
)
from tracker.landmarks.aam.appearance import AppearanceModel, add_appearance
from tracker.landmarks.aam.constraints import add_springs
from tracker.landmarks.aam.fitter import Guess, look, solve
from tracker.landmarks.aam.shape_model import ShapeModel, displace, similarity_between
from tracker.landmarks.aam.temporal import FittedFrame, add_patches, patch_centres
from tracker.landmarks.aam.views import View
from tracker.landmarks.aam.warp import Mesh, blur, soften, warp
from tracker.landmarks.alignment import Fit
from tracker.landmarks.sdm.face_crop import FACE_PX
from tracker.landmarks.switches import Switches

# A weight beside the temporal term's, which is one.
_APPEARANCE_WEIGHT = 20_000.0
# SDM's pull on a point while the two agree. It ends any drift within about a second.
_HOLD = 40.0
# The share of SDM's small changes of shape that goes into the start; the rest is mostly noise.
_LEAST_SHARE = 0.1
# Where SDM sees a point move by more than this share of its expected error, it is believed.
# Lids and lips get less slack, since they move faster than patches can follow.
_SLACK = np.where(
    np.isin(np.arange(POINT_COUNT), np.r_[UPPER_EDGES, LOWER_EDGES, MOUTH]), 0.33, 0.8
)


class AamRefiner:
    """What the AAM remembers of one face."""

    def __init__(self, views: tuple[View, ...], switches: Switches) -> None:
        self._views, self._switches = views, switches
        self._last: tuple[FittedFrame, Shape] | None = None

    def let_go(self) -> None:
        """The next frame does not follow on from the last."""
        self._last = None

    def refine(self, found: Fit, shape: Shape) -> Shape:
        """`shape`, which the earlier stages measured on the fit's crop, glued to the skin."""
        view, crop, switches = self._views[found.view], found.crop, self._switches
        (mesh, appearance), measured = view.fine, crop.from_frame(shape)
        if self._last is None:
            guess = look(view.shape, mesh, soften(crop.pixels), measured)
        else:
            last, last_measured = self._last
            error_px = math.exp(found.features.log_expected_error) * FACE_PX
            start, holds = _start_and_holds(last.guess.shape, last_measured, measured, error_px)
            seen = found.visibility if switches.temporal_matching else np.zeros(POINT_COUNT)
            # The appearance model knows no occluders.
            weight = switches.appearance * _APPEARANCE_WEIGHT * found.features.visible_share**4
            terms = measured, holds, last.warped_by(view), seen, appearance, weight
            guess = Guess(*_glue(view.shape, mesh, crop.pixels, start, *terms))
        self._last = FittedFrame(mesh, guess), measured
        return crop.to_frame(guess.shape)


@kernel
def _glue(
    model: ShapeModel,
    mesh: Mesh,
    crop: Pixels,
    start: Shape,
    measured: Shape,
    holds: Doubles,
    previous: Floats,
    visibility: Doubles,
    appearance: AppearanceModel,
    appearance_weight: float,
) -> tuple[Shape, complex, Pixels, Floats]:
    """One step of `fit`, which is enough from a start within a fraction of a pixel. Every tracked
    face takes it on every frame, so it is one kernel: each return to Python holds up the others."""
    (mean, bases, _, _), (vertices, shares, outside, landmarks) = model, mesh
    image, axis, unknowns = blur(crop), similarity_between(mean, start)[1], bases.shape[1]
    warped = warp(vertices, shares, outside, image, start, axis)
    gradient, hessian = np.zeros(unknowns), np.zeros((unknowns, unknowns))
    slopes, curvatures = np.zeros(len(start), np.complex128), np.zeros((len(start), 3))
    add_springs(slopes, curvatures, start, axis, measured, holds)
    centres = patch_centres(previous, outside, landmarks)
    add_patches(slopes, curvatures, vertices, shares, previous, warped, centres, visibility)
    add_appearance(gradient, hessian, warped, appearance, appearance_weight)
    shape = displace(start, axis, bases, solve(bases, gradient, hessian, slopes, curvatures))
    axis = similarity_between(mean, shape)[1]
    return shape, axis, image, warp(vertices, shares, outside, image, shape, axis)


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
