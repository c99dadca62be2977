"""How long a camera waits while two other callers send the costliest things that they may."""

import asyncio
import json
import time
from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.load.client import connected, sessions
from benchmarks.load.footage import Image, as_jpegs, frames_path, to_and_fro
from benchmarks.load.publisher import FPS
from benchmarks.load.server import running_server
from benchmarks.load.targets import Figure
from tracker import find_faces

_SECONDS = 4


async def stalls(frames: Sequence[Image]) -> list[Figure]:
    blank = np.zeros((8000, 8000, 3), np.uint8)
    bodies = {
        "4,096 faces": as_jpegs([_mosaic(frames[0])])[0],
        "31 MP JPEG": as_jpegs([blank[:5600, :5600]])[0],
        "64 MP JPEG": as_jpegs([blank])[0],
        "38 MP PNG": cv2.imencode(".png", blank[:6190, :6190])[1].tobytes(),
    }
    jpegs, figures = as_jpegs(frames), []
    with running_server("--threads", "2") as server:
        for name, body in bodies.items():
            for way in ("frames", "stills"):
                senders = [asyncio.create_task(_send(server.port, way, body)) for _ in range(2)]
                await asyncio.sleep(0.1)
                worst_ms = await _worst_wait_ms(server.port, jpegs)
                for sender in senders:
                    if not sender.cancel():
                        sender.result()
                figures.append(
                    Figure(f"worst wait beside {way} of {name}, ms", worst_ms, at_most=150)
                )
    return figures


def _mosaic(frame: Image) -> Image:
    box = find_faces(frame)[0].box
    centre, side = (box.x + box.width / 2, box.y + box.height / 2), round(1.2 * box.height)
    head = cv2.resize(cv2.getRectSubPix(frame, (side, side), centre), (40, 40))
    return np.tile(head.astype(np.uint8), (64, 64, 1))


async def _send(port: int, way: str, body: bytes) -> None:
    """Until it is cancelled. Each frame goes to a new session, whose first search is whole."""
    options = json.dumps({"min_face_px": 12, "max_faces": 32}).encode()
    async with connected(port) as connection:
        while True:
            session = json.loads(await connection.post("/v1/sessions", options))["id"]
            path = (
                f"/v1/sessions/{session}/frames" if way == "frames" else "/v1/faces?min_face_px=12"
            )
            await connection.post(path, body)


async def _worst_wait_ms(port: int, jpegs: Sequence[bytes]) -> float:
    """A camera that starts now, so that its first frame is searched whole."""
    waits = []
    async with sessions(port, 1) as (session,), connected(port) as connection:
        for step in range(_SECONDS * FPS):
            sent_at = time.monotonic()
            await connection.post(frames_path(session, step), jpegs[to_and_fro(step, len(jpegs))])
            waits.append(time.monotonic() - sent_at)
            await asyncio.sleep(1 / FPS - waits[-1])
    return 1000 * max(waits)
