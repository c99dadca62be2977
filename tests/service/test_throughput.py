import pytest

from service.sessions.throughput import Throughput


def after_frames_of(seconds, monkeypatch):
    throughput, clock = Throughput(), iter([0, seconds] * 2)
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: next(clock))
        for _ in range(2):
            with throughput.timing():
                pass
    return throughput


@pytest.mark.parametrize(
    ("frame_ms", "fps", "waiting", "is_in_turn"),
    [
        (100, 30, 2, True),
        (100, 30, 3, False),
        (27, 30, 8, True),
        (27, 60, 8, False),
        (12, 60, 8, True),
        (100, 5, 8, False),
        (1, 30, 21, False),
    ],
)
def test_a_backlog_is_tracked_in_turn_only_if_it_will_soon_be_made_good(
    monkeypatch, frame_ms, fps, waiting, is_in_turn
):
    throughput = after_frames_of(frame_ms / 1000, monkeypatch)
    assert throughput.keeps_up_with(waiting, (waiting - 1) / fps) is is_in_turn
