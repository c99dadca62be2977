"""What the service's tests send, and how they read what comes back."""

import json
import socket
from contextlib import contextmanager
from functools import cache

import cv2
import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.load.client import metric as metric
from tests.samples import CARPHONE, frames_of

# The keys and the allowed origin of the `guarded` server.
ALICE, ALICE_NEXT, BOB, BARE = "alice-key-1", "alice-key-2", "bob-key", "bare-key"
FRIEND = "https://app.example"


@cache
def frame(index=0):
    """The car phone clip, doubled so that its face is about 130 px high."""
    return cv2.resize(frames_of(CARPHONE)[index], None, fx=2, fy=2)


def encoded(image, extension=".jpg"):
    return cv2.imencode(extension, image)[1].tobytes()


@cache
def jpeg(index=0):
    return encoded(frame(index))


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def client_of(server, credential=None):
    headers = bearer(credential) if credential else {}
    return httpx.Client(base_url=server.url, headers=headers, timeout=30, verify=False)


def new_session(client, **options):
    """The path of a new session."""
    response = client.post("/v1/sessions", json=options)
    assert response.status_code == 201, response.text
    return response.headers["Location"]


def track(client, session, index, **more):
    response = client.post(
        f"{session}/frames", params={"timestamp_ms": 40 * index}, content=jpeg(index), **more
    )
    assert response.status_code == 200, response.text
    return response.json()


def assert_problem(response, status, *words):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert all(word in problem["detail"] for word in words), problem["detail"]
    assert ("Retry-After" in response.headers) == (status in (429, 503))


def open_stream(server, session, query="", **more):
    return connect(server.websocket_url(f"{session}/stream{query}"), proxy=None, **more)


def exchange(stream, message, **facts):
    if facts:
        stream.send(json.dumps(facts))
    stream.send(message)
    return json.loads(stream.recv(30))


def close_code(stream):
    with pytest.raises(ConnectionClosed) as closed:
        stream.recv(20)
    return closed.value.rcvd.code


@contextmanager
def open_events(client, session, **more):
    with client.stream("GET", f"{session}/events", **more) as response:
        assert response.status_code == 200
        assert response.headers["Content-Type"].startswith("text/event-stream")
        yield (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def start_request(server, line, *headers, receive_buffer=None):
    """A bare socket on which a request's head has been sent."""
    connection = socket.socket()
    if receive_buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    connection.settimeout(30)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(
        "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "\r\n"]).encode()
    )
    return connection


def status_on(connection):
    return int(connection.recv(65536).split()[1])


def errors_of(server):
    return [line for line in server.log.splitlines() if '"level":"error"' in line]
