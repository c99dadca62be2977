"""The whole pipeline for one face: Algorithm 1 of the fusion paper, with the AAM inside it."""

from tracker.clock import Moment
from tracker.detection.detections import Detection
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement, head_offset
from tracker.imaging.points import Shape
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.alignment import Aligner, Fit
from tracker.tracks.bridge import Bridge
from tracker.tracks.compressive.classifier import Evidence
from tracker.tracks.parts import Parts
from tracker.tracks.skin import Skin
from tracker.tracks.surroundings import cut_surroundings
from tracker.tracks.track import Scene, Status, Track

# Landmarks are kept down to the first confidence, and taken up again from the second.
_KEEP_CONFIDENCE, _RESUME_CONFIDENCE = 0.3, 0.55
# A clear face that moves less than this many sizes a frame is looked around only this often.
_CALM_MOVE, _CALM_MS = 0.025, 250.0
# A half-seen fit this much smaller than the face has closed in on a part of it.
_SHRUNK = 0.68
# A fit that ends this many sizes from its start, or that much larger, may be on another face.
_LEAP = 0.28
# From this logit the detector draws a coasting box towards what it sees.
_HINT_LOGIT = -0.6
_HINT_PULL, _HINT_REACH, _HINT_SIZE_RATIO = 0.4, 0.8, 1.6
# Another face within this many sizes hides this one.
_IN_THE_WAY = 0.85
# From this resemblance, a half-seen face still tells where it is heading.
_FAMILIAR = 0.35
# What CT's verdict on a face adds to its resemblance.
_CT_SAY = 0.15


