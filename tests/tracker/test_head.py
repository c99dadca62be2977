"""Rotations, and what is read from a shape with them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker.attributes.head import rotation_of, size_of
from tracker.attributes.openness import openness_of
from tracker.imaging.points import LEFT_EYE, as_shape
from tracker.imaging.rotations import MIRROR, from_angles, nearest_rotation, rolled, to_angles

quick = settings(derandomize=True, deadline=None, max_examples=60)
yaws, pitches, rolls = st.floats(-85, 85), st.floats(-60, 60), st.floats(-179, 179)
SEEN = np.ones(68)


def view_of(points, *angles):
    return as_shape(points @ from_angles(*angles)[:2].T)


def test_the_signs(models):
    def nose_move(*angles):
        return view_of(models.head.points, *angles)[30] - view_of(models.head.points, 0, 0, 0)[30]

    assert nose_move(20, 0, 0).real > 0 and nose_move(0, 20, 0).imag < 0
    tipped = view_of(models.head.points, 0, 0, 20)
    assert tipped[45].imag > tipped[36].imag


@quick
@given(yaws | st.floats(95, 110), pitches, rolls)
def test_angles_are_pitch_then_yaw_then_roll_out_past_profile(yaw, pitch, roll):
    rotation = Rotation.from_euler("xyz", [-pitch, -yaw, roll], degrees=True).as_matrix()
    assert from_angles(yaw, pitch, roll) == pytest.approx(rotation, abs=1e-9)
    assert from_angles(*to_angles(rotation)) == pytest.approx(rotation, abs=1e-6)
    if yaw < 90:
        assert to_angles(rotation) == pytest.approx((yaw, pitch, roll), abs=1e-6)


@quick
@given(yaws, pitches, rolls)
def test_turning_a_picture_changes_only_roll_and_a_mirror_negates_it_and_yaw(yaw, pitch, roll):
    turned = rolled(from_angles(yaw, pitch, 0), 3 * np.exp(1j * np.radians(roll)))
    assert to_angles(turned) == pytest.approx((yaw, pitch, roll), abs=1e-6)
    assert to_angles(turned * MIRROR) == pytest.approx((-yaw, pitch, -roll), abs=1e-6)


@quick
@given(yaws, pitches, rolls, st.integers(0, 99))
def test_a_rough_matrix_becomes_the_nearest_rotation(yaw, pitch, roll, seed):
    rough = 0.8 * from_angles(yaw, pitch, roll) + np.random.default_rng(seed).normal(0, 0.1, (3, 3))
    left, _, right = np.linalg.svd(rough)
    assert nearest_rotation(rough) == pytest.approx(left @ right, abs=1e-6)


@quick
@given(yaws, pitches, rolls, st.complex_numbers(max_magnitude=4000))
def test_a_view_of_the_rigid_face_gives_back_its_rotation_and_size(models, yaw, pitch, roll, shift):
    shape, rotation = (
        shift + 90 * view_of(models.head.points, yaw, pitch, roll),
        from_angles(yaw, pitch, roll),
    )
    assert rotation_of(models.head.to_camera, shape) == pytest.approx(rotation, abs=1e-5)
    assert size_of(models.head.to_camera, shape, rotation) == pytest.approx(90)


@quick
@given(st.floats(-45, 45), st.floats(-25, 25), rolls)
def test_openness_holds_as_the_head_turns(models, yaw, pitch, roll):
    ahead, turned = (
        openness_of(view_of(models.head.points, *by), SEEN, from_angles(*by), 1.0)
        for by in ((0, 0, 0), (yaw, pitch, roll))
    )
    assert (turned.left_eye, turned.mouth) == pytest.approx((ahead.left_eye, ahead.mouth), abs=0.15)


def test_left_is_the_subjects_own_and_a_hidden_eye_has_no_openness(models):
    winking = view_of(models.head.points, 0, 0, 0)
    winking[[43, 44]] = winking[[47, 46]]
    assert winking[43].real > winking[37].real
    openness = openness_of(winking, SEEN, np.eye(3), 1.0)
    assert openness.left_eye == 0 and openness.right_eye > 0.9
    hidden = openness_of(winking, SEEN * ~np.isin(np.arange(68), LEFT_EYE), np.eye(3), 1.0)
    assert hidden.left_eye is None and hidden.right_eye == openness.right_eye
