"""The demo page in Chromium and Firefox, used as a person would use it."""

import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect
from steadyface_client import Client

from tests.clients.scenes import numbered_face, picture_at, two_faces, write_video
from tests.servers import eventually

TRACKED_BGR, COASTING_BGR, MARKED_BGR = (160, 230, 60), (40, 180, 255), (224, 122, 255)
DESK = {"width": 900, "height": 600}


@pytest.fixture
def demo(lab, visit, key):
    """Opens the link that the server prints."""

    def demo(frames, query="", **settings):
        return visit(f"{lab.server.url}/{query}#key={key}", frames, **settings)

    return demo


def halves(page, bgr):
    """In which halves of the canvas this colour is."""
    picture = picture_at(page.locator("#view:visible").evaluate("view => view.toDataURL()"))
    columns = np.nonzero((np.abs(picture.astype(int) - bgr) < 12).all(axis=2))[1]
    return {"right" if column > picture.shape[1] / 2 else "left" for column in columns}


def click_picture(page, share):
    view = page.locator("#view").bounding_box()
    page.mouse.click(view["x"] + share * view["width"], view["y"] + 0.5 * view["height"])


def test_the_link_leads_to_tracking_that_the_controls_steer(lab, visit, key):
    page, requests = visit("about:blank", two_faces(), viewport=DESK), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{lab.server.url}/#key={key}")
    expect(page.locator("#status")).to_contain_text(f"Live · {lab.transport}", ignore_case=True)
    expect(page.locator("#face-state")).to_have_text("tracked")
    expect(page.locator("#count")).to_have_text("1")
    assert float(page.inner_text("#delay")) > 0
    assert key not in page.evaluate("location.href")

    # The larger face is followed first. It is on the right, and so on the left of a mirror.
    eventually(lambda: halves(page, TRACKED_BGR) == {"left"})
    assert not halves(page, MARKED_BGR)
    click_picture(page, 0.75)
    eventually(lambda: halves(page, TRACKED_BGR) == halves(page, MARKED_BGR) == {"right"})
    page.get_by_label("Mirror").press("Space")
    eventually(lambda: halves(page, TRACKED_BGR) == {"left"})
    page.get_by_role("button", name="Next face").press("Enter")
    eventually(lambda: halves(page, TRACKED_BGR) == {"right"})
    page.locator("[name=max_faces]:checked").press("ArrowRight")
    eventually(lambda: halves(page, TRACKED_BGR) == {"left", "right"})

    # The smaller face is chosen, and stays when there is room for only one.
    click_picture(page, 0.25)
    eventually(lambda: halves(page, MARKED_BGR) == {"left"})
    page.locator("[name=max_faces]:checked").press("ArrowLeft")
    eventually(lambda: halves(page, TRACKED_BGR) == halves(page, MARKED_BGR) == {"left"})

    page.get_by_label("CT", exact=True).check()
    expect(page.get_by_text("follows only a box")).to_be_visible()
    eventually(lambda: halves(page, COASTING_BGR) and not halves(page, TRACKED_BGR))

    page.get_by_label("Smoothing").press("End")
    page.get_by_label("WebSocket").check()
    expect(page.locator("#status")).to_have_text("Live · WebSocket")
    assert not page.complaints
    assert all(url.startswith(lab.server.url) and key not in url.split("#")[0] for url in requests)
    with Client(lab.server.url, key) as client:
        eventually(lambda: [each.options["smoothing"] for each in client.sessions()] == [1])


def test_the_mesh_and_expressions_are_shown_and_asked_for_only_while_on(lab, demo, key):
    page = demo(numbered_face()[:1], viewport=DESK)
    expect(page.locator("#distance")).to_have_text(re.compile(r"\d+"))

    def blue_px():
        picture = picture_at(page.locator("#view").evaluate("view => view.toDataURL()")).astype(int)
        return np.count_nonzero(picture[..., 0] > picture[..., 2] + 15)

    with Client(lab.server.url, key) as client:
        (session,) = client.sessions()
        assert session.options["mesh"] and session.options["expressions"]
        for name in ("Mesh", "Gaze", "Expressions"):
            page.get_by_label(name, exact=True).uncheck()
        expect(page.locator("#distance")).not_to_have_text(re.compile(r"\d+"))
        expect(page.locator("#strongest")).to_be_hidden()
        eventually(lambda: not client.attach(session.id).info().options["expressions"])
    bare_px = blue_px()
    page.get_by_label("Mesh").check()
    eventually(lambda: blue_px() > bare_px + 3000)

    rows = page.evaluate(
        """async () => {
          const { showFace } = await import("/static/demo-readouts.js");
          const rows = [...document.querySelectorAll("#strongest span")];
          const first = { a: 0.5, b: 0.4, c: 0.3, d: 0.2, e: 0.19, eyeLookUpLeft: 1 };
          showFace(null, null);
          return [first, { ...first, b: 0.9, e: 0.21 }, { ...first, a: 0 }].map((expressions) => {
            showFace({ state: "tracked", expressions }, 1);
            return rows.map((row) => row.textContent).join("");
          });
        }"""
    )
    assert rows == ["abcd", "abcd", "ebcd"]


