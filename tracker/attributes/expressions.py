"""Expression coefficients that read zero on a resting face, whoever's it is."""

import math
from typing import NamedTuple

import numpy as np

from tracker.attributes.shape_cues import CueModel
from tracker.imaging.expression_names import EXPRESSIONS
from tracker.imaging.points import Doubles

# A person's rest falls to a lower reading in the first time, and rises to a higher in the second.
# So it settles within seconds, and an expression that is held does not become the rest.
_FALLING_MS, _RISING_MS = 700.0, 90_000.0


class ExpressionRanges(NamedTuple):
    """What the networks say of each coefficient, among many people."""

    usual_rest: Doubles
    highest_rest: Doubles
    """More than this is an expression, even on the first frame."""
    full: Doubles


class ExpressionModel(NamedTuple):
    ranges: ExpressionRanges
    cues: CueModel


def coefficients(ranges: ExpressionRanges, said: Doubles, rest: Doubles) -> dict[str, float]:
    shares = np.minimum(np.maximum((said - rest) / (ranges.full - rest), 0), 1)
    return dict(zip(EXPRESSIONS, shares.tolist(), strict=True))


def learn_rest(
    ranges: ExpressionRanges, rest: Doubles | None, said: Doubles, elapsed_ms: float
) -> Doubles:
    """One person's resting face, after one more frame."""
    said = np.minimum(said, ranges.highest_rest)
    if rest is None:
        return said
    falling, rising = (1 - math.exp(-elapsed_ms / span) for span in (_FALLING_MS, _RISING_MS))
    return rest + np.where(said < rest, falling, rising) * (said - rest)
