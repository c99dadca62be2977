"""Two real replicas and a real Redis. The tests play the proxy, by choosing where to send."""

import json
import os
import random
import signal
import time
from contextlib import ExitStack

import numpy as np
import pytest
from redis import Redis

from tests.servers import eventually, free_port, frozen, running_redis
from tests.service.site import KEY, Site, forwarder
from tests.service.talk import (
    assert_problem,
    bearer,
    close_code,
    encoded,
    exchange,
    frame,
    jpeg,
    metric,
    new_session,
    open_events,
    open_stream,
    start_request,
    track,
)
from tracker import EXPRESSIONS


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("redis")) as site:
        site.start()
        yield site


@pytest.fixture(autouse=True)
def settled(site):
    if site.process.poll() is not None:  # a test failed while it had Redis down
        site.start_redis()
    site.settle()


def stored(site, session):
    keys = site.redis.keys(f"*:{session.rpartition('/')[2]}")
    return site.redis.hgetall(keys[0]) if keys else {}


def wait_until_saved(site, session, frames):
    eventually(lambda: b'"frames":%d,' % frames in stored(site, session).get(b"progress", b""))


def opened(client):
    """A session that this replica has used, and its token."""
    created = client.post("/v1/sessions")
    track(client, created.headers["Location"], 0)
    return created.headers["Location"], bearer(created.json()["token"])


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


def test_the_mesh_and_expressions_move_with_the_session_and_reach_its_events(site):
    options = {"mesh": True, "expressions": True, "field_of_view": 30}
    session = new_session(site.a, **options)
    before = track(site.a, session, 0)
    wait_until_saved(site, session, 1)
    adopted = site.b.get(session).json()
    assert adopted["options"].items() >= options.items()
    assert adopted["result"] == before
    with open_events(site.b, session) as events:
        after = track(site.b, session, 1)
        assert next(events) == after
    assert face_id(after) == face_id(before)
    (old,), (new,) = before["faces"], after["faces"]
    assert np.shape(new["mesh"]) == (478, 3)
    assert np.abs(np.subtract(new["mesh"], old["mesh"])).mean() < 5
    assert new["position"]["z"] == pytest.approx(old["position"]["z"], rel=0.1)
    assert tuple(new["expressions"]) == EXPRESSIONS
    assert "gaze" in new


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
    with frozen(site.a.server.process):
        site.redis.client_kill_filter(_type="pubsub")
        eventually(lambda: site.b.delete(deleted).is_success)
        for index in range(1, 6):
            track(site.b, moved, index)
        wait_until_saved(site, moved, 6)
    site.settle()
    assert track(site.a, moved, 6)["frame"] == 6
    for client in (site.a, site.b):
        assert_problem(client.get(deleted), 404)
    assert site.a.put(deleted).status_code == 201
    assert site.b.get(deleted).json()["result"] is None


def test_ids_are_not_reused_even_if_the_snapshot_is_lost(site):
    session = new_session(site.a)
    first = face_id(track(site.a, session, 0))
    wait_until_saved(site, session, 1)
    with frozen(site.a.server.process):
        (key,) = site.redis.keys(f"*:{session.rpartition('/')[2]}")
        site.redis.hset(key, "snapshot", "of a later version")
        assert face_id(track(site.b, session, 1)) > first


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_faces_keep_their_ids_when_their_replica_stops(site, stop):
    with site.replica() as doomed:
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
    site.kill_redis()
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
    with frozen(site.process):
        eventually(lambda: track(site.a, session, 1) and not metric(site.a, "steadyface_redis_up"))
        assert face_id(track(site.a, session, 2)) == 1


def test_an_idle_session_expires_in_redis_too(site):
    with site.replica("--idle-timeout-s", "1") as brief:
        session = new_session(brief)
        track(brief, session, 0)
        eventually(lambda: not stored(site, session))
        assert_problem(site.b.get(session), 404)


def test_a_session_that_version_0_1_0_stored_opens_whole(site):
    session, token = opened(site.a)
    wait_until_saved(site, session, 1)
    (key,) = site.redis.keys(f"*:{session.rpartition('/')[2]}")
    fields = (b"token", b"options", b"result", b"progress", b"snapshot", b"free_id", b"epoch")
    old = {name: stored(site, session)[name] for name in fields}
    site.redis.hset(key + b"-old", mapping=old)
    assert f"{session.rpartition('/')[2]}-old" in site.b.get("/v1/sessions").text
    result = track(site.b, f"{session}-old", 1, headers=token)
    assert (result["frame"], face_id(result)) == (1, 1)


def test_a_dump_from_before_a_deletion_revives_nothing(site):
    (deleted, token), (kept, _) = opened(site.a), opened(site.a)
    site.redis.save()
    assert site.a.delete(deleted).status_code == 204
    site.kill_redis()
    site.start_redis(from_dump=True)
    assert b"token" in stored(site, deleted)
    site.settle()
    for client in (site.a, site.b):
        assert_problem(client.get(deleted, headers=token), 404)
        assert deleted.rpartition("/")[2] not in client.get("/v1/sessions").text
    eventually(lambda: site.b.get(kept).is_success)


def test_a_holder_that_slept_through_a_deletion_and_a_restart_revives_nothing(site):
    session, token = opened(site.a)
    with frozen(site.a.server.process):
        site.redis.client_kill_filter(_type="pubsub")
        eventually(lambda: site.b.delete(session).is_success)
        site.kill_redis()
    assert not site.a.get(session, headers=token).is_success
    site.start_redis()
    site.settle()
    for client in (site.a, site.b):
        assert_problem(client.get(session, headers=token), 404)


