"""The mesh, position, expressions and gaze, by every way in and out."""

import csv
import json
from dataclasses import asdict, fields

import av
import cv2
import numpy as np
import pytest
import schemathesis
import steadyface_client

import tracker
from service.cli import main
from service.cli.track.records import Csv
from service.problems import ProblemError
from service.webrtc.messages import result_messages
from service.wire import result_json
from tests.samples import ASTRONAUT
from tests.service.talk import (
    assert_problem,
    client_of,
    encoded,
    exchange,
    frame,
    new_session,
    open_events,
    open_stream,
)

BOTH = {"mesh": True, "expressions": True}
ALL = [field.name for field in fields(tracker.Face)]
ADDED = {"mesh": ["mesh", "position"], "expressions": ["expressions", "gaze"]}
USUAL = ["id", "state", "confidence", "box", "landmarks", "visibility", "pose", "openness"]


@pytest.fixture
def picture(tmp_path):
    path = tmp_path / "face.png"
    path.write_bytes(encoded(frame(), ".png"))
    return path


def track_to(output, picture, *flags):
    assert main(["track", str(picture), "-o", str(output), *map(str, flags)]) == 0
    return output.read_text()


@pytest.mark.parametrize("switches", [[], ["mesh"], ["expressions"], ["mesh", "expressions"]])
def test_every_interface_gives_the_same_fields(server, client, picture, tmp_path, switches):
    options, body = dict.fromkeys(switches, True), picture.read_bytes()
    session = new_session(client, **options)
    with open_events(client, session) as events:
        posted = client.post(f"{session}/frames", content=body).json()
        assert next(events) == posted
    with open_stream(server, new_session(client, **options)) as stream:
        assert exchange(stream, body) == posted
    state = client.get(session)
    assert state.json()["result"] == client.patch(session).json()["result"] == posted
    assert client.put(session).json()["result"] == posted

    still = client.post("/v1/faces", params=options, content=body)
    video = client.post("/v1/videos", params=options, content=body).json()
    line = json.loads(track_to(tmp_path / "out.jsonl", picture, *(f"--{s}" for s in switches)))
    for result in (posted, still.json(), video, line):
        (face,) = result["faces"]
        assert list(face) == USUAL + [name for switch in switches for name in ADDED[switch]]
        assert None not in face.values()
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    schema["/v1/faces"]["POST"].validate_response(still)
    schema["/v1/sessions/{id}"]["GET"].validate_response(state)


def test_the_largest_results_reach_events_whole_and_in_order(client):
    head = cv2.resize(
        cv2.imread(str(ASTRONAUT))[40:200, 144:304], (80, 80), None, 0, 0, cv2.INTER_AREA
    )
    crowd, session = encoded(np.tile(head, (4, 8, 1))), new_session(client, max_faces=32, **BOTH)
    with open_events(client, session) as events:
        for _ in range(8):  # together, more bytes than an unread stream keeps
            posted = client.post(f"{session}/frames", content=crowd).json()
            assert next(events) == posted
    assert [len(face["mesh"]) for face in posted["faces"]] == [478] * 32


def test_the_schema_and_the_python_client_have_the_trackers_fields(client):
    schema = client.get("/openapi.json").json()["components"]["schemas"]["Face"]
    assert list(schema["properties"]) == ALL == [f.name for f in fields(steadyface_client.Face)]
    assert schema["required"] == USUAL
    options = set(asdict(tracker.Options()))
    assert set(client.post("/v1/sessions").json()["options"]) == options
    assert steadyface_client.Options.__optional_keys__ == options


def test_the_python_client_gets_what_the_tracker_gives(server):
    options = BOTH | {"field_of_view": 30}
    grey = frame()[..., 1].copy()
    (expected,) = tracker.find_faces(grey, **options)
    with steadyface_client.Client(server.url) as client:
        (face,) = client.find_faces(grey, max_faces=None, **options).faces
        assert client.find_faces(grey).faces[0].mesh is None
        assert not client.find_faces(grey, min_face_px=1000).faces
        pair = np.hstack([grey, grey])
        assert [len(client.find_faces(pair, max_faces=n).faces) for n in (1, 2)] == [1, 2]
    assert np.abs(face.mesh - expected.mesh).max() < 0.006
    assert face.expressions == pytest.approx(dict(expected.expressions), abs=0.0006)
    assert face.position._asdict() == pytest.approx(asdict(expected.position), abs=0.006)
    assert face.gaze._asdict() == pytest.approx(asdict(expected.gaze), abs=0.006)


