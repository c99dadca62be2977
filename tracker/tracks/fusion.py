"""The whole pipeline for one face: Algorithm 1 of the fusion paper, with the AAM inside it."""

from tracker.aam.motion_start import motion_start
from tracker.aam.views import FRONT
from tracker.alignment import Aligner, Fit
from tracker.compressive.classifier import Evidence
from tracker.compressive.follower import Follower
from tracker.crops import Crop
from tracker.detector.detections import detect
from tracker.points import Floats, Shape
from tracker.surroundings import cut_surroundings, likeness
from tracker.tracks.parts import Parts
from tracker.tracks.skin import Skin
from tracker.tracks.track import Scene, Status, Track

# Landmarks are kept down to the first confidence, and taken up again from the second.
_KEEP_CONFIDENCE, _RESUME_CONFIDENCE = 0.3, 0.55
_NEARBY_LOGIT = -1.0
_HINT_LOGIT = 0.0
_CT_RELUCTANCE = 0.06
# A box whose picture is this unlike the last frame's has lost what it followed.
_LEAST_LIKENESS = 0.5
# How long a box coasts after that, and how long with no sign of a face at all.
_BROKEN_MS, _FACELESS_MS = 300.0, 3000.0
_SAME_LOOKS = 0.45


class FusionTrack(Track):
    def __init__(
        self, face_id: int, shape: Shape, aligner: Aligner, parts: Parts, now_ms: float
    ) -> None:
        super().__init__(face_id, shape, aligner, parts, now_ms)
        self._skin = Skin(aligner.models.views, parts)
        self._follower = Follower()
        self._template: Floats | None = None
        self._view: int | None = None
        self._deadline_ms = now_ms + _FACELESS_MS

    def step(self, scene: Scene) -> None:
        before, now, expected = self._look_around(scene)
        start = self.shape
        if before is not None and self._parts.motion_start and self.status is not Status.MISSING:
            start = motion_start(
                self._aligner.models.views[FRONT].shape, start, before, now, expected
            )
        if self.status is Status.TRACKED:
            fit = self._aligner.align(
                scene.frame, self.placement.of_shape(start), self._template, self._view
            )
            self.confidence = fit.confidence if fit else 0.0
            if fit and fit.confidence >= _KEEP_CONFIDENCE:
                self._settle(scene, fit)
                return
        if self._parts.compressive_tracking:
            self._coast(scene, before, now, start)
        else:
            self.enter(Status.MISSING, scene.moment)

    def take_up(self, scene: Scene, fit: Fit) -> None:
        self._surroundings = cut_surroundings(scene.frame, fit.placement.centre, fit.placement.size)
        self.velocity = 0j
        self._settle(scene, fit)

    def _settle(self, scene: Scene, fit: Fit) -> None:
        moment, shape = scene.moment, fit.shape
        if self._parts.aam:
            if self.status is not Status.TRACKED or moment.is_seek:
                self._skin.let_go()
            shape = self._skin.refine(fit, scene.frame if scene.reads_colour else None)
        self._trust(scene, shape, fit.visibility, fit.confidence)
        self._template, self._view = fit.template, fit.view
        self._deadline_ms = moment.now_ms + _FACELESS_MS
        self.identity.remember(fit.template, moment.elapsed_ms)
        assert self._surroundings is not None
        self._follower.teach(self._surroundings, self.placement.centre, moment.now_ms)

    def _coast(self, scene: Scene, before: Crop | None, now: Crop, start: Shape) -> None:
        moment, was = scene.moment, self.placement
        evidence, centre = Evidence.of(now), self.placement.of_shape(start).centre
        if not self._follower.is_taught:
            self._follower.teach(now, centre, moment.now_ms)
        score = 0
        if self.status is not Status.MISSING:
            centre, score = self._follower.follow(evidence, centre, _CT_RELUCTANCE)
            like = 1.0 if before is None else likeness(before, was.centre, now, centre)
            if like < _LEAST_LIKENESS:
                self._deadline_ms = min(self._deadline_ms, moment.now_ms + _BROKEN_MS)
                centre = was.centre
            self._move(self.shape + (centre - was.centre), moment)
        nearby = [
            d
            for d in detect(self._aligner.models.detector, now, _NEARBY_LOGIT)
            if self.could_be(d.placement, moment)
        ]
        nearby.sort(key=lambda d: d.placement.distance(self.placement))
        starts = [self.placement] * (self.status is Status.COASTING) + [
            d.placement for d in nearby[:1]
        ]
        for place in starts:
            fit = self._aligner.align(scene.frame, place)
            self.confidence = fit.confidence if fit else 0.0
            if fit and fit.confidence >= _RESUME_CONFIDENCE and self.claim(scene, fit) > 0:
                self.take_up(scene, fit)
                return
        if self.status is Status.MISSING:
            return
        if (
            nearby
            and nearby[0].logit > _HINT_LOGIT
            and nearby[0].placement.distance(self.placement) < 0.5
        ):
            self._place(self.shape + 0.4 * (nearby[0].placement.centre - self.placement.centre))
            self._deadline_ms = moment.now_ms + _FACELESS_MS
        self._follower.learn(evidence, self.placement.centre)
        height, width = scene.frame.shape[:2]
        centre = self.placement.centre
        gone = moment.now_ms > self._deadline_ms or not (
            0 < centre.real < width and 0 < centre.imag < height
        )
        self.enter(Status.MISSING if gone else Status.COASTING, moment)
