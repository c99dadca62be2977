import time

import pytest

from tests.servers import eventually
from tests.service.talk import assert_problem, metric, new_session, open_events, track

DEFAULTS = {"max_faces": 1, "method": "fusion", "min_face_px": 20, "smoothing": 0.5, "fps": 30}
DEFAULTS |= {"mesh": False, "expressions": False, "field_of_view": 60}


def test_a_session_lives_from_creation_to_deletion(client):
    created = client.post("/v1/sessions")
    session = created.headers["Location"]
    assert created.status_code == 201
    assert session == f"/v1/sessions/{created.json()['id']}"
    assert created.json()["options"] == DEFAULTS
    assert client.get(session).json()["result"] is None

    result = track(client, session, 0)
    state = client.get(session).json()
    assert state["result"] == result
    assert state["counters"] == {"frames": 1, "dropped": 0, "rejected": 0}
    assert "token" not in state
    assert state["id"] in [each["id"] for each in client.get("/v1/sessions").json()["sessions"]]

    assert client.delete(session).status_code == 204
    for method, path in [("GET", ""), ("DELETE", ""), ("PATCH", ""), ("POST", "/frames")]:
        assert_problem(client.request(method, session + path), 404, "POST /v1/sessions")


def test_put_creates_once_and_then_replaces_the_options(client):
    session = "/v1/sessions/door-camera"
    first = client.put(session, json={"max_faces": 3, "smoothing": 0})
    track(client, session, 0)
    second = client.put(session, json={"max_faces": 2})
    assert (first.status_code, second.status_code) == (201, 200)
    assert second.json()["token"] == first.json()["token"]
    assert second.json()["options"] == DEFAULTS | {"max_faces": 2}
    assert track(client, session, 1)["frame"] == 1


def test_patch_changes_only_what_it_names_and_keeps_the_face(client):
    session = new_session(client, max_faces=2)
    before = track(client, session, 0)
    changed = client.patch(session, content='{"smoothing": 1}')  # with no Content-Type
    assert changed.json()["options"] == DEFAULTS | {"max_faces": 2, "smoothing": 1}
    assert track(client, session, 1)["faces"][0]["id"] == before["faces"][0]["id"]


@pytest.mark.parametrize(
    ("body", "status", "word"),
    [
        ('{"max_faces": 0}', 422, "max_faces"),
        ('{"max_faces": true}', 422, "max_faces"),
        ('{"max_faces": 1.5}', 422, "max_faces"),
        ('{"smoothing": NaN}', 422, "smoothing"),
        ('{"method": "magic"}', 422, "fusion"),
        ('{"maxfaces": 2}', 422, "maxfaces"),
        ("[]", 422, "JSON object"),
        ("max_faces=2", 400, "JSON"),
        ("[" * 5000, 400, "JSON"),
        (" " * 70_000, 413, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_wrong_options_are_named_and_change_nothing(client, session, body, status, word):
    assert_problem(client.post("/v1/sessions", content=body), status, word)
    assert_problem(client.patch(session, content=body), status, word)
    assert client.get(session).json()["options"] == DEFAULTS


@pytest.mark.parametrize("name", ["-a", "a%20b", "a%0A", "a%0D%0AX:1", "%C3%A9", "a:b", "a" * 65])
def test_a_name_that_could_not_stand_in_a_header_is_refused(client, name):
    assert_problem(client.put(f"/v1/sessions/{name}"), 422, "letters")


@pytest.mark.parametrize("box", [{}, {"x": 1, "y": 1, "width": 0, "height": 5}, {"x": "1"}])
def test_a_wrong_box_is_refused(client, session, box):
    assert_problem(client.post(f"{session}/follow", json=box), 422, "width and height")


def test_unknown_paths_and_methods_get_problem_documents(client, session):
    assert_problem(client.get("/v2/sessions"), 404, "/docs")
    response = client.post(session)
    assert_problem(response, 405)
    assert response.headers["Allow"] == "DELETE, GET, PATCH, PUT"


def test_only_a_session_that_nobody_uses_expires(tight_client):
    watched, polled, idle = (new_session(tight_client) for _ in range(3))
    with open_events(tight_client, watched):
        started_at = time.monotonic()
        eventually(
            lambda: (
                tight_client.get(polled).raise_for_status()
                and metric(tight_client, "steadyface_sessions") == 2
            )
        )
        assert time.monotonic() - started_at > 2
        assert_problem(tight_client.get(idle), 404, "expired")
        assert tight_client.get(watched).status_code == 200
