"""Faces that are hidden in part, too close, or not the usual way up."""

import cv2
import numpy as np
import pytest

from tests.tracker.stage import head, miss_px, picture_of, states
from tracker import Tracker, find_faces
from tracker.imaging.points import LEFT_EYE, MOUTH, RIGHT_EYE


def pixel(point):
    return round(point.real), round(point.imag)


def roll_miss(face, degrees):
    return abs((face.pose.roll - degrees + 180) % 360 - 180)


def test_open_eyes_read_as_open(astronaut, hopper):
    for photo in (astronaut, hopper):
        openness = find_faces(photo.image)[0].openness
        assert min(openness.left_eye, openness.right_eye) > 0.85


def test_dark_glasses_give_no_claim_about_the_eyes(astronaut):
    staged = head(astronaut, size=140)
    picture = staged.picture()
    for eye in (RIGHT_EYE, LEFT_EYE):
        cv2.ellipse(
            picture, pixel(staged.truth[eye].mean() + 3j), (26, 19), 0, 0, 360, (25,) * 3, -1
        )
    (face,) = find_faces(picture)
    assert face.visibility[36:48].max() < 0.5 < face.visibility[MOUTH].min()
    assert face.openness.left_eye is face.openness.right_eye is None
    assert face.openness.mouth is not None


def test_a_mask_gives_no_claim_about_the_mouth(astronaut):
    staged = head(astronaut, size=140)
    outline = np.array([pixel(point) for point in staged.truth[[*range(2, 15), 29]]])
    (face,) = find_faces(cv2.fillPoly(staged.picture(), [outline], (230, 210, 190)))
    assert face.openness.mouth is None and face.openness.left_eye > 0.8


def test_a_face_that_overflows_the_frame(astronaut):
    staged = head(astronaut, size=620)
    (face,) = find_faces(staged.picture())
    assert miss_px(face, staged.truth) < 0.04 * 620
    assert states(Tracker().update(staged.picture())) == [(1, "tracked")]


@pytest.mark.parametrize("degrees", range(-180, 180, 30))
def test_a_large_face_is_found_at_any_roll(hopper, degrees):
    staged = head(hopper, size=130 * np.exp(1j * np.radians(degrees)))
    (face,) = find_faces(picture_of(staged))
    assert miss_px(face, staged.truth) < 4 and roll_miss(face, degrees) < 8


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_turned_camera_is_tracked_within_a_second_and_never_as_upright(clip, quarter_turns):
    tracker, frames = Tracker(), [np.rot90(frame, quarter_turns) for frame in clip[:70]]
    tracker.update(np.zeros_like(frames[0]))
    results = [tracker.update(frame) for frame in frames]
    assert all(states(result) == [(1, "tracked")] for result in results[30:])
    posed = [face for result in results for face in result.faces if face.pose]
    assert max(roll_miss(face, -90 * quarter_turns) for face in posed) < 30


@pytest.mark.parametrize("size", [28, 40])
def test_a_small_face_that_is_upside_down_gets_no_upright_fit(astronaut, hopper, size):
    frame = picture_of(head(astronaut, -100, -size), head(hopper, 100, -size))
    assert all(roll_miss(face, 180) < 30 for face in find_faces(frame) if face.pose)
    tracker = Tracker()
    results = [tracker.update(frame, 100.0 * index) for index in range(70)]
    assert all(roll_miss(face, 180) < 30 for result in results for face in result.faces)
    assert results[-1].faces
