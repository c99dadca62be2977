"""Twenty sessions post through the Python client while the cluster changes under them."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby

import cv2
import httpx
import numpy as np
import pytest
from steadyface_client import Client
from websockets.sync.client import connect

from benchmarks.load.footage import as_jpegs, to_and_fro
from tests.deploy.cluster import KEY, Cluster
from tests.samples import CARPHONE, frames_of
from tests.servers import eventually, frozen

SESSIONS = 20
PAUSE_S = 0.15
SMALLER_FACE = (62, 32, 56, 66)


@cache
def jpegs():
    """One person twice: small on the left, large on the right."""
    pairs = [
        np.hstack([np.pad(frame, ((0, 72), (0, 0), (0, 0))), cv2.resize(frame, (264, 216))])
        for frame in frames_of(CARPHONE)[:60]
    ]
    return as_jpegs(pairs)


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with Cluster() as cluster:
        cluster.start(tmp_path_factory.mktemp("cluster"))
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.scale_to(2)
    return shared_cluster


class Camera:
    """It follows the smaller face, which a tracker that had lost its state would not choose."""

    def __init__(self, session):
        self.session, self.results, self.heard = session, [], []
        session.track(jpegs()[0], 0)
        session.follow(SMALLER_FACE)

    def post_until(self, stop):
        while not stop.is_set():
            step = len(self.results) + 1
            self.results.append(self.session.track(jpegs()[to_and_fro(step, 60)], 33 * step))
            assert self.results[-1].timestamp_ms == 33 * step
            time.sleep(PAUSE_S)

    def listen(self):
        for result in self.session.events():
            self.heard.append(result)

    def frames_without_landmarks(self):
        has_points = [any(face.landmarks for face in result.faces) for result in self.results]
        return max([len(list(run)) for has, run in groupby(has_points) if not has], default=0)


@contextmanager
def posting(cluster, **client_settings):
    """Gives the cameras, and a function that waits for five more results on each."""
    stop = threading.Event()
    with (
        Client(cluster.url, KEY, **client_settings) as client,
        ThreadPoolExecutor(2 * SESSIONS) as threads,
    ):
        cameras = [Camera(client.session()) for _ in range(SESSIONS)]
        tasks = [threads.submit(camera.post_until, stop) for camera in cameras]

        def run_on():
            goals = {camera: len(camera.results) + 5 for camera in cameras}
            eventually(
                lambda: (
                    any(task.done() for task in tasks)
                    or all(len(camera.results) >= goals[camera] for camera in cameras)
                ),
                timeout_s=60,
            )

        try:
            run_on()
            yield cameras, run_on, threads
            run_on()
        finally:
            stop.set()
            errors = [task.exception() for task in tasks]
            for camera in cameras:
                camera.session.delete()
    assert errors == [None] * SESSIONS
    for camera in cameras:
        faces = [face for result in camera.results for face in result.faces]
        assert len({face.id for face in faces}) == 1
        assert all(face.box.x < 176 for face in faces)
        assert camera.frames_without_landmarks() <= 3
    print(
        f"{sum(len(camera.results) for camera in cameras)} frames; longest run without landmarks:",
        max(camera.frames_without_landmarks() for camera in cameras),
    )


def kill_the_busier_replica(cluster):
    held = {at: cluster.metric(replica, "sessions") for at, replica in cluster.replicas.items()}
    assert sum(held.values()) == SESSIONS
    cluster.stop(max(held, key=held.get), "kill")


def test_a_first_frame_right_after_creation_is_never_a_404(cluster):
    adoptions = sum(cluster.metric(each, "adoptions_total") for each in cluster.replicas.values())
    sessions = []
    for _ in range(100):
        session = cluster.url + cluster.http.post(f"{cluster.url}/v1/sessions").headers["Location"]
        assert cluster.http.post(f"{session}/frames", content=jpegs()[0]).status_code == 200
        sessions.append(session)
    assert all(cluster.http.delete(session).is_success for session in sessions)
    moved = sum(cluster.metric(each, "adoptions_total") for each in cluster.replicas.values())
    assert moved > adoptions, "every session was made on the replica that its id leads to"


def test_websockets_pass_and_tokens_stay_out_of_the_log(cluster):
    with Client(cluster.url, KEY) as client, client.session() as session:
        stream = f"ws{cluster.url[4:]}/v1/sessions/{session.id}/stream?token={session.token}"
        with connect(stream) as socket:
            socket.send(jpegs()[0])
            assert json.loads(socket.recv())["faces"]
        for address in list(cluster.replicas):
            cluster.stop(address, "kill")
        events = f"/v1/sessions/{session.id}/events"
        assert cluster.http.get(f"{cluster.url}{events}?token={session.token}").status_code >= 502
        eventually(lambda: events in cluster.proxy_log.read_text())
        assert session.token not in cluster.proxy_log.read_text()
        cluster.scale_to(2)


def test_killing_a_replica_loses_no_frame_or_face(cluster):
    with posting(cluster):
        kill_the_busier_replica(cluster)


def test_the_callers_of_a_frozen_replica_are_let_go_and_served_by_another(cluster):
    address, replica = next(iter(cluster.replicas.items()))
    with posting(cluster) as (_, run_on, _), frozen(replica.process):
        for _ in cluster.replicas:  # each replica gets one; the proxy's own patience is 40 s
            with suppress(httpx.RemoteProtocolError, httpx.ReadError):
                cluster.http.get(f"{cluster.url}/healthz", timeout=30)
        run_on()
        cluster.stop(address, "kill")


def test_a_rolling_restart_shows_no_error_even_to_callers_that_never_retry(cluster):
    with posting(cluster, retry_for_s=0):
        for address in list(cluster.replicas):
            assert cluster.stop(address, "terminate") == 0
            cluster.scale_to(2)


def test_a_new_replica_leaves_one_tracker_a_session_and_no_subscriber_silent(cluster):
    with posting(cluster) as (cameras, run_on, threads):
        for camera in cameras:
            threads.submit(camera.listen)
        eventually(lambda: all(camera.heard for camera in cameras))
        cluster.scale_to(3)
        run_on()
        held = [cluster.metric(replica, "sessions") for replica in cluster.replicas.values()]
        assert sum(held) == SESSIONS and held[2] > 0
        since_ms = {camera: camera.results[-1].timestamp_ms for camera in cameras}
        eventually(lambda: all(each.heard[-1].timestamp_ms > since_ms[each] for each in cameras))


def test_restarting_redis_loses_no_session(cluster):
    with posting(cluster) as (_, run_on, _):
        cluster.redis.kill()
        cluster.redis.wait()
        run_on()
        cluster.start_redis()
        eventually(lambda: all(cluster.metric(r, "redis_up") for r in cluster.replicas.values()))
        run_on()
        kill_the_busier_replica(cluster)  # Only a refilled Redis can move its sessions.
