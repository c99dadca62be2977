import numpy as np
import pytest

from tests.tracker.stage import head
from tracker.imaging.placement import Placement
from tracker.imaging.surroundings import cut_surroundings
from tracker.tracks.compressive.classifier import Classifier, Measurable
from tracker.tracks.compressive.features import (
    BOX_PX,
    MEASUREMENT_MATRIX,
    compress,
    gradient_integrals,
)


def _evidence(staged, centre):
    return Measurable.of(cut_surroundings(staged.picture(), centre, 100))


def test_features_are_the_sparse_matrix_times_the_rectangle_sums():
    pixels = np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8)
    integrals = gradient_integrals(pixels)
    box = np.diff(np.diff(integrals.astype(float), axis=1), axis=2)[
        :, 7 : 7 + BOX_PX, 12 : 12 + BOX_PX
    ]
    expected = [
        sum(
            sign * box[channel, top:bottom, left:right].mean()
            for sign, channel, left, top, right, bottom in row
        )
        for row in MEASUREMENT_MATRIX
    ] / (box[-1].mean() + 0.1)
    centre = complex(12, 7) + (BOX_PX - 1) / 2 * (1 + 1j)
    assert compress(integrals, np.array([centre]))[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("move", [0, 18, -14 + 14j])
def test_the_classifier_finds_the_box_that_it_was_taught(astronaut, move):
    centre = Placement.of_shape(head(astronaut).truth).centre
    classifier = Classifier.taught(_evidence(head(astronaut), centre), centre)
    found, score = classifier.search(_evidence(head(astronaut, move), centre), centre, 0.0)
    assert abs(found - centre - move) < 4
    assert score > 0


def test_it_scores_another_face_lower(astronaut, hopper):
    centre = Placement.of_shape(head(astronaut).truth).centre
    own, other = (_evidence(head(photo), centre) for photo in (astronaut, hopper))
    classifier = Classifier.taught(own, centre)
    theirs, ours = (
        classifier.scores(p.features(centre, np.zeros(1, complex))) for p in (other, own)
    )
    assert theirs < 0 < ours


def test_blending_gives_the_moments_of_the_pooled_samples():
    random = np.random.default_rng(0)
    older, newer = random.normal(0, 1, (85, 2, 3)), random.normal(2, 3, (15, 2, 3))
    blended = Classifier(older.mean(0), older.var(0)).blended(
        Classifier(newer.mean(0), newer.var(0)), 0.15
    )
    assert blended.means == pytest.approx(np.r_[older, newer].mean(0))
    assert blended.variances == pytest.approx(np.r_[older, newer].var(0))
