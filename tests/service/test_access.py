import json
import re
import ssl

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from tests.servers import eventually, make_certificate, running_server
from tests.service.talk import (
    ALICE,
    ALICE_NEXT,
    BARE,
    BOB,
    FRIEND,
    assert_problem,
    bearer,
    client_of,
    close_code,
    exchange,
    frame,
    jpeg,
    open_events,
    open_stream,
    track,
)

SESSION_REQUESTS = [
    ("GET", ""),
    ("PATCH", ""),
    ("DELETE", ""),
    ("POST", "/frames"),
    ("POST", "/follow"),
    ("GET", "/events"),
    ("POST", "/webrtc"),
    ("DELETE", "/webrtc/any"),
]
OWNER_REQUESTS = [
    ("POST", "/v1/sessions"),
    ("GET", "/v1/sessions"),
    ("PUT", "/v1/sessions/name"),
    ("POST", "/v1/faces"),
    ("POST", "/v1/videos"),
    ("GET", "/metrics"),
]


@pytest.fixture
def anyone(guarded):
    with client_of(guarded) as client:
        yield client


def create(client, key):
    response = client.post("/v1/sessions", headers=bearer(key))
    return response.headers["Location"], response.json()["token"]


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Authorization": ALICE}])
def test_every_route_needs_a_credential(guarded, anyone, headers):
    session, _ = create(anyone, ALICE)
    for method, path in OWNER_REQUESTS + [(m, session + p) for m, p in SESSION_REQUESTS]:
        response = anyone.request(method, path, headers=headers)
        assert_problem(response, 401, "Authorization: Bearer")
        assert response.headers["WWW-Authenticate"] == "Bearer"
    with open_stream(guarded, session, additional_headers=headers) as stream:
        assert close_code(stream) == 4401


def test_the_demo_the_docs_and_health_need_none_and_name_no_other_host(anyone):
    for path in ("/healthz", "/readyz", "/openapi.json"):
        assert anyone.get(path).status_code == 200
    for page in ("/", "/docs"):
        links = re.findall(r'<(?:script|link)[^>]*(?:src|href)="([^"]+)"', anyone.get(page).text)
        assert links
        for link in links:
            assert "//" not in link
            assert anyone.get(link).status_code == 200
    assert "default-src 'self'" in anyone.get("/").headers["Content-Security-Policy"]
    for name in ("__init__.py", "..%2F..%2Fpyproject.toml", "%00.js"):
        assert_problem(anyone.get(f"/static/{name}"), 404)


def test_a_session_belongs_to_the_owner_whichever_key_is_shown(anyone):
    session, _ = create(anyone, ALICE)
    assert track(anyone, session, 0, headers=bearer(ALICE_NEXT))["faces"]
    for stranger in (BOB, BARE):
        for method, path in SESSION_REQUESTS:
            assert_problem(anyone.request(method, session + path, headers=bearer(stranger)), 404)
        listed = anyone.get("/v1/sessions", headers=bearer(stranger)).text
        assert session.rpartition("/")[2] not in listed


def test_owners_may_use_the_same_name(anyone):
    session = "/v1/sessions/door"
    alice, bob = (anyone.put(session, headers=bearer(key)) for key in (ALICE, BOB))
    assert (alice.status_code, bob.status_code) == (201, 201)
    track(anyone, session, 0, headers=bearer(alice.json()["token"]))
    assert anyone.get(session, headers=bearer(bob.json()["token"])).json()["result"] is None


def test_a_token_opens_its_own_session_alone_and_dies_with_it(guarded, anyone):
    (session, token), (other, _) = create(anyone, ALICE), create(anyone, ALICE)
    with (
        open_events(anyone, session, params={"token": token}) as events,
        open_stream(guarded, session, f"?token={token}") as stream,
    ):
        assert exchange(stream, jpeg()) == next(events)
    for method, path in OWNER_REQUESTS + [(m, other + p) for m, p in SESSION_REQUESTS]:
        assert_problem(anyone.request(method, path, headers=bearer(token)), 401, "token")

    assert anyone.delete(session, headers=bearer(token)).status_code == 204
    assert_problem(anyone.get(session, headers=bearer(token)), 404)
    anyone.put(session, headers=bearer(ALICE))
    assert_problem(anyone.get(session, headers=bearer(token)), 401)


