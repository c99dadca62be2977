"""Face Mesh behind the leanest FastAPI routes that do the job, under our paths.

It has no keys, limits or metrics, and tracks on the event loop, which spares it a thread hop.
JPEG is decoded straight to RGB, and raw pixels are taken to be RGB already.
"""

import argparse
import asyncio
import itertools
from contextlib import suppress
from typing import Any, cast

import aioice.ice
import cv2
import numpy as np
import orjson
import uvicorn
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from fastapi import FastAPI, Request, Response, WebSocket

from benchmarks.load.footage import Image
from benchmarks.speed.peer.mesh import Mesh

app = FastAPI()
_meshes: dict[str, Mesh] = {}
_ids = itertools.count()
_tasks: set[asyncio.Task[None]] = set()


def _decode(jpeg: bytes) -> Image:
    return cast(Image, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


@app.post("/v1/sessions/{session}/frames")
async def track_frame(request: Request) -> Response:
    body, query = await request.body(), request.query_params
    if "pixels" in query:
        rgb = np.frombuffer(body, np.uint8).reshape(int(query["height"]), int(query["width"]), 3)
    else:
        rgb = _decode(body)
    document = _meshes[request.path_params["session"]].document(rgb)
    return Response(orjson.dumps(document), media_type="application/json")


@app.websocket("/v1/sessions/{session}/stream")
async def stream_frames(websocket: WebSocket, session: str) -> None:
    await websocket.accept()
    while (message := await websocket.receive())["type"] == "websocket.receive":
        if "bytes" in message:
            document = _meshes[session].document(_decode(message["bytes"]))
            await websocket.send_text(orjson.dumps(document).decode())


@app.post("/v1/sessions/{session}/webrtc")
async def publish_video(request: Request, session: str) -> Response:
    connection = RTCPeerConnection(RTCConfiguration(iceServers=[]))
    channels: list[Any] = []
    connection.on("datachannel", channels.append)

    async def track(video: Any) -> None:
        with suppress(MediaStreamError):
            while True:
                document = _meshes[session].document(
                    (await video.recv()).to_ndarray(format="rgb24")
                )
                if channels and channels[0].readyState == "open":
                    channels[0].send(orjson.dumps(document).decode())
        await connection.close()

    offer = RTCSessionDescription((await request.body()).decode(), "offer")
    await connection.setRemoteDescription(offer)
    await connection.setLocalDescription()
    _tasks.add(asyncio.create_task(track(connection.getReceivers()[0].track)))
    return Response(connection.localDescription.sdp, 201)


@app.post("/v1/sessions")
async def create_session(request: Request) -> dict[str, str]:
    session = str(next(_ids))
    _meshes[session] = Mesh((await request.json())["max_faces"])
    return {"id": session}


@app.delete("/v1/sessions/{session}")
async def delete_session(session: str) -> None:
    _meshes.pop(session).close()


@app.get("/readyz")
async def readiness() -> None:
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: ["127.0.0.1"]
    cv2.setNumThreads(0)
    Mesh(max_faces=1).faces(np.zeros((480, 640, 3), np.uint8))  # warm before it is ready, as we are
    port = parser.parse_args().port
    uvicorn.run(app, port=port, log_level="warning", ws_per_message_deflate=False)
