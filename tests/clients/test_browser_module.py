"""The browser module in Chromium and Firefox, imported by a page of another origin."""

import subprocess

import pytest
from playwright.sync_api import expect
from steadyface_client import Client

from tests.clients.lab import ADDRESS
from tests.clients.manual import examples
from tests.clients.scenes import numbered_face, write_video
from tests.clients.streams import EXACT, await_state, count_misplaced, prepare, start
from tests.servers import eventually, need, running_server

BOX = {"x": 100, "y": 60, "width": 120, "height": 150}


@pytest.fixture
def page(lab, visit):
    return visit(lab.site_url, numbered_face())


@pytest.fixture
def client(lab, key):
    with Client(lab.server.url, key) as client:
        yield client


@pytest.fixture(scope="module")
def public_server(lab, key, tmp_path_factory):
    """Bound to 0.0.0.0, and reached by HTTPS at an address that is not loopback."""
    pem = tmp_path_factory.mktemp("tls") / "both.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab -addext"
    arguments = [*request.split(), f"subjectAltName=IP:{ADDRESS}", "-keyout", pem, "-out", pem]
    subprocess.run([need("openssl"), *arguments], check=True, capture_output=True)
    flags = ["--host", "0.0.0.0", "--tls-certificate", str(pem), "--tls-key", str(pem)]
    env = {"STEADYFACE_API_KEYS": key, "STEADYFACE_WEBRTC_TIMEOUT_S": "4"}
    with running_server(*flags, env=env, address=ADDRESS, certificate=pem) as server:
        yield server


@pytest.fixture
def public_page(visit, public_server):
    """The demo's, which stays idle with no camera."""
    page = visit(f"{public_server.url}/?unplugged", numbered_face(), ignore_https_errors=True)
    expect(page.get_by_role("alert")).to_contain_text("No camera was found")
    page.evaluate("camera.isPluggedIn = true; document.body.replaceChildren()")
    return page


def test_on_loopback_no_result_comes_with_another_frame(lab, page, key):
    start(page, lab.server, key=key, options=EXACT)
    assert await_state(page, "live")["transport"] == lab.transport
    assert count_misplaced(page) == 0


def test_over_https_and_webrtc_no_result_comes_with_another_frame(public_page, public_server, key):
    start(public_page, public_server, key=key, options=EXACT, transport="webrtc")
    assert count_misplaced(public_page) == 0


def test_a_paused_file_stays_live_for_longer_than_the_server_waits(
    public_page, public_server, key, tmp_path
):
    page, clip = public_page, write_video(tmp_path / "clip.webm", numbered_face() * 6)
    blob = page.evaluate(
        "bytes => URL.createObjectURL(new Blob([new Uint8Array(bytes)]))", [*clip.read_bytes()]
    )
    start(page, public_server, blob, key=key, options=EXACT, transport="webrtc")
    assert count_misplaced(page, 30) == 0
    page.evaluate("video.pause(); states.length = 0")
    page.wait_for_timeout(4500)
    page.evaluate("new Promise((resolve) => stream.addEventListener('frame', () => resolve()))")
    assert page.evaluate("states") == []


def test_a_second_publisher_is_named_and_not_fought(public_page, public_server, key):
    page = public_page
    session = page.evaluate(
        """async (key) => {
          const headers = { Authorization: `Bearer ${key}` };
          return (await fetch("/v1/sessions", { method: "POST", headers })).json();
        }""",
        key,
    )
    start(page, public_server, session=session, transport="webrtc")
    await_state(page, "live")
    page.evaluate("session => { window.second = new FaceStream(video, { session }); }", session)
    # The notice can be lost. Then the first comes back, and it is the second that gives way.
    page.wait_for_function(
        "() => [stream, second].map((x) => x.status.state).sort() == 'failed,live'"
    )
    message = page.evaluate("(stream.status.error ?? second.status.error).message")
    assert "another publisher" in message


def test_webrtc_alone_on_loopback_is_live_or_says_why_not(lab, page, key):
    start(page, lab.server, key=key, transport="webrtc")
    if lab.transport == "webrtc":
        await_state(page, "live")
    else:
        assert "no path for UDP" in await_state(page, "failed")["message"]


def test_a_stop_deletes_the_session_and_no_request_fails(lab, page, key, client):
    statuses = []
    page.on("response", lambda response: statuses.append(response.status))
    await_state(start(page, lab.server, key=key, transport=lab.transport), "live")
    page.evaluate("key => { stream.stop(); new FaceStream(video, { key }).stop(); }", key)
    page.wait_for_timeout(500)
    eventually(lambda: not client.sessions())
    assert not page.complaints and max(statuses) < 400
    assert page.evaluate("video.srcObject.active")


