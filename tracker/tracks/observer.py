"""Gathering the heads on one frame that tracks may claim."""

from tracker.checkpoints import checkpoint
from tracker.detection.detections import detect, strongest
from tracker.detection.pyramid import Levels
from tracker.detection.search import (
    FOUND_CONFIDENCE,
    Candidate,
    candidates,
    examine,
    is_strong_alone,
    logit_of,
)
from tracker.imaging.crops import cut_around
from tracker.imaging.placement import Placement, TakenPlaces, head_of
from tracker.landmarks.alignment import Aligner, Fit
from tracker.tracks.association import Observation
from tracker.tracks.descriptor import view_head
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.motion import MotionModel
from tracker.tracks.track import Lead, Step

# A gate reaches this many of the motion model's deviations, within these bounds in face sizes.
_GATE_DEVIATIONS, _NARROWEST_GATE, _WIDEST_GATE = 3.0, 2.0, 6.0
_GATE_FACE_PX = 22
_MOST_IN_GATE, _GATE_LOGIT = 4, -1.5


class Observer:
    def __init__(self, aligner: Aligner, step: Step) -> None:
        self.step, self.now_ms = step, step.moment.now_ms
        self._aligner, self._frame = aligner, step.frame

    def of_lead(self, lead: Lead) -> Observation:
        models, head, fit = self._aligner.models, lead.head, lead.fit
        logit, _, descriptor = view_head(models.descriptor, self._frame, head)
        # A stranger who takes over a track's fit at a cut is as plain as any detection.
        is_strong = is_strong_alone(fit)
        return Observation(
            head, logit, descriptor, Evidence.LANDMARKS, logit_of(fit), fit, is_strong
        )

    def of_box(self, head: Placement, evidence: Evidence) -> Observation:
        """A box is rough, so it is moved to where the network sees the head, and judged there."""
        network = self._aligner.models.descriptor
        moved = Placement(view_head(network, self._frame, head).head.centre, head.axis)
        view = view_head(network, self._frame, moved)
        return Observation(moved, view.logit, view.descriptor, evidence)

    def in_gate(
        self, motion: MotionModel, proposal: Placement | None, taken: TakenPlaces
    ) -> list[Observation]:
        """What the detector sees where a track's head may be, and SDM's retry from CT's box.
        Any detection counts, however weak, since a face is expected there."""
        checkpoint()
        reach = min(_NARROWEST_GATE + _GATE_DEVIATIONS * motion.doubt, _WIDEST_GATE)
        side = round(2 * reach * _GATE_FACE_PX)
        gate = cut_around(self._frame, motion.centre, motion.axis / _GATE_FACE_PX, side)
        found = strongest(detect(self._aligner.models.detector, gate, _GATE_LOGIT))
        found = [detection for detection in found if detection.placement not in taken]
        found.sort(key=lambda detection: -detection.logit - motion.log_odds(detection.placement))
        examined = [
            examine(self._aligner, self._frame, d, _GATE_LOGIT) for d in found[:_MOST_IN_GATE]
        ]
        seen = [self._of_candidate(c) for c in examined if c.fit and taken.claim(c.placement)]
        if proposal is not None and proposal not in taken:
            fit = self._aligner.align(self._frame, proposal)
            if fit and fit.confidence >= FOUND_CONFIDENCE and taken.claim(fit.placement):
                seen.append(self._of_fit(fit))
        return seen + [
            self._of_candidate(c) for c in examined if not c.fit and taken.claim(c.placement)
        ]

    def on_tiles(
        self, levels: Levels, taken: TakenPlaces, most_strong: int, weak_too: bool = False
    ) -> list[Observation]:
        seen = []
        for candidate in candidates(self._aligner, self._frame, levels, taken, weak_too):
            seen.append(self._of_candidate(candidate))
            most_strong -= candidate.is_strong
            if not most_strong:
                break
        return seen

    def _of_candidate(self, candidate: Candidate) -> Observation:
        _, fit, logit = candidate
        seen = self._of_fit(fit) if fit else self.of_box(candidate.placement, Evidence.FACE)
        return seen._replace(face_logit=logit, is_strong=candidate.is_strong)

    def _of_fit(self, fit: Fit) -> Observation:
        return self.of_lead(Lead(head_of(fit.shape), fit, False))
