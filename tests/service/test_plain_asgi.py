"""The application without `steadyface serve`: under other servers, and inside other programs."""

import sys

import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from service.app import create_app
from tests.servers import eventually, running_server
from tests.service.talk import (
    assert_problem,
    client_of,
    exchange,
    frame,
    jpeg,
    new_session,
    open_events,
    open_stream,
    track,
)


def use_every_way_in(client, prefix=""):
    session = client.post(f"{prefix}/v1/sessions", json={"max_faces": 2}).headers["Location"]
    assert session.startswith(f"{prefix}/v1/sessions/")
    assert track(client, session, 0)["faces"]
    layout = {"pixels": "bgr", "width": frame().shape[1], "height": frame().shape[0]}
    raw = client.post(f"{session}/frames", params=layout, content=frame().tobytes())
    assert raw.json()["frame"] == 1
    with client.websocket_connect(f"{session}/stream") as stream:
        stream.send_bytes(jpeg())
        assert stream.receive_json()["frame"] == 2
    assert client.post(f"{prefix}/v1/faces", files={"image": jpeg()}).json()["faces"]
    assert client.post(session).headers["Allow"] == "DELETE, GET, PATCH, PUT"
    for path in ("/docs", "/openapi.json", "/metrics", "/static/steadyface.js"):
        assert client.get(prefix + path).status_code == 200
    assert client.delete(session).status_code == 204
    assert_problem(client.get(session), 404)


def test_it_runs_under_the_test_client_with_and_without_a_life_span():
    use_every_way_in(TestClient(create_app()))
    with TestClient(create_app()) as client:
        use_every_way_in(client)


def test_mounted_in_another_application_it_serves_and_expires_sessions(monkeypatch):
    monkeypatch.setenv("STEADYFACE_IDLE_TIMEOUT_S", "1")
    host, app = FastAPI(), create_app()
    host.mount("/faces", app)
    with TestClient(host) as client:
        client.put("/faces/v1/sessions/forgotten")
        assert app.state.runtime.registry.sessions
        eventually(lambda: not app.state.runtime.registry.sessions)
        monkeypatch.delenv("STEADYFACE_IDLE_TIMEOUT_S")
    host.mount("/more/faces", create_app())
    with TestClient(host) as client:
        use_every_way_in(client, "/more/faces")


def test_a_wrong_variable_is_named_and_its_value_is_not(monkeypatch):
    monkeypatch.setenv("STEADYFACE_API_KEYS", "a:b:hunter2")
    with pytest.raises(ValueError, match="STEADYFACE_API_KEYS") as raised:
        create_app()
    assert "hunter2" not in str(raised.value)


def test_it_runs_under_stock_uvicorn():
    command = [sys.executable, "-m", "uvicorn", "--factory", "service.app:create_app"]
    with running_server(command=command) as server, client_of(server) as client:
        session = new_session(client)
        with open_events(client, session) as events, open_stream(server, session) as stream:
            results = [track(client, session, 0), exchange(stream, jpeg(1))]
            assert [next(events), next(events)] == results
        assert "Traceback" not in server.log
