"""Costly work holds nobody up, and ends when nobody wants it. The benchmarks time this."""

import asyncio
import select
import threading
import time
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest

from service.sessions.turns import Turns
from tests.servers import eventually
from tests.service.talk import (
    encoded,
    jpeg,
    metric,
    new_session,
    open_stream,
    start_request,
    status_on,
    track,
)
from tracker.checkpoints import checkpoint

WAITING = "steadyface_waiting_frames"


@cache
def costly():
    """Seconds of searching, at the smallest size of face."""
    return encoded(np.zeros((5600, 5600), np.uint8))


def post_costly(server, path):
    connection = start_request(server, f"POST {path}", f"Content-Length: {len(costly())}")
    connection.sendall(costly())
    return connection


def frames_done(client):
    return metric(client, "steadyface_frame_seconds_count")


@pytest.mark.parametrize("way", ["frames", "stills", "websocket"])
def test_others_are_served_beside_costly_work_which_ends_with_its_caller(server, client, way):
    done = frames_done(client)
    with ExitStack() as callers:
        for session in [new_session(client, min_face_px=12) for _ in range(2)]:
            if way == "websocket":
                callers.enter_context(open_stream(server, session)).send(costly())
            else:
                path = f"{session}/frames" if way == "frames" else "/v1/faces?min_face_px=12"
                callers.enter_context(post_costly(server, path))
        eventually(lambda: metric(client, WAITING) == 2)
        camera = new_session(client)
        assert all(track(client, camera, index)["faces"] for index in range(5))
        assert client.post("/v1/faces", content=jpeg()).json()["faces"]
        assert metric(client, WAITING) == 2
    eventually(lambda: metric(client, WAITING) == 0)
    assert frames_done(client) == done + 6


def test_deleting_a_session_stops_its_work_and_its_queue(server, client):
    session = new_session(client, min_face_px=12)
    with ExitStack() as stack:
        callers = [stack.enter_context(post_costly(server, f"{session}/frames")) for _ in range(3)]
        eventually(lambda: metric(client, WAITING) == 3)
        assert not select.select(callers, [], [], 0)[0]
        client.delete(session)
        assert [status_on(caller) for caller in callers] == [404] * 3


async def wanted():
    pass


@pytest.mark.anyio
async def test_jobs_that_reach_no_checkpoint_keep_no_turn():
    turns, release = Turns(threads=1, max_jobs=4), threading.Event()
    stuck = [turns.run(lambda _: release.wait(30), wanted, time.monotonic()) for _ in range(3)]
    last = turns.run(lambda _: release.set(), wanted, time.monotonic())
    assert await asyncio.gather(*stuck, last) == [True, True, True, None]


@pytest.mark.anyio
async def test_a_job_whose_task_is_cancelled_stops_at_its_next_checkpoint():
    began, ended = threading.Event(), threading.Event()

    def endless(_):
        began.set()
        try:
            while True:
                time.sleep(0.001)
                checkpoint()
        finally:
            ended.set()

    task = asyncio.create_task(Turns(2, 4).run(endless, wanted, time.monotonic()))
    await asyncio.to_thread(began.wait, 30)
    task.cancel()
    assert await asyncio.to_thread(ended.wait, 30)
