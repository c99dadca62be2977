"""The demo page, used as a person would use it."""

import numpy as np
from playwright.sync_api import expect
from steadyface_client import Client

from benchmarks.browser.chromium import INSECURE_HOST
from tests.clients.scenes import picture_at, swaying_face, two_faces, write_video
from tests.servers import eventually

PHONE = {"width": 360, "height": 740}
TRACKED_BGR, COASTING_BGR = (160, 230, 60), (40, 180, 255)


def columns_of(page, bgr):
    """Where this colour is on the canvas, from 0 at its left to 1."""
    picture = picture_at(page.locator("#view:visible").evaluate("view => view.toDataURL()"))
    return np.nonzero((np.abs(picture.astype(int) - bgr) < 12).all(axis=2))[1] / picture.shape[1]


def marked_halves(page):
    return {"right" if column > 0.5 else "left" for column in columns_of(page, TRACKED_BGR)}


def test_the_link_leads_to_tracking_that_the_controls_steer(open_page, server, key):
    page = open_page("about:blank", two_faces(), viewport={"width": 900, "height": 600})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.goto(f"{server.url}/#key={key}")
    expect(page.locator("#status")).to_have_text("Live · WebRTC")
    expect(page.locator("#face-state")).to_have_text("tracked")
    expect(page.locator("#count")).to_have_text("1")
    assert float(page.inner_text("#delay")) > 0
    assert key not in page.url

    # The larger face is followed first. It is on the right, and so on the left of a mirror.
    eventually(lambda: marked_halves(page) == {"left"})
    view = page.locator("#view").bounding_box()
    page.mouse.click(view["x"] + 0.75 * view["width"], view["y"] + 0.5 * view["height"])
    eventually(lambda: marked_halves(page) == {"right"})
    page.get_by_label("Mirror").press("Space")
    eventually(lambda: marked_halves(page) == {"left"})
    page.get_by_role("button", name="Next face").press("Enter")
    eventually(lambda: marked_halves(page) == {"right"})
    page.locator("[name=max_faces]:checked").press("ArrowRight")
    eventually(lambda: marked_halves(page) == {"left", "right"})

    page.get_by_label("CT", exact=True).check()  # which holds boxes, and never has points
    expect(page.locator("#face-state")).to_have_text("coasting")
    eventually(lambda: columns_of(page, COASTING_BGR).size and not marked_halves(page))

    assert not complaints
    assert all(url.startswith(server.url) and key not in url for url in requests)
    with Client(server.url, key) as client:
        assert len(client.sessions()) == 1
        page.goto("about:blank")
        eventually(lambda: not client.sessions())


def test_a_missing_key_is_asked_for_on_a_phone(open_page, server, key):
    page = open_page(server.url, swaying_face(), viewport=PHONE, is_mobile=True)
    for title, typed in [("needs a key", "wrøng€"), ("does not know this key", key)]:
        expect(page.get_by_role("alert")).to_contain_text(title)
        page.keyboard.type(typed + "\n")
    expect(page.locator("#face-state")).to_have_text("tracked")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_blocked_camera_is_explained(open_page, server):
    page = open_page(server.url, two_faces(), "--deny-permission-prompts", permissions=[])
    expect(page.get_by_role("alert")).to_contain_text("The camera is blocked")


def test_an_insecure_origin_is_explained_and_still_plays_files(open_page, server, key, tmp_path):
    page = open_page(f"http://{INSECURE_HOST}:{server.port}/#key={key}", two_faces())
    expect(page.get_by_role("alert")).to_contain_text("secure address")
    page.set_input_files("#file", {"name": "a.mp4", "mimeType": "video/mp4", "buffer": b"text"})
    expect(page.get_by_role("alert")).to_contain_text("cannot play")

    clip = write_video(tmp_path / "<b>my clip.mp4", swaying_face())
    page.set_input_files("#file", clip)
    expect(page.locator("#face-state")).to_have_text("tracked")
    expect(page.locator("#camera")).to_have_text(clip.name)
