"""The decisions of tracking, with no images."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker.imaging.placement import Placement, TakenPlaces
from tracker.tracks import places
from tracker.tracks.association import assign
from tracker.tracks.life_cycle import Evidence, State, transition
from tracker.tracks.motion import FIT_NOISE, MotionModel

quick = settings(derandomize=True, deadline=None, max_examples=80)

TABLE = """
tentative  landmarks  place  0      tracked
tentative  landmarks  none   0      tentative
tentative  nothing    none   900    tentative
tentative  nothing    none   1100   ended
tracked    landmarks  place  0      tracked
tracked    face       place  0      coasting
tracked    head       place  33     coasting
tracked    nothing    none   33     lost
tracked    nothing    none   60000  lost
tracked    landmarks  none   0      lost
coasting   landmarks  place  0      tracked
coasting   face       place  0      coasting
coasting   head       place  3900   coasting
coasting   head       place  4100   lost
coasting   head       none   33     lost
coasting   nothing    place  33     lost
lost       landmarks  place  0      tracked
lost       landmarks  none   0      lost
lost       face       place  0      coasting
lost       head       place  500    coasting
lost       head       place  4100   lost
lost       nothing    none   9900   lost
lost       nothing    none   10100  ended
"""


@pytest.mark.parametrize("row", TABLE.strip().splitlines())
def test_the_table_of_transitions(row):
    state, evidence, place, faceless_ms, expected = row.split()
    after = transition(State(state), Evidence[evidence.upper()], place == "place", int(faceless_ms))
    assert after is State(expected)


def test_an_ended_track_cannot_go_on():
    with pytest.raises(ValueError, match="ended"):
        transition(State.ENDED, Evidence.LANDMARKS, True, 0)


def moving(pace, frames=30):
    motion = MotionModel(Placement(0j, 50 + 0j))
    for index in range(1, frames + 1):
        motion.predict(20)
        motion.correct(Placement(pace * index + 0j, 50 + 0j), FIT_NOISE)
    return motion


@quick
@given(st.floats(1, 3000), st.integers(2, 40))
def test_a_prediction_is_the_same_at_any_frame_rate(span_ms, frames):
    whole, stepped = moving(4), moving(4)
    whole.predict(span_ms)
    for _ in range(frames):
        stepped.predict(span_ms / frames)
    assert (stepped.centre, stepped.doubt) == pytest.approx((whole.centre, whole.doubt), rel=1e-6)


def test_a_moving_head_is_expected_further_on_and_with_more_doubt_than_a_still_one():
    still, fast = moving(0), moving(10)
    still.predict(20), fast.predict(20)
    assert fast.centre == pytest.approx(310, abs=2) and abs(still.centre) < 0.1
    still.predict(200), fast.predict(200)
    assert fast.doubt > 3 * still.doubt


def test_pairs_are_solved_together_and_never_against_the_odds():
    assert assign([[-5, -4], [-4.5, 3]]) == [(0, 1), (1, 0)]
    assert assign([[0.1, 2]]) == assign([[]]) == assign([]) == []


def contender(face_id, size, chosen=0):
    return SimpleNamespace(id=face_id, size=size, chosen=chosen, first_seen_ms=0)


@pytest.mark.parametrize(
    ("waiting", "holder", "now_ms", "wins"),
    [
        (contender(0, 100), contender(1, 40), 600, True),
        (contender(0, 100), contender(1, 40), 400, False),
        (contender(0, 55), contender(1, 40), 9000, False),
        (contender(0, 100), contender(1, 40, chosen=1), 9000, False),
        (contender(1, 40), contender(2, 50), 0, True),
        (contender(1, 40), contender(2, 100), 9000, False),
        (contender(1, 40, chosen=1), contender(2, 100), 0, True),
        (contender(2, 50), contender(1, 40), 9000, False),
    ],
)
def test_who_takes_a_place(waiting, holder, now_ms, wins):
    assert places.outranks(waiting, holder, now_ms) == wins


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_of_taken_places_agrees_with_comparing_every_pair(seed):
    random, grid, kept = np.random.default_rng(seed), TakenPlaces(), []
    for x, y, octave in random.uniform((-300, -300, 3), (300, 300, 8), (400, 3)):
        place = Placement(complex(x, y), complex(2**octave))
        is_free = not any(place.coincides(other) for other in kept)
        assert grid.claim(place) == is_free
        kept += [place] * is_free
    assert 20 < len(kept) < 400
