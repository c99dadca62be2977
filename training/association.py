"""Fits the weights of the association's cost, by logistic regression on made-up sequences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from tqdm import trange

from tracker.clock import Clock
from tracker.detection.schedule import Schedule
from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles
from tracker.landmarks.alignment import Aligner
from tracker.landmarks.switches import Switches
from tracker.models.folder import Models
from tracker.models.weights import AssociationWeights
from tracker.options import Options
from tracker.tracks.association import TERM_COUNT, Observation, cost_terms
from tracker.tracks.fusion import FusionTrack
from tracker.tracks.track import Step, Track
from tracker.tracks.track_set import TrackSet
from training.augment.chance import Chance
from training.corpus import Corpus
from training.sequences import SIDE_PX, Sequences

# An observation is on a person within this many sizes.
_ON_A_HEAD = 0.5
_RIDGE = 0.02
# A face that goes on gives a pair on every frame, and a stranger only one. Unweighted, the first
# would teach that whoever is in the same place is the same person.
_GOING_ON_WEIGHT = 0.05


class _Pair(NamedTuple):
    terms: Doubles
    truth: int
    """0 for the track's own person, 1 for another, and 2 for nobody."""
    weight: float


class _Oracle(TrackSet):
    """Pairs tracks and observations by the truth, and notes what the cost would have been told."""

    def __init__(self, models: Models) -> None:
        super().__init__(FusionTrack, Switches(), Aligner(models))
        self.heads: dict[int, Placement] = {}
        self.pairs: list[_Pair] = []
        self._people: dict[Track, int | None] = {}

    def note_newcomers(self) -> None:
        for track in self.tracks:
            self._people.setdefault(track, self._person_at(track.motion.head))

    def cost_of(self, track: Track, seen: Observation) -> float:
        person, other = self._people[track], self._person_at(seen.head)
        is_same = person is not None and person == other
        # Someone who has a track is claimed by that track, and so is no test of the cost.
        is_claimed = other is not None and any(self._people[t] == other for t in self.tracks)
        if person is not None and (is_same or not is_claimed):
            terms = cost_terms(track.motion, track.appearance.similarity(seen.descriptor), seen)
            truth = 0 if is_same else 2 if other is None else 1
            goes_on = is_same and track.is_reported and seen.fit is not None
            self.pairs.append(_Pair(terms, truth, _GOING_ON_WEIGHT if goes_on else 1))
        return -1.0 if is_same else 1.0

    def _person_at(self, place: Placement) -> int | None:
        near = [n for n, head in self.heads.items() if head.distance(place) < _ON_A_HEAD]
        return next((n for n in near if self.heads[n].size_ratio(place) < 1.6), None)


def _pairs(sequences: Sequences, models: Models) -> Iterator[_Pair]:
    oracle, clock, schedule = _Oracle(models), Clock(), Schedule(SIDE_PX, SIDE_PX, 20)
    for frame, timestamp_ms, oracle.heads in sequences.draw():
        oracle.step(Step(frame, clock.advance(timestamp_ms, 30)[1], Options()), schedule, 8)
        oracle.note_newcomers()
    yield from oracle.pairs


def train_association(corpus: Corpus, models: Models, count: int, seed: int) -> AssociationWeights:
    sequences = Sequences(corpus, models.descriptor, Chance(seed))
    pairs = [pair for _ in trange(count, desc="association") for pair in _pairs(sequences, models)]
    return _regress(pairs)


def _regress(pairs: list[_Pair]) -> AssociationWeights:
    terms = np.reshape([pair.terms for pair in pairs], (-1, TERM_COUNT))
    truths = np.eye(3)[[pair.truth for pair in pairs]]
    counts = np.array([pair.weight for pair in pairs])

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        logits = np.c_[np.zeros(len(terms)), terms @ weights.reshape(2, -1).T]
        total = counts @ (logsumexp(logits, 1) - (truths * logits).sum(1))
        slopes = (softmax(logits, 1) - truths)[:, 1:].T * counts @ terms
        return total + _RIDGE * weights @ weights, slopes.ravel() + 2 * _RIDGE * weights

    return AssociationWeights(minimize(loss, np.zeros(2 * TERM_COUNT), jac=True).x.reshape(2, -1))
