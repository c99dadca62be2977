"""The first paper's tracker by itself. SDM only supplies component points at each start."""

import numpy as np

from tracker.attributes.head import yaw_of
from tracker.detection.search import FOUND_CONFIDENCE
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement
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
from tracker.tracks.parts import Parts
from tracker.tracks.track import Scene, Status, Track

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
    def __init__(
        self, face_id: int, shape: Shape, aligner: Aligner, parts: Parts, now_ms: float
    ) -> None:
        super().__init__(face_id, shape, aligner, parts, now_ms)
        self._view_index = FRONT
        self._segmenter = Segmenter()
        self._last: FittedFrame | None = None

    @property
    def _view(self) -> View:
        return self._aligner.models.views[self._view_index]

    def step(self, scene: Scene) -> None:
        if self.status is not Status.TRACKED:
            self._recover(scene)
            return
        yaw = yaw_of(self._aligner.models.head, self.shape)
        self._view_index = choose_view(yaw, self._view_index)
        start = self._start(scene)
        modelled = project(self._view.shape, start)
        start = modelled + _FADE * (start - modelled)
        crop = cut_face(scene.frame, Placement.of_shape(start))
        self._conclude(scene, crop, self._fit(scene, crop, crop.from_frame(start)))

    def take_up(self, scene: Scene, fit: Fit) -> None:
        """Section 3.2: from the mean shape, with eyes, brows, nose and mouth constrained."""
        self._view_index, self.velocity = fit.view, 0j
        self.identity.remember(fit, scene.moment.elapsed_ms)
        mean = self._view.shape.mean
        shift, axis = similarity_between(mean[COMPONENTS], fit.on_crop[COMPONENTS])
        components: list[Term] = [KnownPointsTerm(fit.on_crop, _COMPONENT_WEIGHTS)]
        self._conclude(
            scene, fit.crop, self._fit_pyramid(fit.crop, shift + axis * mean, components)
        )
        self._surroundings = self._look(scene, self.placement.centre)

    def _recover(self, scene: Scene) -> None:
        """The detector looks where the face was lost; the tracker's own search covers the rest."""
        self.enter(Status.MISSING, scene.moment)
        for detection in self._nearby(scene, self._look(scene, self.placement.centre))[:1]:
            fit = self._aligner.align(scene.frame, detection.placement)
            if fit and fit.confidence >= FOUND_CONFIDENCE and self.claim(scene, fit) > 0:
                self.take_up(scene, fit)

    def _start(self, scene: Scene) -> Shape:
        before, expected = self._surroundings, self._expected_centre(scene.moment)
        now = self._surroundings = self._look(scene, expected)
        if before is None:
            return self.shape
        return motion_start(
            self._view.shape, self.shape, before, now, expected - self.placement.centre
        )

    def _fit(self, scene: Scene, crop: Crop, start: Shape) -> Guess:
        """Eq. 8: E = E_a + w_t E_t + w_c E_c."""
        terms = self._temporal_terms(crop) + self._outline_terms(scene, crop, start)
        return self._fit_level(crop, start, terms, coarse=False)

    def _temporal_terms(self, crop: Crop) -> list[Term]:
        if self._last is None or not self._parts.temporal_matching:
            return []
        return [self._last.term(self._view, np.full(POINT_COUNT, TEMPORAL_WEIGHT))]

    def _outline_terms(self, scene: Scene, crop: Crop, start: Shape) -> list[Term]:
        if not (scene.reads_colour and self._parts.segmentation):
            return []
        segmentation = self._segmenter.segment(
            scene.frame, crop.to_frame(start), self.confidence > 0.5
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

    def _conclude(self, scene: Scene, crop: Crop, guess: Guess) -> None:
        """The face is lost once its reconstruction error passes the learned threshold."""
        mesh, appearance = self._view.fine
        excess = relative_error(appearance, guess.warped) - 1
        shape = crop.to_frame(guess.shape)
        height, width = scene.frame.shape[:2]
        place = Placement.of_shape(shape)
        is_possible = 8 < place.size < 3 * max(width, height)
        if excess > 0 or not is_possible:
            self._last = None
            self.enter(Status.MISSING, scene.moment)
            return
        self._last = FittedFrame(mesh, guess)
        # The paper has no notion of visibility; the first stage's is reported, and steers nothing.
        visibility = estimate(self._aligner.models.first_stage, crop.pixels).visibility
        self._trust(scene, shape, visibility, float(1 / (1 + np.exp(_CONFIDENCE_SLOPE * excess))))
