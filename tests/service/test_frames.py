import base64
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from tests.service.talk import (
    assert_problem,
    encoded,
    exchange,
    frame,
    jpeg,
    metric,
    new_session,
    open_stream,
    track,
)
from tracker import Tracker, find_faces

HEIGHT, WIDTH = frame().shape[:2]


def landmarks(result):
    return np.array(result["faces"][0]["landmarks"])


def first_result(client, **request):
    response = client.post(f"{new_session(client)}/frames", **request)
    assert response.status_code == 200, response.text
    return response.json()


def test_http_websocket_and_python_agree(server, client):
    over_http, over_websocket, tracker = new_session(client), new_session(client), Tracker()
    with open_stream(server, over_websocket) as stream:
        for index in range(40):
            result = track(client, over_http, index)
            assert exchange(stream, jpeg(index), timestamp_ms=40 * index) == result
            image = cv2.imdecode(np.frombuffer(jpeg(index), np.uint8), cv2.IMREAD_COLOR)
            (face,) = tracker.update(image, 40 * index).faces
            assert (result["frame"], result["timestamp_ms"]) == (index, 40 * index)
            assert (result["width"], result["height"]) == (WIDTH, HEIGHT)
            assert result["faces"][0]["id"] == face.id
            assert np.abs(landmarks(result) - face.landmarks).max() < 0.5


@pytest.mark.parametrize(
    "sent",
    [
        {"content": jpeg(), "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": jpeg(), "headers": {"Content-Type": "image/png"}},
        {"content": jpeg(), "headers": {"Content-Type": "application/json"}},
        {"content": jpeg(), "headers": {"Content-Type": "multipart/form-data"}},
        {"content": [jpeg()[:999], jpeg()[999:]]},
        {"files": {"file": jpeg()}},
        {"files": {"größe": ("é.txt", jpeg(), "text/plain")}, "data": {"note": "hello"}},
        {"files": {"no-file-name": (None, jpeg())}},
    ],
)
def test_the_wrapping_of_an_image_does_not_matter(client, sent):
    assert first_result(client, **sent) == first_result(client, content=jpeg())


@pytest.mark.parametrize(
    ("pixels", "conversion"),
    [
        ("bgr", None),
        ("rgb", cv2.COLOR_BGR2RGB),
        ("gray", cv2.COLOR_BGR2GRAY),
        ("i420", cv2.COLOR_BGR2YUV_I420),
    ],
)
def test_raw_pixels_give_the_landmarks_of_their_image(client, pixels, conversion):
    data = frame() if conversion is None else cv2.cvtColor(frame(), conversion)
    layout = {"pixels": pixels, "width": WIDTH, "height": HEIGHT}
    raw = first_result(client, params=layout, content=data.tobytes())
    clean = first_result(client, content=encoded(frame(), ".png"))
    assert np.abs(landmarks(raw) - landmarks(clean)).max() < 1.5


def form(body, boundary="; boundary=b"):
    return {"content": body, "headers": {"Content-Type": f"multipart/form-data{boundary}"}}


PART = b'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n'
BAD_FRAMES = [
    ({}, 400, "empty"),
    ({"content": b"\x00\x01junk"}, 415, "JPEG"),
    ({"content": jpeg()[:200]}, 400, "truncated"),
    ({"content": jpeg()[:5000]}, 400, "truncated"),
    ({"json": {"image": "abc"}}, 415, "JSON"),
    ({"content": base64.b64encode(jpeg())}, 415, "base64"),
    (form(PART + jpeg()), 400, "truncated"),
    (form(PART + jpeg(), boundary=""), 400, "boundary"),
    (form(b"--other\r\n"), 400, "malformed"),
    (form((PART + b"x\r\n") * 100), 400, "parts"),
    ({"content": jpeg(), "params": {"timestamp_ms": "nan"}}, 422, "timestamp_ms"),
    ({"content": jpeg(), "params": {"timestamp": 5}}, 422, "timestamp_ms"),
    ({"content": jpeg(), "params": {"pixels": "bgr"}}, 422, "width"),
    ({"content": b"abc", "params": {"pixels": "yuyv", "width": 1, "height": 1}}, 422, "nv12"),
    ({"content": b"abc", "params": {"pixels": "bgr", "width": 2, "height": 2}}, 400, "12 bytes"),
    ({"content": b"a", "params": {"pixels": "gray", "width": 9999, "height": 9999}}, 413, "limit"),
    ({"content": jpeg(), "headers": {"Idempotency-Key": "k" * 256}}, 422, "Idempotency-Key"),
]


