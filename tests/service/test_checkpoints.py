"""What the service needs from the tracker, to slice and to stop costly work."""

from contextvars import Context

import numpy as np
import pytest

from tests.samples import CARPHONE, frames_of
from tracker import Tracker, find_faces
from tracker.checkpoints import at_checkpoint


def with_checkpoint(callback, work, *arguments):
    context = Context()
    context.run(at_checkpoint.set, callback)
    return context.run(work, *arguments)


def count_checkpoints(work, image):
    calls = []
    with_checkpoint(lambda: calls.append(None), work, image)
    return len(calls)


@pytest.mark.parametrize("work", [find_faces, lambda image: Tracker().update(image)])
def test_checkpoints_grow_with_the_pixels(work):
    small, large = (count_checkpoints(work, np.zeros((s, s), np.uint8)) for s in (1000, 4000))
    assert large > 5 * small > 0


def test_checkpoints_grow_with_the_faces():
    crowd = np.tile(frames_of(CARPHONE)[0], (3, 3, 1))
    assert count_checkpoints(find_faces, crowd) >= count_checkpoints(find_faces, crowd * 0) + 18


def test_a_tracker_that_was_stopped_finds_the_face_in_later_frames():
    tracker, frames = Tracker(), frames_of(CARPHONE)
    with pytest.raises(ZeroDivisionError):
        with_checkpoint(lambda: 1 / 0, tracker.update, frames[0])
    results = [tracker.update(frame) for frame in frames[:30]]
    assert results[0].frame == 0
    assert [face.id for face in results[-1].faces] == [1]
