"""How likely a fit is to be right, learned from the signs that each stage gives."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles

# A fit is right if its mean point error is under this many face sizes.
RIGHT_ERROR = 0.075


class Signs(NamedTuple):
    """A sign that is not known is NaN."""

    face_logit: float
    log_expected_error: float
    log_correction: float
    """How far SDM had to move the first stage's points."""
    visible_share: float
    template_similarity: float
    """Between this frame's descriptors and the last one's: Algorithm 1's own score."""
    appearance_error: float
    """The AAM's reconstruction error over its threshold of loss."""


class Judge(NamedTuple):
    """A network with one small hidden layer."""

    centres: Doubles
    spreads: Doubles
    hidden: Doubles
    """(units, signs + 1), biases last."""
    output: Doubles

    def confidence(self, signs: Signs) -> float:
        return _judge(*self, np.array(signs))


@short_kernel
def _judge(
    centres: Doubles, spreads: Doubles, hidden: Doubles, output: Doubles, signs: Doubles
) -> float:
    logit = output[-1]
    for unit in range(len(hidden)):
        total = hidden[unit, -1]
        for index, sign in enumerate(signs):
            if not np.isnan(sign):
                total += hidden[unit, index] * (sign - centres[index]) / spreads[index]
        logit += output[unit] * np.tanh(total)
    return float(1 / (1 + np.exp(-logit)))
