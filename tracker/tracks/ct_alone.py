"""Compressive Tracking by itself: a box of fixed size, and never any landmarks."""

import math

from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import Shape
from tracker.imaging.surroundings import cut_surroundings
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.switches import Switches
from tracker.tracks.compressive.classifier import Measurable
from tracker.tracks.compressive.tracker import CompressiveTracker
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.motion import BOX_NOISE
from tracker.tracks.track import Lead, Step, Track

# The box is given up when the classifier has called it background for this long.
_DOUBTED_MS = 300.0


class CtTrack(Track):
    def __init__(self, shape: Shape, aligner: Aligner, switches: Switches, now_ms: float) -> None:
        super().__init__(shape, aligner, switches, now_ms)
        self._compressive = CompressiveTracker()
        self._found: tuple[Measurable, complex, float] | None = None

    def follow(self, step: Step) -> Lead | None:
        centre, axis = Placement.of_shape(self.shape)
        now = Measurable.of(cut_surroundings(step.frame, centre, abs(axis)))
        if not self._compressive.is_taught:
            self._compressive.teach(now.crop, centre, step.moment.now_ms)
        found, score = self._compressive.follow(now, centre, reluctance=0.0)
        self._found = now, found, score
        if score <= 0 and step.moment.now_ms - self.face_seen_ms > _DOUBTED_MS:
            return None
        return Lead(head_of(self.shape + (found - centre)), None, is_certain=True)

    def accept(self, step: Step, lead: Lead) -> Evidence:
        assert self._found is not None
        now, found, score = self._found
        self.shape = self.shape + (found - Placement.of_shape(self.shape).centre)
        self.confidence = 1 / (1 + math.exp(-4 * score))
        self.motion.correct(lead.head, BOX_NOISE)
        if score <= 0:
            return Evidence.HEAD
        self._compressive.learn(now, found)
        return Evidence.FACE

    def take_up(self, step: Step, fit: Fit) -> Evidence:
        self.shape = self._plain_shape = fit.shape
        self._compressive, self.face_seen_ms = CompressiveTracker(), step.moment.now_ms
        lead = self.follow(step)
        assert lead is not None
        self.accept(step, lead)
        return Evidence.FACE
