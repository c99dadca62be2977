"""One face, through streams as they really come."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from benchmarks.filming import Camera
from tests.tracker.stage import WALL, head, id_on, miss_px, picture_of, states
from tracker import Options, Tracker, find_faces
from tracker.options import METHODS


def points_of(frames, options=None):
    tracker = Tracker(options)
    return np.array([tracker.update(frame).faces[0].landmarks for frame in frames])


@pytest.mark.parametrize("method", METHODS)
def test_each_method_holds_a_real_face(clip, method):
    tracker, fitted = Tracker(Options(method=method)), 0
    for frame in clip[:60]:
        (face,) = tracker.update(frame).faces
        seen = find_faces(frame, max_faces=1)[0].box
        assert face.id == 1
        assert abs(face.box.x + face.box.width / 2 - seen.x - seen.width / 2) < 0.25 * seen.width
        fitted += face.landmarks is not None
    # The AAM alone may give up on the last frames, where the mouth opens wide.
    assert fitted in {"ct": [0], "aam": [58, 59, 60]}.get(method, [60])


def test_the_same_frames_give_the_same_points_on_any_thread(clip):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(points_of, [clip[:40]] * 3)
    assert all((other == first).all() for other in others)


def test_the_aam_steadies_what_sdm_finds(astronaut):
    camera, picture = Camera(), head(astronaut).picture()
    frames = [camera.shoot(picture) for _ in range(40)]
    bare, glued, default = (
        points_of(frames, options)[10:].std(0).mean()
        for options in (Options(method="sdm", smoothing=0), Options(smoothing=0), Options())
    )
    assert default < glued < 0.75 * bare


def test_a_covered_face_coasts_with_nothing_invented_and_comes_back(astronaut):
    tracker, staged = Tracker(), head(astronaut)
    covered = cv2.rectangle(staged.picture(), (262, 180), (378, 305), (90, 90, 90), cv2.FILLED)
    for _ in range(5):
        before = tracker.update(staged.picture()).faces[0]
    for _ in range(6):
        (face,) = tracker.update(covered).faces
        assert (face.id, face.state) == (1, "coasting")
        assert face.landmarks is face.visibility is face.pose is face.openness is None
        assert face.box.height == pytest.approx(before.box.height, rel=0.05)
    assert states(tracker.update(staged.picture())) == [(1, "tracked")]


def test_visibility_is_low_under_a_cover_and_past_the_edge(astronaut):
    staged = head(astronaut)
    mouth = round(staged.truth[33].imag) + 3
    covered = cv2.rectangle(staged.picture(), (250, mouth), (390, 400), (60, 90, 60), cv2.FILLED)
    visibility = find_faces(covered)[0].visibility
    assert visibility[48:].mean() < 0.5 < 0.8 < visibility[36:48].mean()
    face = find_faces(staged.picture()[:, 290:])[0]
    outside = face.landmarks[:, 0] < -0.5
    assert outside.any() and not face.visibility[outside].any()


def test_a_black_frame_costs_nothing_but_itself(clip):
    tracker = Tracker()
    for frame in clip[:10]:
        tracker.update(frame)
    assert all(face.landmarks is None for face in tracker.update(np.zeros_like(clip[0])).faces)
    assert states(tracker.update(clip[10])) == [(1, "tracked")]


def test_a_cut_ends_the_face_at_once_and_its_id_after_ten_seconds(astronaut):
    tracker, picture = Tracker(), head(astronaut).picture()
    tracker.update(picture)
    results = [tracker.update(WALL) for _ in range(310)]
    assert not any(result.faces for result in results)
    assert states(tracker.update(picture)) == [(2, "tracked")]


def test_a_cut_to_another_person_in_the_same_place_gives_a_new_id(astronaut, hopper):
    tracker = Tracker()
    for _ in range(10):
        tracker.update(head(astronaut).picture())
    ids = [id_on(tracker.update(head(hopper).picture()), head(hopper)) for _ in range(16)]
    assert set(ids) == {2}


@pytest.mark.parametrize("size", [(320, 240), (1280, 960), (641, 479)])
def test_the_id_survives_a_change_of_frame_size(astronaut, size):
    tracker, staged = Tracker(), head(astronaut, 120 - 60j)
    for _ in range(5):
        tracker.update(staged.picture())
    result = tracker.update(cv2.resize(staged.picture(), size, interpolation=cv2.INTER_AREA))
    scale = size[0] / 640
    assert states(result) == [(1, "tracked")]
    assert miss_px(result.faces[0], (staged.truth + 0.5 + 0.5j) * scale - 0.5 - 0.5j) < 2.5 * scale


def test_one_frame_a_second(astronaut):
    tracker = Tracker()
    for second, offset in enumerate((0, 60, -70 + 40j, 100, 20 - 80j)):
        staged = head(astronaut, offset)
        result = tracker.update(staged.picture(), 1000.0 * second)
        assert states(result) == [(1, "tracked")]
        assert miss_px(result.faces[0], staged.truth) < 2


def test_photos_seconds_apart_are_each_tracked(astronaut, hopper):
    tracker = Tracker()
    for index, offset in enumerate((0, 10, -200, 150j, 150j, 200)):
        staged = head((astronaut, hopper)[index % 2], offset, (100, 60, 140)[index % 3])
        result = tracker.update(staged.picture(), 4000.0 * index)
        assert len(result.faces) == 1 and id_on(result, staged)


def test_frames_of_opposite_extremes_leave_the_tracker_sound(clip):
    tracker = Tracker()
    tracker.update(clip[0])
    for index in range(200):
        tracker.update(np.zeros((1, 5000) if index % 2 else (5000, 1), np.uint8))
    assert Tracker.restore(tracker.snapshot()).update(clip[0]).faces[0].state == "tracked"


def test_repeated_frames_stay_put(clip):
    points = points_of([clip[0]] * 60)
    assert np.abs(points[-1] - points[0]).mean() < 0.3
    assert np.abs(points[-1] - points[-2]).max() < 0.02


@pytest.mark.parametrize(
    "stamps", [(0, 33, 10, 43), (0, 33, 9e12, 9e12 + 33), (5, 5, 5, 5), (-1e308, 1e308, 0, 1)]
)
def test_timestamps_that_stall_leap_or_go_back(clip, stamps):
    tracker = Tracker()
    for frame, stamp in zip(clip, stamps, strict=False):
        result = tracker.update(frame, stamp)
        assert (result.timestamp_ms, states(result)) == (stamp, [(1, "tracked")])


def test_a_head_rolled_gradually_to_a_right_angle(astronaut):
    tracker, rolls = Tracker(), []
    for degrees in range(0, 91, 3):
        staged = head(astronaut, size=100 * np.exp(1j * np.radians(degrees)))
        (face,) = tracker.update(staged.picture()).faces
        assert face.id == 1 and miss_px(face, staged.truth) < 2
        rolls.append(face.pose.roll)
    assert rolls[-1] - rolls[0] == pytest.approx(90, abs=2)


def test_fast_motion(astronaut):
    tracker = Tracker()
    for index in range(40):
        staged = head(astronaut, 200 * np.sin(index / 4) + 80j * np.sin(index / 3))
        result = tracker.update(picture_of(staged))
        assert states(result) == [(1, "tracked")] and miss_px(result.faces[0], staged.truth) < 3


def test_a_caller_may_reuse_its_buffer_and_change_a_result(clip):
    tracker, buffer, seen = Tracker(), np.empty_like(clip[0]), []
    for frame in clip[:20]:
        buffer[:] = frame
        face = tracker.update(buffer).faces[0]
        seen.append(face.landmarks.copy())
        buffer[:], face.landmarks[:], face.visibility[:] = 0, 0, 0
    assert (seen == points_of(clip[:20])).all()


@pytest.mark.parametrize(
    "store",
    [
        np.asfortranarray,
        lambda frame: frame[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda frame: frame.repeat(2, 1)[:, ::2],
        lambda frame: np.dstack([frame, frame])[..., :3],
    ],
)
def test_how_an_array_lies_in_memory_changes_nothing(clip, store):
    assert (points_of(map(store, clip[:10])) == points_of(clip[:10])).all()


def test_grey_frames_give_nearly_the_same_points(clip):
    grey = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in clip[:30]]
    assert np.abs(points_of(grey) - points_of(clip[:30])).mean() < 0.1
