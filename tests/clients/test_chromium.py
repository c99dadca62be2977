"""What needs a browser or a server of its own: a camera device, no UDP, a restart."""

import time

import pytest
from playwright.sync_api import expect
from steadyface_client import Client

from benchmarks.browser.chromium import INSECURE_HOST, NO_UDP
from tests.clients.scenes import numbered_face, write_video
from tests.clients.streams import EXACT, await_state, count_misplaced, start
from tests.servers import free_port, running_server


@pytest.mark.parametrize(("flags", "transport"), [([], "webrtc"), ([NO_UDP], "websocket")])
def test_no_result_comes_with_another_frame_of_a_camera_device(
    open_page, other_site, server, key, flags, transport
):
    page = start(open_page(other_site[0], numbered_face(), *flags), server, key=key, options=EXACT)
    assert count_misplaced(page) == 0
    assert await_state(page, "live")["transport"] == transport


def test_a_page_that_draws_slowly_skips_frames(open_page, other_site, server, key):
    page = start(open_page(other_site[0], numbered_face()), server, key=key)
    page.evaluate(
        """() => {
          window.surplus = 0;
          stream.addEventListener("result", () => (surplus += 1));
          stream.addEventListener("frame", () => {
            surplus -= 1;
            for (const end = performance.now() + 150; performance.now() < end; );
          });
        }"""
    )
    page.wait_for_function("surplus > 40")


def test_a_slow_answer_to_the_offer_is_not_taken_for_blocked_udp(
    open_page, other_site, server, key
):
    page = open_page(other_site[0], numbered_face())
    page.route("**/webrtc", lambda route: time.sleep(3) or route.continue_())
    assert await_state(start(page, server, key=key), "live")["transport"] == "webrtc"


@pytest.mark.parametrize("transport", ["webrtc", "websocket"])
def test_it_comes_back_with_its_options_after_the_server_is_killed(open_page, transport):
    with running_server() as server:
        page = open_page(f"{server.url}/healthz", numbered_face())
        await_state(start(page, server, transport=transport), "live")
        server.process.kill()
    await_state(page, "reconnecting")
    page.evaluate("stream.addEventListener('problem', ({ detail }) => (window.problem = detail))")
    page.evaluate("stream.configure({ smoothing: 7, max_faces: 5 })")
    with running_server(port=server.port), Client(server.url) as client:
        assert await_state(page, "live")["transport"] == transport
        assert [session.options["max_faces"] for session in client.sessions()] == [5]
    assert "smoothing" in page.evaluate("problem.detail")


def test_the_servers_ice_servers_are_used(open_page):
    """Nothing listens at the relay's address, so the direct path is the one that works."""
    relay, password = f"turn:127.0.0.1:{free_port()}?transport=tcp", 'a "b", c;\\d'
    flags = ["--ice-servers", relay, "--turn-username", "ann", "--turn-password", password]
    with running_server(*flags) as server:
        page = open_page(f"{server.url}/healthz", numbered_face())
        page.evaluate(
            """() => {
              window.RTCPeerConnection = class extends RTCPeerConnection {
                known = (window.connection = this);
              };
            }"""
        )
        assert await_state(start(page, server), "live")["transport"] == "webrtc"
        used = page.evaluate("connection.getConfiguration().iceServers")
    assert used == [{"urls": [relay], "username": "ann", "credential": password}]


def test_a_full_server_and_a_stopped_one_are_told_apart(open_page):
    with running_server("--max-sessions", "1") as server, Client(server.url) as client:
        with client.session():
            page = open_page(server.url, numbered_face())
            expect(page.get_by_role("alert")).to_contain_text("The server is full")
        expect(page.locator("#face-state")).to_have_text("tracked")
        expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator("#face-name")).to_have_text("Not tracking")


def test_a_blocked_camera_is_explained(open_page, server):
    page = open_page(server.url, numbered_face(), "--deny-permission-prompts", permissions=[])
    expect(page.get_by_role("alert")).to_contain_text("The camera is blocked")


def test_an_insecure_origin_is_explained_and_still_plays_files(open_page, server, key, tmp_path):
    page = open_page(f"http://{INSECURE_HOST}:{server.port}/#key={key}", numbered_face())
    expect(page.get_by_role("alert")).to_contain_text("secure address")
    clip = write_video(tmp_path / "<b>my clip.webm", numbered_face() * 6)
    page.set_input_files("#file", clip)
    expect(page.locator("#face-state")).to_have_text("tracked")
    expect(page.locator("#camera option:checked")).to_have_text(clip.name)
