import json
from pathlib import Path

import pytest

from tests.tracker.stage import head, id_on, picture_of, states
from tracker import Options, SnapshotError, Tracker
from tracker.options import METHODS


def test_a_restored_tracker_goes_on_with_the_same_ids(astronaut, hopper):
    first = Tracker(Options(3))
    first.update(picture_of(head(hopper, 150, 80)))
    for _ in range(15):
        first.update(picture_of(head(hopper, 150, 80), head(astronaut, -150)))
    later = head(hopper, 175, 80), head(astronaut, -150 + 20j)
    second = Tracker.restore(first.snapshot(), Options(3), next_id=50)
    result = second.update(picture_of(*later))
    assert [id_on(result, staged) for staged in later] == [1, 2]
    assert (result.frame, second.next_id) == (16, 50)
    assert len(first.snapshot()) < 3000


def test_a_stored_snapshot_of_format_1_opens(clip):
    stored = Path(__file__).with_name("snapshot-format-1.json").read_bytes()
    result = Tracker.restore(stored).update(clip[10])
    assert (result.frame, states(result)) == (10, [(7, "tracked")])


@pytest.mark.parametrize(
    "change",
    [
        {"format": 99},
        {"tracks": [{"id": 1, "status": "tracked", "points": [1]}]},
        {"next_id": None},
        {"timestamp_ms": float("nan")},
        {"frame_size": [10**30, 480]},
        {"frames": -1},
    ],
)
def test_a_damaged_snapshot_is_refused(change):
    with pytest.raises(SnapshotError):
        Tracker.restore(json.dumps(json.loads(Tracker().snapshot()) | change).encode())


def test_a_deeply_nested_snapshot_is_refused():
    with pytest.raises(SnapshotError):
        Tracker.restore(b"[" * 200_000)


def test_the_id_survives_every_change_of_method(clip):
    tracker = Tracker()
    for frame, method in zip(clip, METHODS + METHODS[::-1], strict=False):
        tracker.options = Options(method=method)
        assert [face.id for face in tracker.update(frame).faces] == [1]
