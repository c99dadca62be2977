"""Two real replicas and a real Redis. The tests play the proxy, by choosing where to send."""

import signal
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from redis import Redis

from tests.servers import eventually, free_port, running_redis, running_server
from tests.service.talk import (
    assert_problem,
    bearer,
    client_of,
    close_code,
    encoded,
    errors_of,
    exchange,
    frame,
    metric,
    new_session,
    open_events,
    open_stream,
    track,
)

KEY = "replica-key"


@contextmanager
def replica(redis_port, *flags):
    env = {"STEADYFACE_REDIS_URL": f"redis://127.0.0.1:{redis_port}", "STEADYFACE_API_KEYS": KEY}
    with (
        running_server("--drain-s", "0", *flags, env=env) as server,
        client_of(server, KEY) as client,
    ):
        client.server = server
        yield client
        assert not errors_of(server)


@pytest.fixture(scope="module")
def site():
    port = free_port()
    with ExitStack() as stack:

        def start_redis():
            site.process = stack.enter_context(running_redis(port))

        site = SimpleNamespace(port=port, start_redis=start_redis)
        start_redis()
        site.redis = stack.enter_context(Redis("127.0.0.1", port))
        site.a, site.b = stack.enter_context(replica(port)), stack.enter_context(replica(port))
        yield site


def stored(site, session):
    keys = site.redis.keys(f"*:{session.rpartition('/')[2]}")
    return site.redis.hgetall(keys[0]) if keys else {}


def wait_until_saved(site, session, frames):
    eventually(lambda: b'"frames":%d,' % frames in stored(site, session).get(b"progress", b""))


def face_id(result):
    (face,) = result["faces"]
    assert face["state"] == "tracked"
    return face["id"]


def test_a_session_made_on_one_replica_works_at_once_on_the_other(site):
    for _ in range(10):
        created = site.a.post("/v1/sessions", json={"max_faces": 2})
        session, token = created.headers["Location"], created.json()["token"]
        assert face_id(track(site.b, session, 0, headers=bearer(token))) == 1
    assert site.b.get(session).json()["options"]["max_faces"] == 2
    assert site.a.put(session).json()["token"] == token
    for client in (site.a, site.b):
        assert created.json()["id"] in client.get("/v1/sessions").text