def test_a_key_is_refused_in_a_query_and_no_secret_is_logged(guarded, anyone):
    session, token = create(anyone, ALICE)
    assert_problem(anyone.get(f"{session}/events?token={ALICE}"), 401, "never a key")
    assert_problem(anyone.get(f"{session}?token={token}"), 401)
    with open_stream(guarded, session, f"?token={ALICE}") as stream:
        assert close_code(stream) == 4401
    with open_stream(guarded, session, f"?token={token}") as stream:
        exchange(stream, jpeg())
    records = [json.loads(line) for line in guarded.log.splitlines() if "is ready" not in line]
    assert any(record.get("session") == session.rpartition("/")[2] for record in records)
    assert ALICE not in guarded.log
    assert token not in guarded.log


def test_only_listed_origins_may_call(anyone):
    asking = {
        "Access-Control-Request-Method": "PATCH",
        "Access-Control-Request-Headers": "authorization",
    }
    allowed = anyone.options("/v1/sessions/a", headers={"Origin": FRIEND, **asking})
    whip = anyone.options("/v1/sessions/a/webrtc", headers={"Origin": FRIEND, **asking})
    assert allowed.status_code == whip.status_code == 200
    assert [each.headers.get("Accept-Post") for each in (allowed, whip)] == [
        None,
        "application/sdp",
    ]
    refusal = anyone.post("/v1/sessions", headers={"Origin": FRIEND})
    assert refusal.headers["Access-Control-Allow-Origin"] == FRIEND
    assert "Location" in refusal.headers["Access-Control-Expose-Headers"]


def test_an_unlisted_origin_can_read_why_it_is_refused_and_is_logged_once(guarded, anyone):
    origin = f"{FRIEND}.evil.example"
    headers = {"Origin": origin, **bearer(BARE)}
    asking = {"Origin": origin, "Access-Control-Request-Method": "PUT"}
    preflight = anyone.options("/v1/sessions/a", headers=asking)
    module = anyone.get("/static/steadyface.js", headers=headers)
    assert preflight.status_code == module.status_code == 200
    paths = ("/v1/sessions", "/healthz", "/")
    refusals = [anyone.get(path, headers=headers) for path in paths]
    for response in (*refusals, anyone.put("/v1/sessions/a", headers=headers)):
        assert_problem(response, 403, origin, "STEADYFACE_CORS_ORIGINS")
    for response in (preflight, module, *refusals):
        assert response.headers["Access-Control-Allow-Origin"] == origin
    assert_problem(anyone.get("/v1/sessions/a", headers=bearer(BARE)), 404)
    assert sum(origin in line for line in guarded.log.splitlines()) == 1


def test_with_no_key_other_sites_and_other_names_are_refused(server, client, session):
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
        assert_problem(client.post("/v1/sessions", headers={"Origin": origin}), 403, "origin")
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert_problem(client.get(session, headers=headers), 403, "Host")
    for host in ("localhost:8000", "LOCALHOST", "[::1]:8000", "[::1]", "127.0.0.1"):
        assert client.get(session, headers={"Host": host, "Origin": f"http://{host}"}).is_success
    with pytest.raises(InvalidStatus, match="403"):
        open_stream(server, session, origin="https://evil.example").close()


@pytest.mark.anyio
async def test_beyond_loopback_a_key_is_made_up_and_shown_once_and_tls_works(tmp_path):
    certificate, key = make_certificate(tmp_path)
    flags = ["--host", "0.0.0.0", "--tls-certificate", str(certificate), "--tls-key", str(key)]
    trust = ssl.create_default_context(cafile=certificate)
    with (
        running_server(*flags, certificate=certificate) as server,
        httpx.Client(base_url=server.url, verify=trust) as client,
    ):
        link = eventually(
            lambda: re.search(rf"https://localhost:{server.port}/#key=(\S+)", server.log)
        )
        assert_problem(client.post("/v1/sessions"), 401)
        session, token = create(client, link[1])
        # The blocking client shares its TLS socket between threads, and stalls now and then.
        url = server.websocket_url(f"{session}/stream?token={token}")
        async with connect(url, ssl=trust, proxy=None) as stream:
            await stream.send(jpeg())
            assert json.loads(await stream.recv())["faces"]
        layout = {"pixels": "bgr", "width": frame().shape[1], "height": frame().shape[0]}
        raw = {"params": layout, "content": frame().tobytes(), "headers": bearer(token)}
        assert all(client.post(f"{session}/frames", **raw).json()["faces"] for _ in range(2))
        assert server.log.count(link[1]) == 1