class FusionTrack(Track):
    def __init__(
        self, face_id: int, shape: Shape, aligner: Aligner, parts: Parts, now_ms: float
    ) -> None:
        super().__init__(face_id, shape, aligner, parts, now_ms)
        self._skin = Skin(aligner.models.views, parts)
        self._bridge = Bridge(self.placement.centre, now_ms)
        self._last_fit: Fit | None = None
        self._clear_shape = shape
        self._looked_ms = now_ms

    def step(self, scene: Scene) -> None:
        expected = self._expected_centre(scene.moment)
        move = expected - self.placement.centre
        if self._is_calm(scene.moment, move):
            fit = self._descend(scene, Placement(expected, self.placement.axis))
            if fit and fit.is_clear:
                self._settle(scene, fit)
                return
        before, now = self._surroundings, self._look_anew(scene, expected)
        start = self.shape
        if before is not None and self._parts.motion_start and self.status is not Status.MISSING:
            front = self._aligner.models.views[FRONT].shape
            start = motion_start(front, start, before, now, move)
        is_tracked = self.status is Status.TRACKED
        if is_tracked and (fit := self._descend(scene, Placement.of_shape(start))):
            self._settle(scene, fit)
        elif self._parts.compressive_tracking:
            self._coast(scene, Evidence.of(now), start)
        else:
            self.enter(Status.MISSING, scene.moment)

    def take_up(self, scene: Scene, fit: Fit) -> None:
        self._look_anew(scene, fit.placement.centre)
        self._settle(scene, fit)

    def claim(self, scene: Scene, fit: Fit) -> float:
        claim, follower = super().claim(scene, fit), self._bridge.follower
        if not (self._parts.same_face_check and follower.is_taught and claim > -_CT_SAY):
            return claim
        centre = fit.placement.centre + head_offset(fit.shape)
        evidence = Evidence.of(cut_surroundings(scene.frame, centre, fit.placement.size))
        return claim + _CT_SAY * min(max(follower.recognition(evidence, centre), -1), 1)

    def yield_face(self, scene: Scene) -> None:
        self._bridge.face_in_the_way(scene.moment)
        self._hold_box_at(self._bridge.course.reckon(scene.moment.now_ms))
        can_coast = self._parts.compressive_tracking
        self.enter(Status.COASTING if can_coast else Status.MISSING, scene.moment)

    def rescale(self, scale: float, shift: complex) -> None:
        super().rescale(scale, shift)
        self._bridge.course = self._bridge.course.rescaled(scale, shift)

    def _head(self) -> complex:
        return self.placement.centre + head_offset(self.shape)

    def _is_calm(self, moment: Moment, move: complex) -> bool:
        """Whether SDM needs no help to start, so that the surroundings can wait."""
        return (
            self.status is Status.TRACKED
            and self._last_fit is not None
            and self._last_fit.is_clear
            and abs(move) < _CALM_MOVE * self.placement.size
            and moment.now_ms - self._looked_ms < _CALM_MS
        )

    def _look_anew(self, scene: Scene, centre: complex) -> Crop:
        self._surroundings, self._looked_ms = self._look(scene, centre), scene.moment.now_ms
        return self._surroundings

    def _descend(self, scene: Scene, place: Placement) -> Fit | None:
        """SDM's fit from `place`, if it can be trusted and is still the same face."""
        last = self._last_fit
        assert last is not None
        if not last.is_clear:
            place = Placement(place.centre, place.axis * (self.identity.size / place.size) ** 0.5)
        fit = self._aligner.align(scene.frame, place, last.template, last.view)
        self.confidence = fit.confidence if fit else 0.0
        if fit is None or fit.confidence < _KEEP_CONFIDENCE:
            return None
        if not fit.is_clear and fit.placement.size < _SHRUNK * self.identity.size:
            return None
        if self._parts.same_face_check and self._is_someone_else(fit, place, scene.moment):
            if fit.is_clear:
                self._bridge.face_in_the_way(scene.moment)
                if last.is_clear:  # a passer-by would first have covered a part, so this is a cut
                    self.enter(Status.MISSING, scene.moment)
            return None
        return fit

    def _is_someone_else(self, fit: Fit, start: Placement, moment: Moment) -> bool:
        """A face that is turned or half hidden resembles nobody, so that alone proves nothing."""
        place = fit.placement
        has_leapt = place.distance(start) > _LEAP or place.size_ratio(start) > 1 + _LEAP
        if has_leapt:
            return self.identity.is_unlike(fit, margin=self._unlikeliness(place, moment))
        return fit.is_clear and self.identity.is_unlike(fit)

    def _settle(self, scene: Scene, fit: Fit) -> None:
        moment, shape, bridge, was = scene.moment, fit.shape, self._bridge, self.placement.centre
        if self._parts.aam:
            if self.status is not Status.TRACKED or moment.is_seek:
                self._skin.let_go()
            shape = self._skin.refine(fit, scene.frame if scene.reads_colour else None)
        self._trust(scene, shape, fit.visibility, fit.confidence)
        self._last_fit = fit
        self.identity.remember(fit, moment.elapsed_ms)
        head = self._head()
        if fit.is_clear:
            self._clear_shape = shape
        if fit.is_clear or self.identity.familiarity > _FAMILIAR:
            bridge.set_course(head, self.velocity, moment)
        if self._surroundings is not None and self._looked_ms == moment.now_ms:
            bridge.teach(self._surroundings, head, moment)
        elif self._surroundings is not None:  # an old picture goes along with the face on it
            origin = self._surroundings.origin + self.placement.centre - was
            self._surroundings = self._surroundings._replace(origin=origin)
        bridge.face_seen(moment)

    def _coast(self, scene: Scene, now: Evidence, start: Shape) -> None:
        """CT carries the box, and SDM retries from it and from what the detector sees nearby."""
        moment, bridge, was_coasting = scene.moment, self._bridge, self.status is Status.COASTING
        others = self._others(scene)
        if any(other.distance(self.placement) < _IN_THE_WAY for other in others):
            bridge.face_in_the_way(moment)
        if self.status is not Status.MISSING:
            was = self._head()
            self._hold_box_at(bridge.carry(now, was, was + (start - self.shape).mean(), moment))
            self.velocity = (self._head() - was) / moment.elapsed_ms / 2
            self.enter(Status.COASTING, moment)
        nearby = self._nearby(scene, now.crop)
        places = [d.placement for d in nearby[:2]]
        if was_coasting and not any(place.distance(self.placement) < 0.15 for place in places):
            places.append(self.placement)
        if self._retry(scene, places, others) or self.status is Status.MISSING:
            return
        if not bridge.is_blocked(moment):
            self._heed(nearby, moment)
            bridge.learn(now, self._head(), moment)
        (height, width), centre = scene.frame.shape[:2], self.placement.centre
        is_in_frame = 0 < centre.real < width and 0 < centre.imag < height
        if not (is_in_frame and bridge.has_evidence(moment)):
            self.enter(Status.MISSING, moment)

    def _heed(self, nearby: list[Detection], moment: Moment) -> None:
        """A face that the detector sees at the box, though no fit holds on it, draws the box."""
        box = self.placement
        for seen in (detection.placement for detection in nearby if detection.logit > _HINT_LOGIT):
            if seen.distance(box) < _HINT_REACH and seen.size_ratio(box) < _HINT_SIZE_RATIO:
                self._place(self.shape + _HINT_PULL * (seen.centre - box.centre))
                self._bridge.face_seen(moment)
                return

    def _hold_box_at(self, head: complex) -> None:
        """The box keeps the form that it had when the face was last in plain view."""
        centre, axis = Placement.of_shape(self._clear_shape)
        shape = (self._clear_shape - centre) * (self.identity.size / abs(axis))
        self._place(shape + (head - head_offset(shape)))

    def _retry(self, scene: Scene, places: list[Placement], others: list[Placement]) -> bool:
        self.confidence = 0.0
        for place in places:
            fit = self._aligner.align(scene.frame, place)
            if fit is None or any(fit.placement.coincides(other) for other in others):
                continue
            if fit.confidence < _RESUME_CONFIDENCE:
                self.confidence = max(self.confidence, fit.confidence)
            elif self.claim(scene, fit) > 0:
                self.take_up(scene, fit)
                return True
            elif fit.is_clear and fit.placement.distance(self.placement) < _IN_THE_WAY:
                self._bridge.face_in_the_way(scene.moment)
        return False
