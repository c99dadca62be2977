import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from benchmarks.load.server import SERVE_SLOWLY
from tests.servers import eventually, need, running_server
from tests.service.talk import (
    assert_problem,
    client_of,
    close_code,
    encoded,
    errors_of,
    exchange,
    frame,
    jpeg,
    metric,
    new_session,
    open_events,
    open_stream,
    start_request,
    status_on,
    track,
)
from tracker.options import METHODS

# The real server, but a frame 13 pixels high damages its tracker for good.
FAULTY = """
import sys
from service.cli import main
from tracker import Tracker
update, damaged = Tracker.update, []
def faulty_update(self, frame, timestamp_ms=None):
    if len(frame) == 13 or self in damaged:
        damaged.append(self)
        raise ZeroDivisionError("a fault")
    return update(self, frame, timestamp_ms)
Tracker.update = faulty_update
sys.exit(main(["serve", *sys.argv[1:]]))
"""


def test_only_the_first_start_compiles_and_it_leaves_nothing_to_requests(tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    with running_server(env=env) as first:
        first_mb, compiled = first.resident_mb, sorted(tmp_path.rglob("*.nbc"))
        assert compiled
        assert "compiling" in first.log
    with running_server(env=env) as second, client_of(second) as client:
        assert "compiling" not in second.log
        assert first_mb < 1.2 * second.resident_mb
        assert client.post("/v1/faces", content=jpeg()).json()["faces"]
        for method in METHODS:
            session = new_session(client, method=method, max_faces=2)
            assert all(track(client, session, index)["faces"] for index in range(10))
            client.post(f"{session}/frames", content=encoded(frame() * 0)).raise_for_status()
    assert sorted(tmp_path.rglob("*.nbc")) == compiled


def test_sigterm_turns_unready_serves_on_then_sends_streams_away_and_exits():
    with (
        running_server("--drain-s", "2", command=SERVE_SLOWLY) as server,
        client_of(server) as client,
    ):
        session = new_session(client)
        size = f"Content-Length: {len(jpeg())}"
        with (
            open_stream(server, session) as stream,
            open_events(client, session) as events,
            start_request(server, f"POST {session}/frames", size) as unfinished,
        ):
            server.process.terminate()
            eventually(lambda: client.get("/readyz").status_code == 503)
            assert client.get("/healthz").status_code == 200
            result = exchange(stream, jpeg())
            assert close_code(stream) == 1012
            assert list(events) == [result]
            unfinished.sendall(jpeg())
            assert status_on(unfinished) == 200
        assert server.process.wait(20) == 0
        assert not errors_of(server)


def test_a_fault_costs_one_frame_of_one_session():
    poison = encoded(np.zeros((13, 40), np.uint8))
    with (
        running_server(command=(sys.executable, "-c", FAULTY)) as server,
        client_of(server) as client,
    ):
        harmed, other = new_session(client), new_session(client)
        first = track(client, harmed, 0)
        track(client, other, 0)
        assert_problem(client.post(f"{harmed}/frames", content=poison), 500, "log")
        assert track(client, harmed, 1)["faces"][0]["id"] > first["faces"][0]["id"]
        assert track(client, other, 1)["faces"][0]["id"] == first["faces"][0]["id"]
        with open_stream(server, harmed) as stream:
            assert exchange(stream, poison)["status"] == 500
            assert exchange(stream, jpeg())["faces"]
        record = json.loads(next(line for line in server.log.splitlines() if "a fault" in line))
        assert harmed.endswith(record["session"])
        assert metric(client, "steadyface_waiting_frames") == 0


def test_bombs_that_pass_the_pixel_limit_wait_for_memory_and_cannot_fill_it_together():
    flags = ["--threads", "9", "--max-megapixels", "16", "--max-decode-mb", "256"]
    black = encoded(np.zeros((3000, 3000, 3), np.uint8), ".png")
    with (
        running_server(*flags) as server,
        client_of(server) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        idle_mb, path = server.resident_mb, "/v1/faces?min_face_px=500"
        assert all(pool.map(lambda _: client.post(path, content=black).is_success, range(8)))
        assert server.peak_mb - idle_mb < 256
        too_costly = encoded(np.zeros((4000, 4000), np.uint8), ".png")
        assert_problem(client.post("/v1/faces", content=too_costly), 413, "as JPEG")


def test_a_low_soft_limit_on_descriptors_is_raised():
    with (
        running_server(prefix=[need("prlimit"), "--nofile=64:4096"]) as server,
        ExitStack() as stack,
    ):
        for _ in range(200):
            connection = stack.enter_context(start_request(server, "GET /healthz"))
            assert status_on(connection) == 200