def test_a_page_that_is_left_deletes_its_session(lab, page, key, client):
    await_state(start(page, lab.server, key=key, transport=lab.transport), "live")
    page.goto(f"{lab.site_url}/?elsewhere")
    eventually(lambda: not client.sessions())


def test_an_ended_camera_is_named_and_its_successor_taken_up(lab, page, key):
    await_state(start(page, lab.server, key=key, transport=lab.transport), "live")
    page.evaluate("video.srcObject.getTracks()[0].stop()")
    assert await_state(page, "waiting")["message"] == "the camera has ended"
    page.evaluate(
        """async () => {
          video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
          await video.play();
        }"""
    )
    await_state(page, "live")
    assert "reconnecting" not in page.evaluate("states")


def test_calls_straight_after_the_constructor_are_answered_truly(lab, page, key, client):
    outcomes = prepare(page, lab.server).evaluate(
        """async ({ key, box }) => {
          window.stream = new FaceStream(video, { key, transport: "websocket" });
          const calls = [
            stream.configure({ max_faces: 0 }),
            stream.configure({ smoothing: 0.25 }),
            stream.follow(box),
            new FaceStream(video, { key: "wrong" }).configure({ max_faces: 2 }),
          ];
          return (await Promise.allSettled(calls)).map(({ reason }) => reason?.status ?? "done");
        }""",
        {"key": key, "box": BOX},
    )
    assert outcomes == [422, "done", "done", 401]
    await_state(page, "live")
    (lost,) = client.sessions()
    client.attach(lost.id).delete()
    (reopened,) = eventually(client.sessions)
    assert (reopened.options["max_faces"], reopened.options["smoothing"]) == (1, 0.25)


def test_wrong_settings_are_refused(lab, page):
    wrong = [{"url": "localhost:8000"}, {"url": "ws://localhost"}, {"url": 8000}, {"url": None}]
    wrong += [{"session": "door"}, {"session": {"token": "t"}}, {"key": 7}, {"transport": "udp"}]
    messages = prepare(page, lab.server).evaluate(
        """(wrong) => wrong.map((settings) => {
          try { new FaceStream(video, settings); } catch (error) { return error.message; }
        })""",
        wrong,
    )
    assert [message.split()[0] for message in messages] == [next(iter(each)) for each in wrong]
    start(page, lab.server, url=lab.site_url)
    assert "not as a Steadyface service" in await_state(page, "failed")["message"]


def test_a_strict_policy_costs_no_wait(lab, visit, key):
    sources = f"{lab.server.url} {lab.server.websocket_url('')} 'unsafe-eval'"  # eval: Playwright's
    policy = f'<meta http-equiv="Content-Security-Policy" content="default-src {sources}">'
    (lab.site_folder / "strict.html").write_text(f"<!doctype html>{policy}")
    page, urls = visit(f"{lab.site_url}/strict.html", numbered_face()), []
    page.on("request", lambda request: urls.append(request.url))
    assert await_state(start(page, lab.server, key=key), "live")["transport"] == "websocket"
    assert urls and not [url for url in urls if url.endswith("/webrtc")]
    start(page, lab.server, key=key, transport="webrtc")
    assert "Content-Security-Policy" in await_state(page, "failed")["message"]


def test_a_page_with_only_a_token_streams_until_its_session_ends(lab, page, client):
    with client.session(max_faces=3) as session:
        handed = {"id": session.id, "token": session.token}
        await_state(start(page, lab.server, session=handed, options={"method": "sdm"}), "live")
        info = session.info()
        assert info.counters["frames"] > 0
        assert (info.options["max_faces"], info.options["method"]) == (3, "sdm")
    assert await_state(page, "failed")["status"] == 404


@pytest.mark.parametrize(
    ("host", "advice"), [("127.0.0.1", "credential is missing"), ("localhost", "CORS_ORIGINS")]
)
def test_the_manuals_page_says_why_it_is_refused(lab, visit, host, advice):
    html = examples("clients.md", "html")[0].replace("http://localhost:8000", lab.server.url)
    (lab.site_folder / "example.html").write_text(html)
    page = visit(f"{lab.site_url.replace('127.0.0.1', host)}/example.html", numbered_face())
    expect(page.locator("output")).to_contain_text(advice)
    assert sum(advice in line for line in page.complaints) == 1


def test_the_manuals_token_opens_a_stream_and_its_events(lab, page, client):
    (script,) = examples("clients.md", "js")
    with client.session() as session:
        handed = f'{{"id": "{session.id}", "token": "{session.token}"}}'
        (lab.site_folder / "face-session").write_text(handed)
        script = script.replace("http://localhost:8000", lab.server.url)
        with page.expect_console_message(lambda line: line.text == "faces: 1"):
            prepare(page, lab.server).evaluate(f"async () => {{ {script} }}")
