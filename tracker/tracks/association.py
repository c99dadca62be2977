"""Which track each thing seen belongs to: one cost, of motion and appearance, solved for all."""

from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles
from tracker.landmarks.alignment import Fit
from tracker.models.weights import AssociationWeights
from tracker.tracks.appearance import AppearanceModel, Look, Similarity
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.motion import MotionModel

TERM_COUNT = 9
# Taken for a track that has never seen its head, as after a restore.
_ASSUMED = Similarity(0.7, 0.7, 0.0, 0.0)
_MOST_HEAD_LOGIT = 4.0


class Observation(NamedTuple):
    """A head on this frame."""

    head: Placement
    head_logit: float
    look: Look
    evidence: Evidence
    fit: Fit | None = None
    is_strong: bool = False
    """Whether a track may begin on it."""


def cost_terms(
    motion: MotionModel, appearance: AppearanceModel | None, seen: Observation
) -> Doubles:
    """A stranger may stand just where a face was, so nearness counts for less the more the two
    faces can be compared."""
    plain, latest, features, comparable = (appearance and appearance.compare(seen.look)) or _ASSUMED
    near, alike = motion.log_odds(seen.head), max(plain, latest)
    is_face = 0.0 if seen.fit is None else seen.fit.confidence
    is_head = min(seen.head_logit, _MOST_HEAD_LOGIT)
    shared = 1, near, alike
    return np.array(
        [*shared, *(comparable * term for term in shared), comparable * features, is_head, is_face]
    )


def cost(weights: AssociationWeights, terms: Doubles) -> float:
    """The log odds against the pair being one person."""
    return float(weights.of_terms @ terms)


def assign(costs: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The rows and columns of the cheapest pairing. No pair is made against the odds."""
    if not (costs and costs[0]):
        return []
    columns, _ = lap.lapjv(np.array(costs), extend_cost=True, cost_limit=0.0, return_cost=False)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0]