def test_a_thawed_replica_runs_no_request_whose_caller_has_left(site):
    (renewed, _), (filmed, _) = opened(site.a), opened(site.a)
    wait_until_saved(site, filmed, 1)
    with frozen(site.a.server.process):
        for line, body in [
            (f"DELETE {renewed}", b""),
            (f"PATCH {filmed}", b'{"max_faces": 9}'),
            (f"POST {filmed}/frames?timestamp_ms=40", jpeg(1)),
            (f"POST {filmed}/frames?timestamp_ms=80", encoded(frame(2), ".png")[:70_000]),
        ]:
            head = f"Authorization: Bearer {KEY}", f"Content-Length: {len(body)}"
            with start_request(site.a.server, line, *head) as abandoned:
                abandoned.sendall(body)
        assert site.b.delete(renewed).status_code == 204
        assert site.b.put(renewed).status_code == 201
        latest = track(site.b, filmed, 9)
        wait_until_saved(site, filmed, 2)
    site.settle()
    eventually(lambda: metric(site.a, "steadyface_buffered_bytes") == 0)
    assert site.a.get(renewed).status_code == 200
    state = site.a.get(filmed).json()
    assert (state["result"], state["options"]["max_faces"]) == (latest, 1)


def test_no_revoked_token_works_after_any_order_of_faults(site):
    """FAULT_ROUNDS makes the schedule longer."""
    chance, live, revoked = random.Random(1), [], []
    asleep = {}

    def awake():
        return [client for client in (site.a, site.b) if client not in asleep]

    def create():
        live.append(opened(chance.choice(awake())))

    def delete():
        session, token = live.pop()
        if chance.choice(awake()).delete(session, headers=token).status_code == 204:
            revoked.append((session, token))

    def freeze_or_thaw():
        if asleep:
            asleep.popitem()[1].close()
        else:
            client = chance.choice(awake())
            asleep[client] = ExitStack()
            asleep[client].enter_context(frozen(client.server.process))

    def dump():
        site.redis.save()

    def cut_subscriptions():
        site.redis.client_kill_filter(_type="pubsub")

    def restart_redis():
        site.kill_redis()
        check()
        site.start_redis(from_dump=chance.random() < 0.6)

    def restart_replica():
        site.restart(chance.choice(awake()))

    def check():
        for session, token in revoked:
            for client in awake():
                assert client.get(session, headers=token).status_code in (401, 404, 503)

    faults, steps = (
        [freeze_or_thaw, freeze_or_thaw, dump, dump, cut_subscriptions, restart_redis],
        [],
    )
    for number in range(int(os.environ.get("FAULT_ROUNDS", 6))):
        after = [restart_redis, restart_replica if number % 5 == 4 else dump, freeze_or_thaw]
        steps += [create, *chance.sample(faults, 3), delete, *chance.sample(after, 3)]
    try:
        for step in steps:
            step()
            check()
            site.settle(awake())
            check()
    finally:
        for thaw in asleep.values():
            thaw.close()
    print(f"{len(steps)} steps, {len(revoked)} revoked tokens")
    assert len(revoked) >= 3


def test_deployments_on_different_databases_leave_each_other_alone(site):
    session = "/v1/sessions/same-name"
    site.a.put(session)
    with (
        site.replica(database=1) as other,
        open_stream(site.a.server, session, additional_headers=bearer(KEY)) as stream,
    ):
        assert other.put(session).status_code == 201
        assert other.delete(session).status_code == 204
        assert all(exchange(stream, jpeg(index))["faces"] for index in range(5))


def test_a_demoted_primary_is_left_for_the_new_one(site):
    old, new = free_port(), free_port()
    with (
        running_redis(old),
        running_redis(new),
        forwarder(old) as address,
        site.replica(port=address.port) as client,
        Redis("127.0.0.1", old) as demoted,
        Redis("127.0.0.1", new) as promoted,
    ):
        session, _ = opened(client)
        demoted.replicaof("127.0.0.1", new)
        eventually(lambda: metric(client, "steadyface_redis_up") == 0)
        assert_problem(client.post("/v1/sessions"), 503, "refuses")
        address.target = new
        eventually(lambda: promoted.keys(f"*:{session.rpartition('/')[2]}"))
        assert client.post("/v1/sessions").status_code == 201
        assert client.server.log.count("Redis is back") == 1


def test_a_full_redis_is_named_once_and_sessions_can_still_be_deleted(site):
    session, _ = opened(site.a)
    logged = len(site.a.server.log)
    site.redis.config_set("maxmemory", 1)
    try:
        assert_problem(site.a.post("/v1/sessions"), 503, "out of memory")
        assert_problem(site.a.patch(session, json={"smoothing": 1}), 503, "out of memory")
        for index in range(1, 8):
            time.sleep(0.1)  # several saves fail meanwhile
            assert face_id(track(site.a, session, index)) == 1
        assert site.a.delete(session).status_code == 204
    finally:
        site.redis.config_set("maxmemory", 0)
    messages = [json.loads(line)["message"] for line in site.a.server.log[logged:].splitlines()]
    assert [each for each in messages if "Redis" in each] == [
        "Redis is out of memory; running sessions go on"
    ]
