"""RTSP sources, against a real mediamtx."""

import asyncio
import json
import socket
import socketserver
import threading
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.load.cameras import LOGIN, running_camera, write_clip
from benchmarks.load.server import SERVE_SLOWLY
from service.cameras.addresses import AllowedSource, CameraUrl, allowed_addresses
from service.problems import ProblemError
from tests.servers import eventually, free_port, make_certificate, need, running_server
from tests.service.site import Site
from tests.service.talk import (
    ALICE,
    assert_problem,
    bearer,
    client_of,
    errors_of,
    frame,
    metric,
    new_session,
    open_events,
)

PASSWORD = LOGIN.partition(":")[2]
CAMERAS = 'steadyface_streams{kind="rtsp"}'
FRAMES = 60


@pytest.fixture(scope="module")
def ports():
    """All that the server may dial: a steady camera's two, and one for each test's own use."""
    return {name: free_port() for name in ("rtsp", "rtsps", "spare")}


@pytest.fixture(scope="module")
def allowed(ports):
    return "--allowed-sources", ",".join(f"127.0.0.0/31:{port}" for port in ports.values())


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Two faces, which go back the way they came."""
    need("mediamtx"), need("ffmpeg")
    path = tmp_path_factory.mktemp("camera") / "clip.mp4"
    pairs = [np.hstack([frame(index), frame(index + 40)[:, :300]]) for index in range(FRAMES // 2)]
    write_clip(path, pairs + pairs[::-1])
    return path


@pytest.fixture(scope="module")
def url(recording, ports, certificate):
    tls = {"rtspServerCert": str(certificate[0]), "rtspServerKey": str(certificate[1])}
    secure = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{ports['rtsps']}", **tls}
    with running_camera(recording, ports["rtsp"], **secure) as url:
        yield url


@pytest.fixture(scope="module")
def reader(allowed, certificate):
    flags = ["--max-cameras", "2", "--idle-timeout-s", "3", "--log-level", "debug"]
    env = {"STEADYFACE_API_KEYS": ALICE, "SSL_CERT_FILE": str(certificate[0])}
    with running_server(*allowed, *flags, env=env) as server:
        yield server
        assert not errors_of(server)
        assert PASSWORD not in server.log


@pytest.fixture
def client(reader):
    def check_reply(response):
        if "event-stream" not in response.headers.get("Content-Type", ""):
            assert PASSWORD.encode() not in response.read()

    with client_of(reader, ALICE) as client:
        client.event_hooks = {"response": [check_reply]}
        yield client
        for session in client.get("/v1/sessions").json()["sessions"]:
            client.delete(f"/v1/sessions/{session['id']}")
        assert metric(client, CAMERAS) == 0


def connect(client, url, **options):
    session = new_session(client, **options)
    client.put(f"{session}/source", json={"url": url}).raise_for_status()
    return session


def wait_for(client, session, word):
    """Until the source's state or its error has the word."""
    eventually(lambda: word in client.get(f"{session}/source").text, 60)


def faces_by_id(result):
    return {face["id"]: np.array(face["landmarks"]) for face in result["faces"]}


def test_a_camera_gives_the_faces_and_ids_of_its_clip_read_from_a_file(client, url, recording):
    lines = client.post("/v1/videos?max_faces=2", content=recording.read_bytes()).iter_lines()
    from_file = [faces_by_id(json.loads(line)) for line in lines]
    session = new_session(client, max_faces=2)
    with open_events(client, session) as events:
        reply = client.put(f"{session}/source", json={"url": url}).json()
        results = list(islice(events, 40))
    assert reply == {"url": url.replace(f":{PASSWORD}", ""), "state": "connecting", "error": None}
    assert client.get(f"{session}/source").json()["state"] == "live"

    def distance(start):
        """The camera was joined at one of its keyframes, and numbers the faces by their size."""
        pairs = [
            (faces_by_id(each), from_file[(start + round(each["timestamp_ms"] * 0.03)) % FRAMES])
            for each in results
        ]
        assert all(set(live) == set(read) == {1, 2} for live, read in pairs)
        return min(
            np.median([np.abs(live[a] - read[b]).mean() for live, read in pairs for a, b in ids])
            for ids in ([(1, 1), (2, 2)], [(1, 2), (2, 1)])
        )

    assert min(distance(0), distance(30)) < 0.5


def test_a_camera_keeps_its_session_alive_until_it_is_disconnected(client, url):
    session, _ = connect(client, url), new_session(client)
    eventually(lambda: metric(client, "steadyface_sessions") == 1)
    assert client.delete(f"{session}/source").status_code == 204
    assert_problem(client.get(f"{session}/source"), 404, "no camera")
    eventually(lambda: metric(client, "steadyface_sessions") == 0)


def test_a_camera_that_restarts_is_taken_up_again_and_its_clock_runs_on(client, recording, ports):
    with running_camera(recording, ports["spare"]) as url:
        session = connect(client, url)
        before = eventually(lambda: client.get(session).json()["result"], 60)
    wait_for(client, session, "cannot be reached")
    assert client.get(f"{session}/source").json()["state"] == "retrying"
    with open_events(client, session) as events, running_camera(recording, ports["spare"]):
        after = next(events)
    assert after["faces"]
    assert after["timestamp_ms"] > before["timestamp_ms"]


