"""The browser module in real Chromium, imported by a page of another origin."""

import time

import numpy as np
import pytest
from steadyface_client import Client

from benchmarks.browser.chromium import NO_UDP
from tests.clients.scenes import STEP_PX, picture_at, swaying_face, write_video
from tests.servers import eventually, running_server
from tracker import find_faces

START = """async ({ url, settings, file }) => {
  const { FaceStream } = await import(`${url}/static/steadyface.js`);
  window.video = document.body.appendChild(document.createElement("video"));
  Object.assign(video, { muted: true, loop: true });
  if (file) video.src = file;
  else video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
  video.play();
  window.stream = new FaceStream(video, settings);
}"""

# Gives results with their frames, once the first have let the link settle.
COLLECT = """(count) => new Promise((resolve, reject) => {
  const pairs = [];
  setTimeout(() => reject(new Error(`only ${pairs.length} frames came`)), 60000);
  stream.addEventListener("frame", function keep({ detail: { result, image } }) {
    const canvas = document.createElement("canvas");
    Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext("2d").drawImage(image, 0, 0);
    if (pairs.push([result, canvas]) < 2 * count) return;
    stream.removeEventListener("frame", keep);
    resolve(pairs.slice(count).map(([result, canvas]) => [result, canvas.toDataURL("image/jpeg")]));
  });
})"""


def start(open_page, site_url, server, *flags, file=None, **settings):
    page = open_page(site_url, swaying_face(), *flags)
    page.evaluate(START, {"url": server.url, "settings": settings, "file": file})
    return page


def await_state(page, state):
    page.wait_for_function("state => stream.status.state === state", arg=state)
    return page.evaluate("({ ...stream.status, error: stream.status.error?.status })")


def distance_px(result, data_url):
    """Between a result's points and those found in the frame that came with it."""
    if not (result["faces"] and result["faces"][0]["landmarks"]):
        return np.inf
    expected = find_faces(picture_at(data_url))[0].landmarks
    return np.linalg.norm(result["faces"][0]["landmarks"] - expected, axis=1).mean()


@pytest.mark.parametrize(
    ("source", "flags", "transport"),
    [("camera", [], "webrtc"), ("camera", [NO_UDP], "websocket"), ("file", [], "webrtc")],
)
def test_points_lie_on_the_face_of_their_own_frame(
    open_page, other_site, server, key, source, flags, transport
):
    site_url, folder = other_site
    file = write_video(folder / "clip.mp4", swaying_face()).name if source == "file" else None
    page = start(open_page, site_url, server, *flags, file=file, key=key)

    def count_matches():
        """A neighbouring frame's face is a whole step away."""
        return sum(distance_px(*pair) < STEP_PX / 2 for pair in page.evaluate(COLLECT, 30))

    # WebRTC's frames are matched by time, which a spell of overload can upset.
    assert any(count_matches() >= 27 for _ in range(4))
    assert await_state(page, "live")["transport"] == transport

    session_id = page.evaluate("stream.sessionId")
    page.evaluate("stream.stop()")
    with Client(server.url, key) as client:
        eventually(lambda: session_id not in [each.id for each in client.sessions()])


def test_a_slow_answer_to_the_offer_is_not_taken_for_blocked_udp(
    open_page, other_site, server, key
):
    page = open_page(other_site[0], swaying_face())
    page.route("**/webrtc", lambda route: time.sleep(3) or route.continue_())
    page.evaluate(START, {"url": server.url, "settings": {"key": key}})
    assert await_state(page, "live")["transport"] == "webrtc"


def test_a_page_with_only_a_token_streams_until_its_session_ends(
    open_page, other_site, server, key
):
    with Client(server.url, key) as client, client.session(max_faces=3) as session:
        handed = {"id": session.id, "token": session.token}
        page = start(open_page, other_site[0], server, session=handed, options={"method": "sdm"})
        await_state(page, "live")
        refusal = page.evaluate(
            "stream.configure({ max_faces: 0 }).catch((error) => error.message)"
        )
        assert "max_faces" in refusal
        info = session.info()
        assert info.counters["frames"] > 0
        assert (info.options["max_faces"], info.options["method"]) == (3, "sdm")
    assert await_state(page, "failed")["error"] == 404


@pytest.mark.parametrize("transport", ["webrtc", "websocket"])
def test_it_comes_back_with_its_options_after_the_server_is_killed(open_page, transport):
    with running_server() as server:
        page = start(open_page, f"{server.url}/healthz", server, transport=transport)
        await_state(page, "live")
        server.process.kill()
    await_state(page, "reconnecting")
    page.evaluate("stream.configure({ max_faces: 5 })")
    with running_server(port=server.port), Client(server.url) as client:
        assert await_state(page, "live")["transport"] == transport
        assert [session.options["max_faces"] for session in client.sessions()] == [5]
