import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tracker.attributes.head import measure
from tracker.imaging.points import as_shape, mirrored
from training.head import factorise

quick = settings(derandomize=True, deadline=None, max_examples=60)
angles = st.floats(-45, 45)


def view_of(points, yaw, pitch, roll=0):
    """With y down and z away, the nose goes right and up for negative turns about y and x."""
    turned = Rotation.from_euler("xyz", [-pitch, -yaw, roll], degrees=True).apply(points)
    return as_shape(turned[:, :2])


def test_the_signs(models):
    def turned(*by):
        shape = view_of(models.head.points, *by)
        return (
            measure(models.head, shape)[0],
            shape[30] - view_of(models.head.points, 0, 0)[30],
            shape,
        )

    pose, nose_move, _ = turned(20, 0)
    assert nose_move.real > 0 and pose.yaw == pytest.approx(20)
    pose, nose_move, _ = turned(0, 20)
    assert nose_move.imag < 0 and pose.pitch > 15
    pose, _, shape = turned(0, 0, 20)
    assert shape[45].imag > shape[36].imag and pose.roll == pytest.approx(20)


@quick
@given(angles, angles, st.floats(-120, 120), st.complex_numbers(max_magnitude=4000))
def test_moving_and_turning_the_picture_changes_only_roll(models, yaw, pitch, roll, shift):
    shape = view_of(models.head.points, yaw, pitch)
    before, after = (
        measure(models.head, s)[0]
        for s in (shape, shift + 90 * np.exp(1j * np.radians(roll)) * shape)
    )
    assert (after.yaw, after.pitch, after.roll) == pytest.approx(
        (before.yaw, before.pitch, before.roll + roll), abs=1e-4
    )


@quick
@given(angles, angles, angles)
def test_a_mirror_negates_yaw_and_roll(models, yaw, pitch, roll):
    shape = view_of(models.head.points, yaw, pitch, roll)
    seen, reflected = (measure(models.head, s)[0] for s in (shape, mirrored(shape)))
    assert (-reflected.yaw, reflected.pitch, -reflected.roll) == pytest.approx(
        (seen.yaw, seen.pitch, seen.roll), abs=0.01
    )


@quick
@given(angles, st.floats(-25, 25))
def test_openness_holds_as_the_head_turns(models, yaw, pitch):
    ahead, turned = (
        measure(models.head, view_of(models.head.points, *by))[1] for by in ((0, 0), (yaw, pitch))
    )
    assert (turned.left_eye, turned.mouth) == pytest.approx((ahead.left_eye, ahead.mouth), abs=0.12)


def test_left_is_the_subjects_own(models, astronaut):
    winking = astronaut.truth.copy()
    winking[[43, 44]] = winking[[47, 46]]
    assert winking[43].real > winking[37].real
    openness = measure(models.head, winking)[1]
    assert openness.left_eye == 0 and openness.right_eye > 0.6


def test_factorisation_recovers_a_shape_from_its_views():
    random = np.random.default_rng(0)
    points = random.normal(size=(30, 3))
    points -= points.mean(0)
    views = np.array([view_of(points, *random.uniform(-40, 40, 3)) for _ in range(50)])
    found, true = (p @ p.T for p in (factorise(views), points))
    assert found / found.trace() == pytest.approx(true / true.trace(), abs=1e-8)