@pytest.mark.parametrize(("sent", "status", "word"), BAD_FRAMES)
def test_a_bad_frame_is_named_and_leaves_the_session_as_it_was(client, sent, status, word):
    session, twin = new_session(client), new_session(client)
    assert track(client, session, 0) == track(client, twin, 0)
    assert_problem(client.post(f"{session}/frames", **sent), status, word)
    assert track(client, session, 1) == track(client, twin, 1)
    assert client.get(session).json()["counters"] == {"frames": 2, "dropped": 0, "rejected": 1}


def test_repeats_of_the_last_key_are_tracked_once_even_when_they_overlap(client, session):
    def send(key):
        return track(client, session, 0, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(send, "a" * 6))
    assert results == [results[0]] * 6
    assert [send(key)["frame"] for key in "abba"] == [0, 1, 1, 2]


def test_a_refused_frame_does_not_use_up_its_key(client, session):
    key = {"Idempotency-Key": "a"}
    assert_problem(client.post(f"{session}/frames", headers=key), 400)
    assert track(client, session, 0, headers=key)["faces"]


def test_frames_without_a_timestamp_get_the_longer_of_the_assumed_and_the_real_gap(client):
    def gap_ms(fps):
        frames = f"{new_session(client, fps=fps)}/frames"
        first = client.post(frames, content=jpeg()).json()["timestamp_ms"]
        time.sleep(0.2)
        return client.post(frames, content=jpeg()).json()["timestamp_ms"] - first

    assert gap_ms(fps=0.01) == pytest.approx(100_000)
    assert 200 <= gap_ms(fps=30) < 30_000


def test_follow_picks_the_face_of_the_next_frame(client, session):
    pair = encoded(np.hstack([frame(), frame()]))

    def box():
        return client.post(f"{session}/frames", content=pair).json()["faces"][0]["box"]

    first = box()
    other = first | {"x": (first["x"] + WIDTH) % (2 * WIDTH)}
    assert client.post(f"{session}/follow", json=other).status_code == 204
    assert box()["x"] == pytest.approx(other["x"], abs=15)


def test_a_still_gives_every_face_and_no_face_is_a_success(client):
    pair = np.hstack([frame(), frame()])
    result = client.post("/v1/faces", content=encoded(pair, ".png")).json()
    expected = find_faces(pair)
    assert len(result["faces"]) == len(expected) == 2
    assert np.abs(landmarks(result) - expected[0].landmarks).max() < 0.5
    assert len(client.post("/v1/faces?max_faces=1", content=encoded(pair)).json()["faces"]) == 1
    assert client.post("/v1/faces", content=encoded(pair * 0)).json()["faces"] == []
    assert_problem(client.post("/v1/faces"), 400, "empty")
    assert_problem(client.post(f"/v1/faces?max_faces={2**63}", content=jpeg()), 422, "max_faces")


def test_metrics_count_frames_faces_and_problems_but_name_no_session(client, session):
    names = [
        'steadyface_frames_total{transport="http"}',
        'steadyface_faces_total{state="tracked"}',
        "steadyface_frame_seconds_count",
        'steadyface_problems_total{status="400"}',
    ]
    client.post(f"{session}/frames")
    before = [metric(client, name) for name in names]
    client.post(f"{session}/frames")
    track(client, session, 0)
    assert [metric(client, name) for name in names] == [count + 1 for count in before]
    assert session.rpartition("/")[2] not in client.get("/metrics").text
