"""Which track each thing seen belongs to: one cost, of motion and appearance, solved for all."""

import math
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

TERM_COUNT = 8
# The weights come from made-up people, who change less between two views than real ones do, and
# are far more often replaced within one scene. These log odds make up for each.
_REAL_LOOKS, _REAL_SCENE = 0.5, 1.2
# After a cut, place still parts two who look the same.
_TIE_BREAK = 0.02
# Beyond these the head's logit says no more.
_HEAD_LOGITS = (-4.0, 6.0)
# A face is plain to see from this share of its points.
_PLAIN_SHARE = 0.55


class Observation(NamedTuple):
    """A head on this frame."""

    head: Placement
    head_logit: float
    descriptor: Floats
    evidence: Evidence
    face_logit: float = 0.0
    """What the detector and the first stage say together, as far as they were asked."""
    fit: Fit | None = None
    is_strong: bool = False
    """Whether a track may begin on it."""

    @property
    def is_plain(self) -> bool:
        return self.fit is not None and self.fit.features.visible_share > _PLAIN_SHARE


def cost_terms(motion: MotionModel, similarity: float, seen: Observation) -> Doubles:
    near = max(motion.continuity, _TIE_BREAK) * motion.log_odds(seen.head)
    head_logit = sorted((seen.head_logit, *_HEAD_LOGITS))[1]
    confidence, is_bare = seen.fit.confidence if seen.fit else 0.0, seen.evidence is Evidence.HEAD
    of_pair = near, similarity, motion.continuity
    return np.array([1, *of_pair, confidence, seen.face_logit, head_logit, is_bare])


def cost(
    weights: AssociationWeights, motion: MotionModel, similarity: float, seen: Observation
) -> float:
    """The log odds against the pair being one person. It may be someone else, or nobody."""
    stranger, scenery = (weights.of_terms @ cost_terms(motion, similarity, seen)).tolist()
    leniency = _REAL_LOOKS + _REAL_SCENE * motion.continuity
    return math.log(math.exp(stranger) + math.exp(scenery)) - leniency


def assign(costs: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The rows and columns of the cheapest pairing. No pair is made against the odds."""
    if not (costs and costs[0]):
        return []
    columns, _ = lap.lapjv(np.array(costs), extend_cost=True, cost_limit=0.0, return_cost=False)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0]