def test_rtsps_works_with_a_certificate_that_is_trusted_and_has_the_name(client, url, ports):
    address = f"127.0.0.1:{ports['rtsps']}"
    wait_for(client, connect(client, f"rtsps://{LOGIN}@{address}/camera"), "live")
    misnamed = address.replace("127.0.0.1", "localhost")
    wait_for(client, connect(client, f"rtsps://{LOGIN}@{misnamed}/camera"), "certificate")


def test_a_wrong_password_and_a_wrong_path_are_named(client, url):
    wait_for(client, connect(client, url.replace(PASSWORD, f"{PASSWORD}x")), "401")
    wait_for(client, connect(client, f"{url}/none?password={PASSWORD}"), "404")


def test_cameras_need_a_key_and_are_limited(client, url):
    created = client.post("/v1/sessions")
    source, token = f"{created.headers['Location']}/source", bearer(created.json()["token"])
    for method in ("PUT", "GET", "DELETE"):
        assert_problem(client.request(method, source, json={"url": url}, headers=token), 401, "key")
    first, _ = connect(client, url), connect(client, url)
    assert_problem(client.put(source, json={"url": url}), 503, "cameras")
    assert_problem(client.get(source), 404)
    assert client.put(f"{first}/source", json={"url": f"{url}?another"}).status_code == 200
    assert metric(client, CAMERAS) == 2


@pytest.mark.parametrize(
    "url",
    [
        f"http://{LOGIN}@127.0.0.1/",
        "file:///clip.mp4",
        "rtsp:///camera",
        f"rtsp://viewer:1/{PASSWORD}@127.0.0.1/",
        f"rtsp://viewer:{PASSWORD}#@127.0.0.1/",
        f"rtsp://{LOGIN}@127.0.0.1/a\r\nHeader: 1",
    ],
)
def test_a_url_of_no_camera_is_refused(client, url):
    assert_problem(client.put(f"{new_session(client)}/source", json={"url": url}), 422, "rtsp://")


@contextmanager
def redirecting_camera(port, location):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                if line.startswith(b"CSeq"):
                    self.wfile.write(b"RTSP/1.0 302 Moved\r\n" + line + location + b"\r\n\r\n")

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


@pytest.mark.parametrize("header", ["Location", "lo\rCATION"])
def test_an_unlisted_address_is_dialled_neither_at_once_nor_by_a_redirect(client, ports, header):
    with socket.create_server(("127.0.0.1", 0)) as unlisted:
        url = f"rtsp://{LOGIN}@127.0.0.1:{unlisted.getsockname()[1]}/camera"
        refusal = client.put(f"{new_session(client)}/source", json={"url": url})
        assert_problem(refusal, 403, "STEADYFACE_ALLOWED_SOURCES")
        with redirecting_camera(ports["spare"], f"{header}: {url}".encode()):
            wait_for(client, connect(client, f"rtsp://127.0.0.1:{ports['spare']}/"), "redirects")
        unlisted.setblocking(False)
        with pytest.raises(BlockingIOError):
            unlisted.accept()


def test_a_silent_camera_is_hung_up_on_when_it_is_disconnected(client, ports):
    with socket.create_server(("127.0.0.1", ports["spare"])) as silent:
        session = connect(client, f"rtsp://127.0.0.1:{ports['spare']}/")
        with silent.accept()[0] as connection:
            connection.settimeout(30)
            assert connection.recv(1000).startswith(b"OPTIONS")
            client.delete(f"{session}/source")
            assert connection.recv(1000) == b""


def test_with_a_slow_tracker_the_newest_frame_wins(url, allowed):
    with running_server(*allowed, command=SERVE_SLOWLY) as server, client_of(server) as client:
        session = connect(client, url)
        with open_events(client, session) as events:
            last = list(islice(events, 20))[-1]
        passed_over = round(last["timestamp_ms"] * 0.03) - last["frame"]
        assert client.get(session).json()["counters"]["dropped"] >= passed_over > last["frame"]


def test_the_replica_that_adopts_a_session_takes_up_its_camera(url, allowed, tmp_path):
    with Site(tmp_path, *allowed) as site:
        site.start()
        session = connect(site.a, url)
        (key,) = site.redis.keys(f"*:{session.rpartition('/')[2]}")
        eventually(lambda: b"landmarks" in site.redis.hget(key, "result"), 60)
        assert site.redis.ttl(key) > 3600
        site.a.server.process.kill()
        with open_events(site.b, session) as events:
            assert [face["id"] for face in list(islice(events, 5))[-1]["faces"]] == [1]
        assert site.b.delete(f"{session}/source").status_code == 204
        assert site.redis.hget(key, "source") == b""


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 255), st.integers(24, 32), st.sampled_from([554, 555]))
def test_an_address_is_allowed_just_if_a_listed_network_holds_it_with_its_port(last, bits, port):
    listed = [AllowedSource.parse(each) for each in (f"127.0.0.0/{bits}:554", "[::1]:555")]
    check = allowed_addresses(CameraUrl.parse(f"rtsp://127.0.0.{last}:{port}"), listed)
    if port == 554 and last < 2 ** (32 - bits):
        assert asyncio.run(check) == [f"127.0.0.{last}"]
    else:
        with pytest.raises(ProblemError, match="STEADYFACE_ALLOWED_SOURCES"):
            asyncio.run(check)
