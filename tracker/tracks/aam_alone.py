"""The first paper's tracker by itself. SDM only supplies component points at each start."""

import numpy as np

from tracker.attributes.head import yaw_of
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import COMPONENTS, POINT_COUNT, Shape
from tracker.landmarks.aam.appearance import AppearanceTerm, relative_error
from tracker.landmarks.aam.constraints import KnownPointsTerm, ShapePriorTerm
from tracker.landmarks.aam.fitter import Guess, Term, fit, look
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.outline import OutlineTerm
from tracker.landmarks.aam.segmentation import Segmenter
from tracker.landmarks.aam.shape_model import project, similarity_between
from tracker.landmarks.aam.temporal import FittedFrame
from tracker.landmarks.aam.views import FRONT, View, choose_view
from tracker.landmarks.aam.warp import soften
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.sdm.face_crop import cut_face
from tracker.landmarks.sdm.first_stage import estimate
from tracker.landmarks.switches import Switches
from tracker.tracks.life_cycle import Evidence, State
from tracker.tracks.track import Lead, Step, Track

ITERATIONS = 4
APPEARANCE_WEIGHT = 3000.0
TEMPORAL_WEIGHT = 0.02
OUTLINE_WEIGHT = 8.0
_COMPONENT_WEIGHTS = np.where(np.isin(np.arange(POINT_COUNT), COMPONENTS), 20.0, 0.0)
# What a new view cannot express of the old one's shape fades by this much a frame.
_FADE = 0.8
# Confidence falls from 0.88 to 0.12 as the error goes from 10% under its threshold to 10% over.
_CONFIDENCE_SLOPE = 20.0


class AamTrack(Track):
    def __init__(self, shape: Shape, aligner: Aligner, switches: Switches, now_ms: float) -> None:
        super().__init__(shape, aligner, switches, now_ms)
        self._view_index = FRONT
        self._segmenter = Segmenter()
        self._last: FittedFrame | None = None
        self._found: tuple[Crop, Guess, float] | None = None

    @property
    def _view(self) -> View:
        return self._aligner.models.views[self._view_index]

    def follow(self, step: Step) -> Lead | None:
        if self.state is not State.TRACKED:
            return None
        yaw = yaw_of(self._aligner.models.head, self.shape)
        self._view_index = choose_view(yaw, self._view_index)
        start = self._start(step)
        modelled = project(self._view.shape, start)
        start = modelled + _FADE * (start - modelled)
        crop = cut_face(step.frame, Placement.of_shape(start))
        return self._lead(step, crop, self._fit(step, crop, crop.from_frame(start)))

    def accept(self, step: Step, lead: Lead) -> Evidence:
        assert self._found is not None
        crop, guess, excess = self._found
        self._last = FittedFrame(self._view.fine.mesh, guess)
        # The paper has no notion of visibility or pose; the first stage's steer nothing.
        first = estimate(self._aligner.models.first_stage, crop.pixels)
        reading = self._aligner.read_crop(crop, guess.shape, first.visibility, first.rotation)
        reading = reading._replace(shape=crop.to_frame(guess.shape))
        self._plain_shape = reading.shape
        return self._trust(step, reading, float(1 / (1 + np.exp(_CONFIDENCE_SLOPE * excess))))

    def take_up(self, step: Step, fit: Fit) -> Evidence:
        """Section 3.2: from the mean shape, with eyes, brows, nose and mouth constrained."""
        self._view_index, self._last, mean = (
            fit.view,
            None,
            self._aligner.models.views[fit.view].shape.mean,
        )
        shift, axis = similarity_between(mean[COMPONENTS], fit.on_crop[COMPONENTS])
        components: list[Term] = [KnownPointsTerm(fit.on_crop, _COMPONENT_WEIGHTS)]
        lead = self._lead(
            step, fit.crop, self._fit_pyramid(fit.crop, shift + axis * mean, components)
        )
        if lead is None:
            self.coast(step, head_of(fit.shape))
            return Evidence.FACE
        evidence = self.accept(step, lead)
        self._surroundings = self._look(step)
        return evidence

    def _start(self, step: Step) -> Shape:
        before = self._surroundings
        now = self._surroundings = self._look(step)
        assert before is not None
        return motion_start(self._view.shape, self.shape, before, now, self._expected_move())

    def _fit(self, step: Step, crop: Crop, start: Shape) -> Guess:
        """Eq. 8: E = E_a + w_t E_t + w_c E_c."""
        terms = self._temporal_terms(crop) + self._outline_terms(step, crop, start)
        return self._fit_level(crop, start, terms, coarse=False)

    def _temporal_terms(self, crop: Crop) -> list[Term]:
        if self._last is None or not self._switches.temporal_matching:
            return []
        return [self._last.term(self._view, np.full(POINT_COUNT, TEMPORAL_WEIGHT))]

    def _outline_terms(self, step: Step, crop: Crop, start: Shape) -> list[Term]:
        if not (step.frame.ndim == 3 and self._switches.segmentation):
            return []
        segmentation = self._segmenter.segment(
            step.frame, crop.to_frame(start), self.confidence > 0.5
        )
        if segmentation is None:
            return []
        return [OutlineTerm(segmentation.cost_map, Placement.of_shape(start), OUTLINE_WEIGHT)]

    def _fit_pyramid(self, crop: Crop, start: Shape, terms: list[Term]) -> Guess:
        rough = self._fit_level(crop, start, terms, coarse=True)
        return self._fit_level(crop, rough.shape, terms, coarse=False)

    def _fit_level(self, crop: Crop, start: Shape, terms: list[Term], *, coarse: bool) -> Guess:
        model, image = self._view.shape, soften(crop.pixels, coarse=coarse)
        mesh, appearance = self._view.coarse if coarse else self._view.fine
        terms = [AppearanceTerm(appearance, APPEARANCE_WEIGHT), ShapePriorTerm(model), *terms]
        return fit(model, mesh, look(model, mesh, image, start), terms, ITERATIONS)

    def _lead(self, step: Step, crop: Crop, guess: Guess) -> Lead | None:
        """The face is lost once its reconstruction error passes the learned threshold."""
        excess = relative_error(self._view.fine.appearance, guess.warped) - 1
        head, self._found = head_of(crop.to_frame(guess.shape)), (crop, guess, excess)
        is_possible = 8 < head.size < 3 * max(step.frame.shape)
        self.confidence = self.confidence if excess <= 0 else 0.0
        return Lead(head, None, is_certain=True) if excess <= 0 and is_possible else None
