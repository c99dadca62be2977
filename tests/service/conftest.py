"""Servers that tests share, since each takes seconds to start."""

import pytest

from benchmarks.load.publisher import encode
from benchmarks.load.server import SERVE_SLOWLY
from tests.servers import running_server
from tests.service.talk import (
    ALICE,
    ALICE_NEXT,
    BARE,
    BOB,
    FRIEND,
    client_of,
    errors_of,
    frame,
    new_session,
)


@pytest.fixture(scope="session")
def server():
    """Every setting at its default."""
    with running_server() as server:
        yield server
        assert not errors_of(server)


@pytest.fixture(scope="session")
def slow_server():
    """A tracker that takes 100 ms a frame, behind short queues."""
    flags = "--threads 2 --max-waiting 8 --max-waiting-per-session 3 --max-videos 2"
    with running_server(*flags.split(), command=SERVE_SLOWLY) as server:
        yield server


@pytest.fixture(scope="session")
def tight_server():
    """Limits that are quick to reach."""
    flags = (
        "--max-body-mb 1 --max-buffered-mb 4 --max-megapixels 1 --max-video-megapixels 0.2 "
        "--max-sessions 4 --max-streams 3 --max-webrtc 2 "
        "--idle-timeout-s 3 --slow-timeout-s 1 --webrtc-timeout-s 1.5"
    )
    with running_server(*flags.split()) as server:
        yield server


@pytest.fixture(scope="session")
def guarded():
    env = {
        "STEADYFACE_API_KEYS": f"alice:{ALICE}, alice:{ALICE_NEXT},bob:{BOB},{BARE}",
        "STEADYFACE_CORS_ORIGINS": FRIEND,
    }
    with running_server("--log-level", "debug", env=env) as server:
        yield server


@pytest.fixture
def client(server):
    with client_of(server) as client:
        yield client


@pytest.fixture
def tight_client(tight_server):
    with client_of(tight_server) as client:
        yield client
        for session in client.get("/v1/sessions").json()["sessions"]:
            client.delete(f"/v1/sessions/{session['id']}")


@pytest.fixture
def session(client):
    return new_session(client)


@pytest.fixture(scope="session")
def clip():
    return encode([frame(index) for index in range(30)])


@pytest.fixture
def anyio_backend():
    return "asyncio"
