import numpy as np
import pytest

from benchmarks.accuracy.crossings import cross
from benchmarks.boxes import bounds
from tests.tracker.stage import WALL, head, id_on, picture_of
from tracker import Options, Tracker, find_faces


def test_everyone_is_found_on_the_first_frame(astronaut, hopper):
    places = [complex(x, y) for x in range(-280, 281, 80) for y in (-165, -55, 55, 165)]
    heads = [head((astronaut, hopper)[n % 2], place, 50) for n, place in enumerate(places)]
    result = Tracker(Options(max_faces=32)).update(picture_of(*heads))
    assert sorted(id_on(result, staged) for staged in heads) == list(range(1, 33))


@pytest.mark.parametrize("arrival", [1, 4, 8, 11])
def test_a_newcomer_is_found_within_half_a_second(astronaut, hopper, arrival):
    tracker, first, second = (
        Tracker(Options(2)),
        head(astronaut, -150),
        head(hopper, 240 + 170j, 36),
    )
    for _ in range(arrival):
        tracker.update(picture_of(first))
    result = [tracker.update(picture_of(first, second)) for _ in range(15)][-1]
    assert (id_on(result, first), id_on(result, second)) == (1, 2)


def test_a_small_dim_face_is_noticed_in_a_room_that_has_long_been_still(astronaut):
    tracker, staged = Tracker(), head(astronaut, 200 + 100j, 30)
    for _ in range(40):
        tracker.update(WALL // 5)
    frame = picture_of(staged) // 5
    assert id_on([tracker.update(frame) for _ in range(15)][-1], staged) == 1


@pytest.mark.parametrize("empty_frames", range(0, 14))
def test_the_largest_face_is_chosen_whenever_they_come(astronaut, hopper, empty_frames):
    tracker, small, large = Tracker(), head(astronaut, -200 - 100j, 45), head(hopper, 120, 130)
    for _ in range(empty_frames):
        tracker.update(WALL)
    frame = picture_of(small, large)
    assert id_on([tracker.update(frame) for _ in range(15)][-1], large) == 1


def choose(tracker, staged):
    tracker.follow(bounds(np.c_[staged.truth.real, staged.truth.imag]))


@pytest.mark.parametrize("arrival", [2, 3, 4])
def test_a_large_newcomer_is_found_within_three_frames(astronaut, hopper, arrival):
    tracker, first, second = Tracker(Options(2)), head(astronaut, -150), head(hopper, 200, 50)
    for _ in range(arrival):
        tracker.update(picture_of(first))
    assert id_on([tracker.update(picture_of(first, second)) for _ in range(3)][-1], second) == 2


@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_much_larger_face_that_stays_takes_the_place_unless_the_caller_chose(
    astronaut, hopper, is_chosen
):
    tracker, small, large = Tracker(), head(astronaut, -200, 50), head(hopper, 120, 150)
    if is_chosen:
        choose(tracker, small)
    tracker.update(picture_of(small))
    results = [tracker.update(picture_of(small, large)) for _ in range(40)]
    assert {id_on(result, small) for result in results[:14]} == {1}
    assert (id_on(results[-1], small), id_on(results[-1], large)) == (
        (1, None) if is_chosen else (None, 2)
    )


@pytest.mark.parametrize("away_s", [1, 9])
def test_someone_who_returns_gets_their_id_and_place_back_from_a_poster(astronaut, hopper, away_s):
    tracker, user, poster = (
        Tracker(Options(fps=10)),
        head(hopper, -80, 130),
        head(astronaut, 230 - 130j, 40),
    )
    for shown, seconds in (((user, poster), 1), ((poster,), away_s), ((user, poster), 1)):
        frame = picture_of(*shown)
        result = [tracker.update(frame) for _ in range(10 * seconds)][-1]
        assert id_on(result, shown[0]) == (1 if shown[0] is user else 2)


def test_a_chosen_face_is_the_last_to_be_dropped(astronaut, hopper):
    tracker, small, large = Tracker(Options(2)), head(astronaut, -200, 50), head(hopper, 120, 150)
    tracker.update(picture_of(small, large))
    choose(tracker, small)
    chosen_id = id_on(tracker.update(picture_of(small, large)), small)
    tracker = Tracker.restore(tracker.snapshot(), Options(2))
    tracker.options = Options(1)
    assert (
        id_on([tracker.update(picture_of(small, large)) for _ in range(30)][-1], small) == chosen_id
    )


def test_a_lost_track_does_not_take_up_a_neighbour(astronaut, hopper):
    tracker, first, neighbour = Tracker(), head(astronaut, -60, 105), head(hopper, 60)
    for _ in range(10):
        assert id_on(tracker.update(picture_of(first, neighbour)), first) == 1
    assert {id_on(tracker.update(picture_of(neighbour)), neighbour) for _ in range(20)} == {None, 2}


def test_follow_picks_a_face_and_can_change_its_mind(astronaut, hopper):
    tracker, heads = Tracker(), (head(astronaut, -200, 50), head(hopper, 120, 150))
    for number, staged in enumerate(heads, 1):
        choose(tracker, staged)
        result = tracker.update(picture_of(*heads))
        assert len(result.faces) == 1 and id_on(result, staged) == number


def test_ids_stay_as_one_leaves_and_one_hides(astronaut, hopper):
    tracker, left, right = Tracker(Options(4)), head(astronaut, -150, 110), head(hopper, 150)
    for shown, frames in (((left, right), 5), ((right,), 30), ((left, right), 15)):
        result = [tracker.update(picture_of(*shown)) for _ in range(frames)][-1]
        assert len(result.faces) == len(shown) and id_on(result, right) == 2
    assert id_on(result, left) == 1


def test_a_newcomer_beside_another_does_not_wait_for_one_who_left_far_away(astronaut, hopper):
    tracker, stays = Tracker(Options(3)), head(astronaut, 150, 60)
    for heads in [(stays, head(astronaut, -250 - 120j, 40))] * 10 + [(stays,)] * 10:
        tracker.update(picture_of(*heads))
    newcomer = head(hopper, 222, 60)
    assert id_on([tracker.update(picture_of(stays, newcomer)) for _ in range(4)][-1], newcomer) == 3


@pytest.mark.parametrize("seed", range(4))
def test_ids_stay_with_people_who_cross(astronaut, hopper, seed):
    pair = (astronaut, hopper) if seed % 2 else (hopper, astronaut)
    behind, in_front = cross(pair, WALL, lambda: Tracker(Options(2)), seed)
    assert behind[-1] == behind[0] != in_front[0] == in_front[-1]
    assert len({*behind, *in_front} - {0}) == 2


def test_two_tracks_never_settle_on_one_face_even_of_twins(astronaut):
    tracker = Tracker(Options(2))
    for gap in [*range(200, 0, -8), *[0] * 45]:
        result = tracker.update(picture_of(head(astronaut, -gap), head(astronaut)))
    assert [face.state for face in result.faces] == ["tracked"]


def test_stills_come_largest_first(astronaut, hopper):
    frame = picture_of(head(astronaut, -200, 40), head(hopper, 0, 120), head(astronaut, 200, 70))
    assert [round(face.box.width, -1) for face in find_faces(frame)] == pytest.approx(
        [120, 70, 40], abs=10
    )
    assert len(find_faces(frame, min_face_px=90)) <= 2
    assert find_faces(frame, max_faces=1)[0].box.width > 100
