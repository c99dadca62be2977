"""What the server adds to uvicorn's HTTP protocol. These fail if uvicorn changes under it."""

import json
import re
import socket
import time

import pytest

from tests.servers import eventually
from tests.service.talk import frame, jpeg, metric, new_session, start_request, status_on

PIXELS = frame().tobytes()
LAYOUT = "pixels=bgr&height={}&width={}".format(*frame().shape)
SIZE = f"Content-Length: {len(PIXELS)}"
HTTP2_OFFER = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk")


def replies_on(connection, count):
    with connection.makefile("rb") as stream:
        heads = (b"".join(iter(stream.readline, b"\r\n")) for _ in range(count))
        return [json.loads(stream.read(int(re.search(rb"length: (\d+)", h)[1]))) for h in heads]


@pytest.mark.parametrize("piece_bytes", [50_001, len(PIXELS) - 1, 10 * len(PIXELS)])
def test_raw_frames_arrive_whole_however_the_stream_is_cut(server, client, session, piece_bytes):
    """Sent without waiting for replies, so the next request follows each body at once."""
    bodies, twin = [frame(index).tobytes() for index in range(3)], new_session(client)
    paths = [f"/frames?{LAYOUT}&timestamp_ms={40 * index}" for index in range(3)]
    data = b"".join(
        f"POST {session}{path} HTTP/1.1\r\nHost: localhost\r\n{SIZE}\r\n\r\n".encode() + body
        for path, body in zip(paths, bodies, strict=True)
    )
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        for start in range(0, len(data), piece_bytes):
            connection.sendall(data[start : start + piece_bytes])
            time.sleep(0.005)
        results = replies_on(connection, 3)
    for path, body, result in zip(paths, bodies, results, strict=True):
        assert result["faces"]
        assert client.post(twin + path, content=[body]).json() == result  # chunked


def test_a_raw_frame_that_stalls_or_breaks_off_is_never_tracked(tight_server, tight_client):
    session = new_session(tight_client)
    line = f"POST {session}/frames?{LAYOUT}"
    with start_request(tight_server, line, SIZE) as broken:
        broken.sendall(PIXELS[:-1])
    with start_request(tight_server, line, SIZE) as stalled:
        stalled.sendall(PIXELS[:-1])
        assert status_on(stalled) == 408
    eventually(lambda: metric(tight_client, "steadyface_buffered_bytes") == 0)
    assert tight_client.get(session).json()["counters"]["frames"] == 0


@pytest.mark.parametrize("pause_s", [0, 0.05])
def test_an_offer_of_http2_is_declined_and_the_body_is_kept(server, pause_s):
    for path, body, check in [
        ("/v1/sessions", b'{"max_faces": 3}', lambda reply: reply["options"]["max_faces"] == 3),
        ("/v1/faces", jpeg(), lambda reply: reply["faces"]),
    ]:
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}"]
        data = "\r\n".join([*lines, *HTTP2_OFFER, "\r\n"]).encode() + body
        cut = data.index(b"\r\n\r\n") + 2 if pause_s else 0
        with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
            connection.sendall(data[:cut])
            time.sleep(pause_s)
            connection.sendall(data[cut:])
            assert check(*replies_on(connection, 1))


def test_a_malformed_request_gets_a_problem_document(server):
    with start_request(server, "POST /v1/faces", "Content-Length: many") as connection:
        assert "not valid HTTP" in replies_on(connection, 1)[0]["detail"]
