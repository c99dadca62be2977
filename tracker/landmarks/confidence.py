"""How likely a fit is to be right, learned from the features that each stage gives."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.kernel import short_kernel
from tracker.imaging.points import Doubles

# A fit is right if its mean point error is under this many face sizes.
RIGHT_ERROR = 0.075


class Features(NamedTuple):
    """A feature that is not known is NaN."""

    face_logit: float
    log_expected_error: float
    log_correction: float
    """How far SDM had to move the first stage's points."""
    visible_share: float
    template_similarity: float
    """Between this frame's descriptors and the last one's: Algorithm 1's own score."""
    appearance_error: float
    """The AAM's reconstruction error over its threshold of loss."""


class ConfidenceModel(NamedTuple):
    """A network with one small hidden layer."""

    centres: Doubles
    spreads: Doubles
    hidden: Doubles
    """(units, features + 1), biases last."""
    output: Doubles

    def of(self, features: Features) -> float:
        return _confidence(*self, np.array(features))


@short_kernel
def _confidence(
    centres: Doubles, spreads: Doubles, hidden: Doubles, output: Doubles, features: Doubles
) -> float:
    logit = output[-1]
    for unit in range(len(hidden)):
        total = hidden[unit, -1]
        for index, feature in enumerate(features):
            if not np.isnan(feature):
                total += hidden[unit, index] * (feature - centres[index]) / spreads[index]
        logit += output[unit] * np.tanh(total)
    return float(1 / (1 + np.exp(-logit)))