def test_the_panel_keeps_to_its_face_while_a_neighbour_passes_over_it(demo):
    page = demo(numbered_face(), "?unplugged")
    shown = page.evaluate(
        """async () => {
          const selection = new (await import("/static/demo-selection.js")).Selection();
          const face = (id, x) => ({ id, box: { x, y: 0, width: 100, height: 100 } });
          selection.choose(face(null, 200).box);
          const results = [
            [face(1, 0)],
            [face(1, 100), face(2, 200)],
            [face(1, 200)],
            [face(1, 210), face(2, 160)],
          ];
          return results.map((faces) => selection.update(faces)?.id ?? 0);
        }"""
    )
    assert shown == [0, 2, 0, 2]


def test_a_hidden_eye_is_not_shown_as_shut(demo):
    page = demo(numbered_face(), "?unplugged")
    expect(page.get_by_role("alert")).to_contain_text("No camera was found")
    page.evaluate(
        """async () => (await import("/static/demo-readouts.js")).showFace(
          { state: "tracked", openness: { left_eye: null, right_eye: 0, mouth: 0.5 } }, 1)"""
    )
    assert [page.is_visible(each) for each in ("#left_eye", "#right_eye")] == [False, True]


def test_a_file_can_be_paused_scrubbed_and_restarted(demo, tmp_path):
    """For two seconds its face is on the right, and for two on the left."""
    right = two_faces()[0].copy()
    right[:, :240] = 128
    clip = write_video(tmp_path / "clip.webm", [right] * 50 + [right[:, ::-1]] * 50)
    page = demo([right], "?unplugged", viewport=DESK)
    page.set_input_files("#file", clip)
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Position").fill("3")
    eventually(lambda: halves(page, TRACKED_BGR) == {"left"})
    expect(page.locator("#time")).to_have_text("0:03")
    page.get_by_label("Mirror").check()
    eventually(lambda: halves(page, TRACKED_BGR) == {"right"})
    page.get_by_role("button", name="Restart").click()
    eventually(lambda: halves(page, TRACKED_BGR) == {"left"})
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => video.currentTime > 0.1")


def test_a_file_that_is_no_video_or_is_damaged_is_explained(demo, tmp_path):
    page = demo(numbered_face(), "?unplugged")
    (tmp_path / "notes.mp4").write_text("text")
    page.set_input_files("#file", tmp_path / "notes.mp4")
    expect(page.get_by_role("alert")).to_contain_text("cannot play that file")

    clip = write_video(tmp_path / "clip.webm", numbered_face() * 18)
    data = clip.read_bytes()
    with av.open(clip) as container:
        for packet in list(container.demux())[60:-1]:
            data = data.replace(bytes(packet), b"\xfe" * packet.size)
    clip.write_bytes(data)
    page.set_input_files("#file", clip)
    expect(page.get_by_role("alert")).to_contain_text("The file is damaged")
    expect(page.locator("#status")).to_have_text("No video")


def test_a_camera_that_is_plugged_in_later_can_be_chosen(demo):
    page = demo(numbered_face(), "?unplugged")
    expect(page.get_by_role("alert")).to_contain_text("No camera was found")
    page.evaluate(
        "camera.isPluggedIn = true; navigator.mediaDevices.dispatchEvent(new Event('devicechange'))"
    )
    expect(page.locator("#camera option:checked")).to_have_text("Choose a camera")
    page.select_option("#camera", label="Desk camera")
    expect(page.locator("#face-state")).to_have_text("tracked")


def test_a_key_is_asked_for_and_the_picture_stays_in_sight_on_phones(lab, visit, key):
    page = visit(lab.server.url, numbered_face(), viewport={"width": 320, "height": 568})
    for title, typed in [("needs a key", "wrøng€"), ("does not know this key", key)]:
        expect(page.get_by_role("alert")).to_contain_text(title)
        expect(page.get_by_role("button", name="Connect")).to_be_in_viewport(ratio=0.99)
        page.keyboard.type(typed + "\n")
    expect(page.locator("#face-state")).to_have_text("tracked")
    for width, height in [(320, 568), (390, 844), (844, 390)]:
        page.set_viewport_size({"width": width, "height": height})
        page.get_by_label("WebSocket").scroll_into_view_if_needed()
        for part in (page.locator("#view"), page.get_by_label("WebSocket")):
            expect(part).to_be_in_viewport(ratio=0.95)
        assert page.locator("#view").bounding_box()["height"] > 180
        for part in ("html", "header", "aside"):
            assert page.locator(part).evaluate("part => part.scrollWidth <= part.clientWidth")
