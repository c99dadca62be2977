import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.load.bombs import pixel_bomb
from service.problems import ProblemError
from service.sessions.budget import Budget, Claim
from tests.samples import ASTRONAUT
from tests.servers import eventually
from tests.service.talk import (
    assert_problem,
    client_of,
    encoded,
    jpeg,
    metric,
    new_session,
    open_stream,
    start_request,
    status_on,
    track,
)


def test_the_defaults_take_a_50_megapixel_photo_and_raw_4k_video(client, session):
    astronaut = cv2.imread(str(ASTRONAUT))[:384]
    photo = client.post("/v1/faces", content=encoded(cv2.resize(astronaut, (8160, 6120))))
    assert photo.json()["faces"]
    layout = {"pixels": "bgr", "width": 3840, "height": 2160}
    pixels = cv2.resize(astronaut[:288], (3840, 2160)).tobytes()
    assert client.post(f"{session}/frames", params=layout, content=pixels).json()["faces"]


def test_pixels_are_counted_from_the_header(client, session):
    for path in (f"{session}/frames", "/v1/faces"):
        assert_problem(client.post(path, content=pixel_bomb(9000)), 413, "9000x9000")
        assert_problem(client.post(path, content=pixel_bomb(60_000)), 413, "64,000,000")


def test_a_declared_size_is_refused_before_the_body_is_sent(tight_server):
    with start_request(tight_server, "POST /v1/faces", "Content-Length: 1000001") as connection:
        assert status_on(connection) == 413


def test_an_endless_body_is_refused_and_its_connection_closed(tight_client):
    sent = 0

    def endless():
        nonlocal sent
        while sent < 200_000_000:
            sent += 50_000
            yield bytes(50_000)

    assert_problem(tight_client.post("/v1/faces", content=endless()), 413, "1,000,000 bytes")
    assert sent < 200_000_000
    assert metric(tight_client, "steadyface_buffered_bytes") == 0


def test_endless_headers_are_refused(tight_server):
    with socket.create_connection(("127.0.0.1", tight_server.port), 30) as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET / HTTP/1.1\r\nCookie: " + b"a" * 1_000_000)
        assert status_on(connection) == 431


def test_slow_senders_are_cut_off(tight_server, tight_client):
    address = ("127.0.0.1", tight_server.port)
    with (
        start_request(tight_server, "POST /v1/faces", "Content-Length: 900000") as half_body,
        socket.create_connection(address, 30) as half_head,
        socket.create_connection(address, 30) as silent,
    ):
        half_body.sendall(bytes(800_000))
        half_head.sendall(b"POST /v1/faces HTTP/1.1\r\nHo")
        assert status_on(half_body) == status_on(half_head) == 408
        assert silent.recv(1) == b""
    eventually(lambda: metric(tight_client, "steadyface_buffered_bytes") == 0)


def test_large_bodies_fill_their_memory_but_leave_room_for_video(server, client, session):
    with ExitStack() as stack:
        for _ in range(3):
            line = f"POST {new_session(client)}/frames"
            head = start_request(server, line, "Content-Length: 64000000")
            stack.enter_context(head).sendall(bytes(63_000_000))
        eventually(lambda: metric(client, "steadyface_buffered_bytes") == 189_000_000)
        assert_problem(client.post("/v1/faces", content=bytes(20_000_000)), 503, "memory")
        assert track(client, session, 0)["faces"]
    eventually(lambda: metric(client, "steadyface_buffered_bytes") == 0)


@pytest.mark.parametrize("way", ["http", "websocket"])
def test_one_session_cannot_take_all_the_memory_for_frames(server, client, session, way):
    greedy, size = new_session(client), 8_000_000  # the largest that counts as small

    def start_frame():
        if way == "http":
            line = f"POST {greedy}/frames"
            sender = stack.enter_context(start_request(server, line, f"Content-Length: {size + 1}"))
        else:
            sender = stack.enter_context(open_stream(server, greedy, close_timeout=0)).socket
            sender.sendall(b"\x82\xff" + size.to_bytes(8) + bytes(4))
        sender.sendall(bytes(size - 1000))

    with ExitStack() as stack:
        for _ in range(24):
            start_frame()
        eventually(lambda: metric(client, "steadyface_buffered_bytes") > 23.99 * size)
        assert_problem(client.post(f"{greedy}/frames", content=bytes(size)), 429, "memory")
        assert track(client, session, 0)["faces"]
    eventually(lambda: metric(client, "steadyface_buffered_bytes") == 0)


def test_sessions_are_limited(tight_client):
    sessions = [new_session(tight_client) for _ in range(4)]
    assert_problem(tight_client.post("/v1/sessions"), 503, "4 sessions")
    assert tight_client.put(sessions[0]).status_code == 200
    tight_client.delete(sessions[0])
    assert new_session(tight_client)


def test_a_greedy_session_is_refused_while_another_is_served(slow_server):
    with client_of(slow_server) as client, ThreadPoolExecutor(12) as pool:
        greedy, modest = new_session(client), new_session(client)
        flood = [pool.submit(client.post, f"{greedy}/frames", content=jpeg()) for _ in range(12)]
        assert [track(client, modest, index)["frame"] for index in range(3)] == [0, 1, 2]
        responses = [each.result() for each in flood]
        statuses = Counter(response.status_code for response in responses)
        assert set(statuses) == {200, 429}
        assert_problem(next(each for each in responses if each.is_error), 429, "wait")
        counters = client.get(greedy).json()["counters"]
        assert (counters["frames"], counters["dropped"]) == (statuses[200], statuses[429])


def test_waiting_frames_are_limited_in_all(slow_server):
    with client_of(slow_server) as client, ThreadPoolExecutor(20) as pool:
        sessions = [new_session(client) for _ in range(20)]
        responses = list(pool.map(lambda s: client.post(f"{s}/frames", content=jpeg()), sessions))
        assert sum(response.is_success for response in responses) >= 8
        assert_problem(next(each for each in responses if each.is_error), 503, "replica")
        assert metric(client, "steadyface_waiting_frames") == 0


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.none() | st.integers(0, 500))))
def test_a_budget_is_never_overdrawn_and_loses_nothing(steps):
    budget = Budget(1000, "tests")
    claims = [Claim(budget) for _ in range(5)]
    for index, size in steps:
        with suppress(ProblemError):
            claims[index].resize(0) if size is None else claims[index].grow(size)
        assert budget.used_bytes == sum(claim.size_bytes for claim in claims) <= 1000


def test_large_and_small_claims_do_not_shut_each_other_out():
    budget = Budget(1000, "tests")
    Claim(budget).grow(30)
    Claim(budget).grow(750)
    Claim(budget).grow(30)
    with pytest.raises(ProblemError, match="in use"):
        Claim(budget).grow(40)
