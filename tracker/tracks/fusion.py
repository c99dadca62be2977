"""The whole pipeline for one face: Algorithm 1 of the fusion paper, with the AAM inside it."""

from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import POINT_COUNT, Shape
from tracker.landmarks.aam.motion_start import motion_start
from tracker.landmarks.aam.views import FRONT
from tracker.landmarks.aam_refiner import AamRefiner
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.switches import Switches
from tracker.tracks.compressive.classifier import Measurable
from tracker.tracks.compressive.tracker import CompressiveTracker
from tracker.tracks.life_cycle import Evidence, State
from tracker.tracks.track import Lead, Step, Track

# Landmarks that follow on from the last frame are kept down to this confidence.
_KEEP_CONFIDENCE = 0.3
# A face whose template is this like the last frame's has not been disturbed. For one that is
# partly hidden it must be closer, since what hides it is in the template too.
_SAME_TEMPLATE, _SAME_IF_HIDDEN = 0.93, 0.97
# Such a face that moves less than this many sizes a frame is looked around only this often.
_CALM_MOVE, _CALM_MS = 0.025, 250.0
# CT's score must gain this much for each pixel that it strays from the motion estimate.
_RELUCTANCE = 0.03


class FusionTrack(Track):
    def __init__(self, shape: Shape, aligner: Aligner, switches: Switches, now_ms: float) -> None:
        super().__init__(shape, aligner, switches, now_ms)
        self._refiner = AamRefiner(aligner.models.views, switches)
        self._compressive = CompressiveTracker()
        self._last_fit: Fit | None = None
        self._looked_ms = now_ms
        self._start = shape
        """Where motion puts the face on this frame."""

    def follow(self, step: Step) -> Lead | None:
        move = self._expected_move()
        self._start = self.shape + move
        if self._is_calm(move) and (lead := self._descend(step)) and lead.is_steady:
            return lead
        before = self._surroundings
        now = self._surroundings = self._look(step)
        self._looked_ms = step.moment.now_ms
        if before is not None and self._switches.motion_start:
            front = self._aligner.models.views[FRONT].shape
            self._start = motion_start(front, self.shape, before, now, move)
        if self.state is State.TRACKED and (lead := self._descend(step)):
            return lead
        self.motion.jolt(complex((self._start - self.shape).mean()) - move)
        self.confidence = 0.0
        return None

    def accept(self, step: Step, lead: Lead) -> Evidence:
        assert lead.fit is not None
        if step.moment.is_seek:
            self._refiner.let_go()
        return self._settle(step, lead.fit)

    def take_up(self, step: Step, fit: Fit) -> Evidence:
        self._refiner.let_go()
        self._surroundings = None
        return self._settle(step, fit)

    def propose(self, step: Step) -> Placement | None:
        """Lines 7 and 8 of Algorithm 1."""
        if not self._switches.compressive_tracking:
            return None
        head = self.motion.head
        if not (self.is_reported and self._surroundings and self._compressive.is_taught):
            return head
        now = Measurable.of(self._surroundings)
        return head._replace(centre=self._compressive.follow(now, head.centre, _RELUCTANCE)[0])

    def coast(self, step: Step, head: Placement) -> None:
        super().coast(step, head)
        now = self._surroundings = self._look(step)
        if not self._compressive.is_taught:
            self._compressive.teach(now, head.centre, step.moment.now_ms)
        self._compressive.learn(Measurable.of(now), head.centre)

    def _is_calm(self, move: complex) -> bool:
        """Whether SDM needs no help to start, so that the surroundings can wait."""
        return (
            self.state is State.TRACKED
            and self._last_fit is not None
            and _is_steady(self._last_fit)
            and abs(move) < _CALM_MOVE * self.size
        )

    def _descend(self, step: Step) -> Lead | None:
        last, place = self._last_fit, Placement.of_shape(self._start)
        assert last is not None
        if not last.is_clear:  # a half-seen fit may have closed in on a part of the face
            place = Placement(place.centre, place.axis * (self.size / place.size) ** 0.5)
        fit = self._aligner.align(step.frame, place, last.template, last.view)
        if fit is None or fit.confidence < _KEEP_CONFIDENCE:
            return None
        is_steady = _is_steady(fit)
        return Lead(head_of(fit.shape), fit, is_steady and fit.is_clear, is_steady)

    def _settle(self, step: Step, fit: Fit) -> Evidence:
        was, now_ms = self.shape, step.moment.now_ms
        reading = self._aligner.read(fit, self._switches.eyes_and_mouth)
        if self._switches.aam:
            reading = reading._replace(shape=self._refiner.refine(fit, reading.shape))
        evidence = self._trust(step, reading, fit.confidence)
        self._last_fit = fit
        if fit.is_clear:
            self._plain_shape = self.shape
        if self._surroundings is None or now_ms - self._looked_ms >= _CALM_MS:
            self._surroundings, self._looked_ms = self._look(step), now_ms
        if self._looked_ms == now_ms:  # line 11
            self._compressive.teach(self._surroundings, self.motion.centre, now_ms)
        else:  # an old picture goes along with the face on it
            origin = self._surroundings.origin + complex((self.shape - was).sum()) / POINT_COUNT
            self._surroundings = self._surroundings._replace(origin=origin)
        return evidence


def _is_steady(fit: Fit) -> bool:
    return fit.features.template_similarity > (_SAME_TEMPLATE if fit.is_clear else _SAME_IF_HIDDEN)
