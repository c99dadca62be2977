"""MediaPipe behind the leanest FastAPI routes that do the job, under our paths.

It has no keys, limits or metrics, and tracks on the event loop, which spares it a thread hop.
JPEG is decoded straight to RGB, and raw pixels are taken to be RGB already.
"""

import argparse
import asyncio
import io
import itertools
from contextlib import closing, suppress
from typing import Any, cast

import aioice.ice
import av
import cv2
import numpy as np
import orjson
import uvicorn
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from fastapi import FastAPI, Request, Response, WebSocket

from benchmarks.load.footage import Image
from benchmarks.peers.face_mesh import Mesh
from benchmarks.peers.landmarker import Landmarker

app = FastAPI()
_sessions: dict[str, Mesh | Landmarker] = {}
_ids = itertools.count()
_tasks: set[asyncio.Task[None]] = set()


def _tracker(max_faces: int) -> Mesh | Landmarker:
    model = app.state.landmarker
    return Landmarker(model, max_faces) if model else Mesh(max_faces)


def _decode(jpeg: bytes) -> Image:
    return cast(Image, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def _document(tracker: Mesh | Landmarker, frame: Any) -> bytes:
    return orjson.dumps(tracker.document(frame.to_ndarray(format="rgb24"), 1000 * frame.time))


@app.post("/v1/videos")
async def track_video(request: Request) -> Response:
    """The lines are sent all at once, which is cheaper than sending them as they are made."""
    with av.open(io.BytesIO(await request.body()), "r") as video, closing(_tracker(1)) as tracker:
        return Response(b"".join(_document(tracker, f) + b"\n" for f in video.decode(video=0)))


@app.post("/v1/sessions/{session}/frames")
async def track_frame(request: Request) -> Response:
    body, query = await request.body(), request.query_params
    if "pixels" in query:
        rgb = np.frombuffer(body, np.uint8).reshape(int(query["height"]), int(query["width"]), 3)
    else:
        rgb = _decode(body)
    document = _sessions[request.path_params["session"]].document(rgb, float(query["timestamp_ms"]))
    return Response(orjson.dumps(document), media_type="application/json")


@app.websocket("/v1/sessions/{session}/stream")
async def stream_frames(websocket: WebSocket, session: str) -> None:
    await websocket.accept()
    async for header in websocket.iter_json():
        rgb = _decode(await websocket.receive_bytes())
        document = _sessions[session].document(rgb, header["timestamp_ms"])
        await websocket.send_text(orjson.dumps(document).decode())


@app.post("/v1/sessions/{session}/webrtc")
async def publish_video(request: Request, session: str) -> Response:
    connection = RTCPeerConnection(RTCConfiguration(iceServers=[]))
    channels: list[Any] = []
    connection.on("datachannel", channels.append)

    async def track(video: Any) -> None:
        with suppress(MediaStreamError):
            while True:
                document = _document(_sessions[session], await video.recv())
                if channels and channels[0].readyState == "open":
                    channels[0].send(document.decode())
        await connection.close()

    offer = RTCSessionDescription((await request.body()).decode(), "offer")
    await connection.setRemoteDescription(offer)
    await connection.setLocalDescription()
    _tasks.add(asyncio.create_task(track(connection.getReceivers()[0].track)))
    return Response(connection.localDescription.sdp, 201)


@app.post("/v1/sessions")
async def create_session(request: Request) -> dict[str, str]:
    session = str(next(_ids))
    _sessions[session] = _tracker((await request.json())["max_faces"])
    return {"id": session}


@app.delete("/v1/sessions/{session}")
async def delete_session(session: str) -> None:
    _sessions.pop(session).close()


@app.get("/readyz")
async def readiness() -> None:
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--landmarker", help="its model file. With none, Face Mesh is used")
    given = parser.parse_args()
    app.state.landmarker = given.landmarker
    aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: ["127.0.0.1"]
    cv2.setNumThreads(0)
    with closing(_tracker(1)) as warming:  # before it is ready, as ours does
        warming.document(np.zeros((480, 640, 3), np.uint8), 0)
    uvicorn.run(app, port=given.port, log_level="warning", ws_per_message_deflate=False)
