"""The online naive Bayes classifier of Eq. 7, and the search for its best box."""

from typing import NamedTuple

import numpy as np

from tracker.imaging.crops import Crop
from tracker.imaging.points import Floats, Shape
from tracker.tracks.compressive.features import compress, gradient_integrals

_LEAST_VARIANCE = 0.04**2
# No one feature may count for more than this, so that a partly covered face still scores.
_MOST_EVIDENCE = 2.5


def _grid(reach: int, pitch: int) -> Shape:
    steps = np.arange(-reach, reach + 1, pitch)
    return np.ravel(steps + 1j * steps[:, None])


# Offsets in pixels of the surroundings, where a face is 28 wide.
_POSITIVES = _grid(1, 1)
_NEGATIVES = np.ravel(np.outer([6, 11, 18], np.exp(2j * np.pi * np.arange(10) / 10)))
_SAMPLES = np.r_[_POSITIVES, _NEGATIVES]
_COARSE_SEARCH = _grid(8, 2)[np.abs(_grid(8, 2)) <= 8.5]


class Measurable(NamedTuple):
    """A crop made ready to be measured."""

    crop: Crop
    integrals: Floats

    @classmethod
    def of(cls, crop: Crop) -> Measurable:
        return cls(crop, gradient_integrals(crop.pixels))

    def features(self, centre: complex, offsets: Shape) -> Floats:
        return compress(self.integrals, self.crop.from_frame(centre) + offsets)


class Classifier(NamedTuple):
    """A Gaussian for each feature, on the face (row 0) and off it (row 1)."""

    means: Floats
    variances: Floats

    @classmethod
    def taught(cls, picture: Measurable, centre: complex) -> Classifier:
        classes = np.split(picture.features(centre, _SAMPLES), [len(_POSITIVES)])
        means = np.array([samples.mean(0) for samples in classes])
        return cls(means, np.array([samples.var(0) + _LEAST_VARIANCE for samples in classes]))

    def blended(self, newer: Classifier, rate: float) -> Classifier:
        """The moments of the mixture of the two."""
        change = newer.means - self.means
        variances = (1 - rate) * (self.variances + rate * change**2) + rate * newer.variances
        return Classifier(self.means + rate * change, variances)

    def scores(self, features: Floats) -> Floats:
        """H(v), as a mean over the features."""
        surprise = (features[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)
        ratios = (surprise[:, 1] - surprise[:, 0]) / 2
        return np.asarray(ratios.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE).mean(1))

    def search(
        self, picture: Measurable, near: complex, reluctance: float
    ) -> tuple[complex, float]:
        """The best centre and its score. A move of one pixel costs `reluctance`."""
        best = 0j
        for pattern in (_COARSE_SEARCH, _POSITIVES):
            offsets = best + pattern
            scores = self.scores(picture.features(near, offsets))
            winner = np.argmax(scores - reluctance * np.abs(offsets))
            best = complex(offsets[winner])
        return near + picture.crop.step * best, float(scores[winner])