def test_the_triangles_need_no_key(guarded):
    with steadyface_client.Client(guarded.url) as client:
        assert np.array_equal(client.mesh_triangles(), tracker.mesh_triangles())


def test_wrong_options_are_named(server):
    with client_of(server) as client:
        for name, value in [("mesh", "maybe"), ("expressions", 2), ("field_of_view", 180)]:
            assert_problem(client.post("/v1/sessions", json={name: value}), 422, name)
            for path in ("/v1/faces", "/v1/videos"):
                assert_problem(client.post(path, params={name: value}, content=b"x"), 422, name)


def test_csv_gains_columns_at_its_end_with_the_values_of_json(picture, tmp_path):
    flags = ["--mesh", "--expressions", "--field-of-view", 40]
    usual = track_to(tmp_path / "usual.csv", picture).splitlines()
    full = track_to(tmp_path / "full.csv", picture, *flags).splitlines()
    assert all(long.startswith(f"{short},") for short, long in zip(usual, full, strict=True))
    (row,) = csv.DictReader(full)
    (face,) = json.loads(track_to(tmp_path / "full.jsonl", picture, *flags))["faces"]
    expected = {f"{f}_{name}": v for f in ("position", "gaze") for name, v in face[f].items()}
    expected |= face["expressions"]
    for index, point in enumerate(face["mesh"]):
        expected |= {f"mesh_{axis}_{index}": v for axis, v in zip("xyz", point, strict=True)}
    added = list(row)[len(usual[0].split(",")) :]
    assert {name: float(row[name]) for name in added} == expected


def test_a_face_that_is_not_tracked_has_nulls_and_empty_cells():
    options, face = (
        tracker.Options(**BOTH),
        tracker.Face(1, "coasting", 0.5, tracker.Box(1, 2, 3, 4)),
    )
    result = tracker.Result(0, 0.0, 64, 48, [face])
    (sent,) = json.loads(result_json(result, options))["faces"]
    assert [name for name in ALL if sent[name] is None] == ALL[4:]
    table = Csv(options)
    assert table.encode(result).count(b",") == table.header.count(b",")


def test_the_overlay_shows_the_mesh_and_the_gaze(picture, tmp_path):
    def drawn(*flags):
        track_to(tmp_path / "out.jsonl", picture, "--overlay", tmp_path / "out.mp4", *flags)
        with av.open(tmp_path / "out.mp4") as video:
            return next(video.decode(video=0)).to_ndarray(format="bgr24").astype(int)

    usual = drawn()
    for flag, least_px in [("--mesh", 1000), ("--expressions", 10)]:
        assert (np.abs(drawn(flag) - usual).max(axis=2) > 40).sum() > least_px


def test_a_result_is_split_only_if_the_data_channel_cannot_take_it():
    options = tracker.Options(**BOTH)
    faces = tracker.find_faces(frame(), **BOTH) * 32
    result = result_json(tracker.Result(7, 0.0, 352, 288, faces), options)
    (whole,) = result_messages(result, 99, 0)
    assert result_messages(result, 99, len(whole)) == [whole]
    for limit in (16_384, 65_536, len(whole) - 1):
        messages = result_messages(result, 99, limit)
        assert max(map(len, messages)) <= limit
        parts = list(map(json.loads, messages))
        numbers = [(part.pop("part"), part.pop("parts")) for part in parts]
        assert numbers == [(number, len(parts)) for number in range(len(parts))]
        joined = [face for part in parts for face in part["faces"]]
        assert all(part | {"faces": joined} == json.loads(whole) for part in parts)
    with pytest.raises(ProblemError, match="max-message-size of 4000"):
        result_messages(result, 99, 4000)
