import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.papers.outline import before_bars
from tests.tracker.stage import head
from tracker.imaging.placement import Placement
from tracker.imaging.points import COMPONENTS, LOWER_EDGES, UPPER_EDGES
from tracker.imaging.surroundings import cut_surroundings
from tracker.landmarks.aam.motion_start import main_direction_weights, motion_start
from tracker.landmarks.aam.segmentation import (
    Segmenter,
    chamfer_distance,
    fill_holes,
    map_placement,
)
from tracker.landmarks.aam.shape_model import project
from tracker.landmarks.aam.views import FRONT, choose_view


def test_every_view_has_orthonormal_bases(models):
    for view in models.views:
        bases = view.shape.bases
        assert bases.T @ bases == pytest.approx(np.eye(bases.shape[1]), abs=1e-6)


def test_the_shape_model_can_blink(models, astronaut):
    shut = astronaut.truth.copy()
    upper, lower = UPPER_EDGES[:4], LOWER_EDGES[:4]
    shut[upper] = shut[lower]
    modelled = project(models.views[FRONT].shape, shut)
    open_gap = np.abs(astronaut.truth[upper] - astronaut.truth[lower]).mean()
    assert np.abs(modelled[upper] - modelled[lower]).mean() < 0.25 * open_gap


def test_a_yaw_that_trembles_on_a_border_does_not_switch_views():
    view, seen = None, []
    for yaw in (0, 29, 32, 28, 33, 40, 31, 27, 32, 20, -45):
        seen.append(view := choose_view(yaw, view))
    assert seen == [1, 1, 1, 1, 1, 2, 2, 2, 2, 1, 0]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0, 2 * np.pi))
def test_the_direction_filter_keeps_the_majority(angle):
    moves = np.exp(1j * (angle + np.array([0, 0.1, -0.1, 0.05, 0, 1.5, 3.0, -2.0]))) * 4
    weights = main_direction_weights(np.r_[moves, 0.1])
    assert (weights[:5] > 0.95).all()
    assert not weights[5:].any()


def test_still_points_can_be_the_majority():
    assert main_direction_weights(np.array([0.1, 0.2j, -0.1, 5, 5])).tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("move", [0, 3, 30 - 10j, -20 + 25j])
def test_the_robust_start_finds_a_leap(models, astronaut, move):
    first, second = head(astronaut), head(astronaut, move)
    centre, axis = Placement.of_shape(first.truth)
    before, now = (cut_surroundings(s.picture(), centre, abs(axis)) for s in (first, second))
    start = motion_start(models.views[FRONT].shape, first.truth, before, now, 0j)
    assert np.abs(start - second.truth).mean() < 2


@pytest.mark.parametrize("seed", range(4))
def test_the_distance_transform_is_three_along_and_four_across(seed):
    mask = np.uint8(np.random.default_rng(seed).random((20, 27)) < 0.02) * np.uint8(255)
    steps = np.abs(np.indices(mask.shape)[..., None] - np.argwhere(mask).T[:, None, None])
    assert chamfer_distance(mask) == pytest.approx((3 * steps.max(0) + steps.min(0)).min(-1) / 3)


def test_holes_are_filled_and_bays_are_not():
    mask = np.zeros((9, 9), np.uint8)
    mask[1:8, 1:8] = 255
    mask[2, 1:3] = 0
    expected = mask.copy()
    mask[5, 4:6] = 0
    assert (fill_holes(mask) == expected).all()


def _mask_at(segmentation, shape, points):
    origin, step = map_placement(Placement.of_shape(shape))
    on_map = (points - origin) / step
    return segmentation.mask[on_map.imag.round().astype(int), on_map.real.round().astype(int)] > 0


def test_segmentation_parts_a_face_from_its_background(astronaut):
    staged = head(astronaut)
    found = Segmenter().segment(before_bars(staged), staged.truth, True)
    beyond_the_jaw = staged.truth[2:15] + 0.2 * (staged.truth[2:15] - staged.truth[30])
    assert _mask_at(found, staged.truth, staged.truth[COMPONENTS]).mean() > 0.9
    assert not _mask_at(found, staged.truth, beyond_the_jaw).any()


def test_the_face_colour_is_relearned_only_from_a_good_fit(astronaut):
    staged, segmenter = head(astronaut), Segmenter()
    segmenter.segment(before_bars(staged), staged.truth, True)
    under_blue_light = (before_bars(staged) * np.array([1, 0.7, 0.3])).astype(np.uint8)
    assert segmenter.segment(under_blue_light, staged.truth, False) is None
    assert segmenter.segment(under_blue_light, staged.truth, True) is not None


def test_grey_video_is_not_segmented(astronaut):
    grey = cv2.cvtColor(cv2.cvtColor(astronaut.image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    assert Segmenter().segment(grey, astronaut.truth, True) is None
