"""Which track each thing seen belongs to: one cost, of motion and appearance, solved for all."""

from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles
from tracker.landmarks.alignment import Fit
from tracker.models.weights import AssociationWeights
from tracker.tracks.appearance import AppearanceModel
from tracker.tracks.descriptor import HeadView
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.motion import MotionModel

TERM_COUNT = 8
# Taken for a track that has never seen its head, as after a restore.
_ASSUMED_SIMILARITY = 0.7
_MOST_HEAD_LOGIT = 4.0


class Observation(NamedTuple):
    """A head on this frame."""

    head: Placement
    view: HeadView
    evidence: Evidence
    fit: Fit | None = None
    is_strong: bool = False
    """Whether a track may begin on it."""

    @property
    def clarity(self) -> float:
        """From 0 to 1. The less of a face is seen, the less its looks can count against it."""
        return 0.0 if self.fit is None else self.fit.confidence * self.fit.features.visible_share**2


def cost_terms(
    motion: MotionModel, appearance: AppearanceModel | None, seen: Observation
) -> Doubles:
    known = appearance and appearance.similarities(seen.view.descriptor)
    plain, latest = known or (_ASSUMED_SIMILARITY, _ASSUMED_SIMILARITY)
    near, clear = motion.log_odds(seen.head), seen.clarity
    is_head = min(seen.view.logit, _MOST_HEAD_LOGIT) if seen.fit is None else _MOST_HEAD_LOGIT
    return np.array([1, near, plain, latest, is_head, clear, clear * near, clear * plain])


def cost(weights: AssociationWeights, terms: Doubles) -> float:
    """The log odds against the pair being one person."""
    return float(weights.of_terms @ terms)


def assign(costs: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The rows and columns of the cheapest pairing. No pair is made against the odds."""
    if not (costs and costs[0]):
        return []
    columns, _ = lap.lapjv(np.array(costs), extend_cost=True, cost_limit=0.0, return_cost=False)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0]
