"""Finding faces that no track is on: the detector proposes, and a landmark fit confirms."""

import cmath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tracker.checkpoints import checkpoint
from tracker.detection.detections import Detection, strongest
from tracker.detection.pyramid import Tile
from tracker.imaging.placement import Placement, TakenPlaces
from tracker.imaging.points import OUTER_EYE_CORNERS, Pixels
from tracker.landmarks.alignment import Aligner, Fit

# Landmarks are first trusted from this confidence.
FOUND_CONFIDENCE = 0.6
# The detector's and the first stage's logits, weighed together, must pass the first of these.
# With no landmarks to vouch for the face, they must pass the second.
_FACE_LOGIT, _BOX_LOGIT, _FIRST_STAGE_WEIGHT = 2.25, 3.0, 0.5
# The first stage's logit may rise by this much as its crop settles on the face.
_SETTLING_GAIN = 2.5
# From this logit a candidate may still be a lost track's face.
_WEAK_LOGIT = -1.0
# At this logit the first stage is sure enough to outweigh the weakest detection.
_MOST_FACE_LOGIT = 9.0
# Faces are seldom sideways or upside down, so such a one needs this much from the first stage.
_UNUSUAL_LOGIT = 6.0


class Candidate(NamedTuple):
    detection: Detection
    fit: Fit | None
    """None for a face whose landmarks cannot be trusted."""
    logit: float
    """The log odds that it is a face."""

    @property
    def is_strong(self) -> bool:
        """Whether a track may begin on it."""
        return self.fit is not None and self.logit >= _FACE_LOGIT

    @property
    def placement(self) -> Placement:
        return self.detection.placement if self.fit is None else self.fit.placement


def candidates(
    aligner: Aligner,
    frame: Pixels,
    levels: Iterable[Sequence[Tile]],
    taken: TakenPlaces,
    weak_too: bool = False,
) -> Iterator[Candidate]:
    """Faces in places not yet `taken`, largest first. A level is scanned only once it is needed."""
    least, keeps = (_WEAK_LOGIT, _is_weak_or_better) if weak_too else (_FACE_LOGIT, _is_face)
    waiting: list[Detection] = []
    for tiles in levels:
        found = []
        for tile in tiles:
            checkpoint()
            found += tile.detect(aligner.models.detector, frame)
        if tiles[0].is_unusual:
            turned = strongest(found)
            yield from _confirmed(aligner, frame, turned, taken, _FACE_LOGIT, _is_surely_its_way_up)
            continue
        # Smaller ones wait, since the next level sees them better and may hold larger faces.
        least_px, waiting = tiles[0].smallest_face_px, waiting + found
        ready = [d for d in strongest(waiting) if d.placement.size >= least_px]
        waiting = [d for d in waiting if d.placement.size < least_px]
        yield from _confirmed(aligner, frame, ready, taken, least, keeps)
    yield from _confirmed(aligner, frame, strongest(waiting), taken, least, keeps)


def examine(aligner: Aligner, frame: Pixels, detection: Detection, least: float) -> Candidate:
    """A fit is given up as soon as the candidate's logit cannot reach `least`."""
    start, needed = detection.placement, (least - detection.logit) / _FIRST_STAGE_WEIGHT
    fit = aligner.align(frame, start, least_logit=needed - _SETTLING_GAIN)
    if fit and not fit.is_clear:
        fit = _right_way_up(aligner, frame, fit)
    if fit and not (fit.placement.coincides(start) and fit.placement.size_ratio(start) < 1.8):
        fit = None
    trusted = fit if fit and fit.confidence >= FOUND_CONFIDENCE else None
    return Candidate(detection, trusted, detection.logit + logit_of(fit))


def logit_of(fit: Fit | None) -> float:
    """What the first stage adds to the log odds of a face."""
    logit = -3.0 if fit is None else min(fit.features.face_logit, _MOST_FACE_LOGIT)
    return _FIRST_STAGE_WEIGHT * logit


def is_strong_alone(fit: Fit | None) -> bool:
    """Whether a track may begin on it, with no word from the detector."""
    return fit is not None and fit.confidence >= FOUND_CONFIDENCE and logit_of(fit) >= _FACE_LOGIT


def _right_way_up(aligner: Aligner, frame: Pixels, fit: Fit) -> Fit:
    """The fit, or a better one upside down. The eyes look alike either way, and a forehead can
    pass for a covered mouth."""
    (centre, axis), eyes = fit.placement, complex(fit.shape[list(OUTER_EYE_CORNERS)].mean())
    least = max(fit.features.face_logit - _SETTLING_GAIN, 0)
    other = aligner.align(frame, Placement(2 * eyes - centre, -axis), least_logit=least)
    return max(fit, other or fit, key=lambda f: f.features.face_logit * f.features.visible_share)


def _confirmed(
    aligner: Aligner,
    frame: Pixels,
    detections: list[Detection],
    taken: TakenPlaces,
    least: float,
    keeps: Callable[[Candidate], bool],
) -> Iterator[Candidate]:
    for detection in sorted(detections, key=lambda d: -d.placement.size):
        checkpoint()
        if detection.placement not in taken:
            candidate = examine(aligner, frame, detection, least)
            if keeps(candidate) and taken.claim(candidate.placement):
                yield candidate


def _is_face(candidate: Candidate) -> bool:
    return candidate.is_strong or candidate.logit >= _BOX_LOGIT


def _is_weak_or_better(candidate: Candidate) -> bool:
    return candidate.logit >= _WEAK_LOGIT


def _is_surely_its_way_up(candidate: Candidate) -> bool:
    """Whether it is plainly a face, and rolled as the detector took it to be."""
    detection, fit, _ = candidate
    if fit is None or fit.features.face_logit < _UNUSUAL_LOGIT or not candidate.is_strong:
        return False
    return abs(cmath.phase(fit.placement.axis / detection.placement.axis)) < 1
