"""Which track each thing seen belongs to: one cost, of motion and appearance, solved for all."""

from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from tracker.imaging.placement import Placement
from tracker.imaging.points import Doubles, Floats
from tracker.landmarks.alignment import Fit
from tracker.models.weights import AssociationWeights
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.motion import MotionModel

TERM_COUNT = 7
# The weights come from made-up people, who change less between two views than real ones do.
_LENIENCY = 0.75
# A face is plain to see from this share of its points.
_PLAIN_SHARE = 0.55


class Observation(NamedTuple):
    """A head on this frame."""

    head: Placement
    head_logit: float
    descriptor: Floats
    evidence: Evidence
    fit: Fit | None = None
    is_strong: bool = False
    """Whether a track may begin on it."""

    @property
    def is_plain(self) -> bool:
        return self.fit is not None and self.fit.features.visible_share > _PLAIN_SHARE


def cost_terms(motion: MotionModel, similarity: float, seen: Observation) -> Doubles:
    """A face is weighed apart from a bare box, since a stranger may stand just where one was."""
    near, has_face = motion.log_odds(seen.head), 0.0 if seen.fit is None else seen.fit.confidence
    of_face = has_face, has_face * max(near, 0), has_face * min(near, 0), has_face * similarity
    return np.array([1, near, similarity, *of_face])


def cost(weights: AssociationWeights, terms: Doubles) -> float:
    """The log odds against the pair being one person."""
    return float(weights.of_terms @ terms) - _LENIENCY


def assign(costs: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The rows and columns of the cheapest pairing. No pair is made against the odds."""
    if not (costs and costs[0]):
        return []
    columns, _ = lap.lapjv(np.array(costs), extend_cost=True, cost_limit=0.0, return_cost=False)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0]
