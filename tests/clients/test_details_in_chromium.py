"""Meshes, expressions and gaze in the browser module."""

from dataclasses import fields

import cv2
import numpy as np

import tracker
from tests.clients.scenes import numbered_face
from tests.clients.streams import await_state, start
from tests.samples import ASTRONAUT

CHROMIUM_MAX_MESSAGE_BYTES = 262_144


def crowd():
    face = cv2.resize(
        cv2.imread(str(ASTRONAUT))[40:200, 144:304], (80, 80), None, 0, 0, cv2.INTER_AREA
    )
    return [np.tile(face, (4, 8, 1))] * 3


def test_32_faces_with_meshes_arrive_whole_over_webrtc(open_page, other_site, server, key):
    options = {"max_faces": 32, "mesh": True, "expressions": True}
    page = open_page(other_site[0], crowd())
    start(page, server, key=key, options=options, transport="webrtc")
    page.evaluate(
        """stream.addEventListener("result", ({ detail }) => {
          if (detail.faces.filter(({ mesh }) => mesh).length === 32) window.full ??= detail;
        })"""
    )
    page.wait_for_function("window.full", polling=100)
    assert await_state(page, "live")["transport"] == "webrtc"
    page.evaluate("stream.stop()")
    assert page.evaluate("JSON.stringify(full).length") > CHROMIUM_MAX_MESSAGE_BYTES
    names = {field.name for field in fields(tracker.Result)}
    assert set(page.evaluate("Object.keys(full)")) == names | {"rtp_timestamp"}
    faces = page.evaluate(
        "full.faces.map((face) => [face.id, face.mesh.length, Object.keys(face)])"
    )
    assert len({face_id for face_id, *_ in faces}) == 32
    assert all(rest == [478, [field.name for field in fields(tracker.Face)]] for _, *rest in faces)


def test_triangles_stills_and_lost_parts(open_page, other_site, server, key):
    page = start(open_page(other_site[0], numbered_face()), server, key=key)
    triangles, still, joined = page.evaluate(
        """async (url) => {
          const { meshTriangles } = await import(`${url}/static/steadyface.js`);
          const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
          canvas.getContext("2d").drawImage(video, 0, 0);
          const still = await stream.findFaces(await canvas.convertToBlob(), { expressions: true });

          const join = (await import(`${url}/static/parts.js`)).joiner();
          const arrived = [[0, 0], [0, 2], [1, 0], [2, 1], [2, 2], [3, 0], [3, 1], [3, 2]];
          const take = ([frame, part]) => join({ frame, part, parts: 3, faces: [part] });
          return [await meshTriangles(), still, arrived.map(take).filter(Boolean)];
        }""",
        server.url,
    )
    assert triangles == tracker.mesh_triangles().tolist()
    (face,) = still["faces"]
    assert tuple(face["expressions"]) == tracker.EXPRESSIONS
    assert "mesh" not in face
    assert joined == [{"frame": 3, "faces": [0, 1, 2]}]
