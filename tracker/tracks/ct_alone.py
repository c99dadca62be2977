"""Compressive Tracking by itself: a box of fixed size, and never any landmarks."""

import math

from tracker.imaging.points import Shape
from tracker.landmarks.alignment import Aligner, Fit
from tracker.tracks.compressive.classifier import Evidence
from tracker.tracks.compressive.follower import Follower
from tracker.tracks.parts import Parts
from tracker.tracks.surroundings import cut_surroundings
from tracker.tracks.track import Scene, Status, Track

# The box is given up when the classifier has called it background for this long.
_DOUBTED_MS = 300.0


class CtTrack(Track):
    needs_landmarks = False

    def __init__(
        self, face_id: int, shape: Shape, aligner: Aligner, parts: Parts, now_ms: float
    ) -> None:
        super().__init__(face_id, shape, aligner, parts, now_ms)
        self._follower = Follower()

    def step(self, scene: Scene) -> None:
        if self.status is Status.MISSING:
            return
        moment, (centre, _) = scene.moment, self.placement
        evidence = Evidence.of(cut_surroundings(scene.frame, centre, self.placement.size))
        if not self._follower.is_taught:
            self._follower.teach(evidence.crop, centre, moment.now_ms)
        found, score = self._follower.follow(evidence, centre, reluctance=0.0)
        self._place(self.shape + (found - centre))
        self.confidence = 1 / (1 + math.exp(-4 * score))
        if score > 0:
            self._whereabouts.seen(self._box(), 0j, moment)
            self._follower.learn(evidence, found)
        elif self._whereabouts.unseen_ms(moment) > _DOUBTED_MS:
            self.enter(Status.MISSING, moment)

    def take_up(self, scene: Scene, fit: Fit) -> None:
        self._place(fit.shape)
        self._follower = Follower()
        self.enter(Status.COASTING, scene.moment)
        self.step(scene)