def test_a_session_that_moves_back_and_forth_goes_on_from_its_newest_state(site):
    session = new_session(site.a)
    for index in range(12):
        result = track((site.a, site.b)[index // 3 % 2], session, index)
        assert (result["frame"], face_id(result)) == (index, 1)
        if index % 3 == 2:
            wait_until_saved(site, session, index + 1)
    assert sum(map(len, stored(site, session).values())) < 20_000  # so no pixels


def test_changes_boxes_and_the_last_key_move_with_the_session(site):
    session, key = new_session(site.a), {"Idempotency-Key": "k"}
    pair = encoded(np.hstack([frame(), frame()]))
    result = site.a.post(f"{session}/frames", content=pair, headers=key).json()
    box, width = result["faces"][0]["box"], frame().shape[1]
    other = box | {"x": (box["x"] + width) % (2 * width)}
    site.a.patch(session, json={"smoothing": 0})
    site.a.post(f"{session}/follow", json=other)
    assert site.b.get(session).json()["options"]["smoothing"] == 0
    assert site.b.post(f"{session}/frames", content=pair, headers=key).json() == result
    followed = site.b.post(f"{session}/frames", content=pair).json()["faces"][0]["box"]
    assert followed["x"] == pytest.approx(other["x"], abs=15)


def test_adoption_sends_the_old_holder_s_clients_away(site):
    session = new_session(site.a)
    with (
        open_stream(site.a.server, session, additional_headers=bearer(KEY)) as stream,
        open_events(site.a, session) as events,
    ):
        result = exchange(stream, encoded(frame()))
        site.b.get(session)
        assert close_code(stream) == 1012
        assert list(events) == [result]


def test_a_wrong_token_moves_nothing(site):
    session = new_session(site.a)
    epoch = stored(site, session)[b"epoch"]
    another = site.a.post("/v1/sessions").json()["token"]
    assert_problem(site.b.get(session, headers=bearer(another)), 401)
    assert stored(site, session)[b"epoch"] == epoch


def test_a_replica_that_missed_the_news_neither_resumes_nor_revives(site):
    moved, deleted = new_session(site.a), new_session(site.a)
    for session in (moved, deleted):
        track(site.a, session, 0)
        wait_until_saved(site, session, 1)
    site.a.server.process.send_signal(signal.SIGSTOP)
    try:
        site.redis.client_kill_filter(_type="pubsub")
        site.b.delete(deleted)
        for index in range(1, 6):
            track(site.b, moved, index)
        wait_until_saved(site, moved, 6)
        time.sleep(0.5)  # the lease
    finally:
        site.a.server.process.send_signal(signal.SIGCONT)
    eventually(
        lambda: site.a.get("/v1/sessions").is_success and site.b.get("/v1/sessions").is_success
    )
    assert track(site.a, moved, 6)["frame"] == 6
    for client in (site.a, site.b):
        eventually(lambda: metric(client, "steadyface_redis_up"))  # noqa: B023
        assert_problem(client.get(deleted), 404)
    assert site.a.put(deleted).status_code == 201
    assert site.b.get(deleted).json()["result"] is None


def test_ids_are_not_reused_even_if_the_snapshot_is_lost(site):
    session = new_session(site.a)
    first = face_id(track(site.a, session, 0))
    wait_until_saved(site, session, 1)
    site.a.server.process.send_signal(signal.SIGSTOP)
    try:
        (key,) = site.redis.keys(f"*:{session.rpartition('/')[2]}")
        site.redis.hset(key, "snapshot", "of a later version")
        assert face_id(track(site.b, session, 1)) > first
    finally:
        site.a.server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_faces_keep_their_ids_when_their_replica_stops(site, stop):
    with replica(site.port) as doomed:
        sessions = [new_session(doomed, max_faces=2) for _ in range(5)]
        for index in range(10):
            ids = [face_id(track(doomed, session, index)) for session in sessions]
        if stop == signal.SIGKILL:
            eventually(lambda: all(stored(site, each)[b"result"] for each in sessions))
        doomed.server.process.send_signal(stop)
        doomed.server.process.wait()
    results = [track(site.b, session, 10) for session in sessions]
    assert [face_id(result) for result in results] == ids
    if stop == signal.SIGTERM:
        assert [result["frame"] for result in results] == [10] * 5


def test_running_sessions_outlive_redis_and_refill_it(site):
    session = new_session(site.a, smoothing=0.25)
    track(site.a, session, 0)
    site.process.kill()
    site.process.wait()
    eventually(lambda: metric(site.a, "steadyface_redis_up") == 0)
    assert face_id(track(site.a, session, 1)) == 1
    assert site.a.get("/readyz").status_code == 200
    assert_problem(site.a.post("/v1/sessions"), 503, "Redis")
    assert_problem(site.a.patch(session, json={"smoothing": 1}), 503, "Redis")
    assert_problem(site.a.delete(session), 503, "Redis")
    assert_problem(site.b.get(session), 503, "Redis")

    site.start_redis()
    wait_until_saved(site, session, 2)
    eventually(lambda: metric(site.b, "steadyface_redis_up"))
    result = track(site.b, session, 2)
    assert (result["frame"], face_id(result)) == (2, 1)
    assert site.b.get(session).json()["options"]["smoothing"] == 0.25


def test_frames_go_on_while_redis_hangs(site):
    session = new_session(site.a)
    track(site.a, session, 0)
    site.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: track(site.a, session, 1) and not metric(site.a, "steadyface_redis_up"))
        assert face_id(track(site.a, session, 2)) == 1
    finally:
        site.process.send_signal(signal.SIGCONT)
    eventually(lambda: all(metric(client, "steadyface_redis_up") for client in (site.a, site.b)))


def test_an_idle_session_expires_in_redis_too(site):
    with replica(site.port, "--idle-timeout-s", "1") as brief:
        session = new_session(brief)
        track(brief, session, 0)
        eventually(lambda: not stored(site, session))
        assert_problem(site.b.get(session), 404)
