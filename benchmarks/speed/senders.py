"""Sending frames to one side's server, each way. A cost is the server's CPU time for one frame."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack

import httpx
import uvloop
from websockets.asyncio.client import connect

from benchmarks.load.client import connected, sessions
from benchmarks.load.footage import Image, frames_path, to_and_fro
from benchmarks.load.publisher import FPS, Clip, Publisher
from benchmarks.load.server import Server
from benchmarks.speed.caller import Cost
from benchmarks.speed.sides import Side

type _Send = Callable[[int, bytes], Awaitable[bytes]]
type _Open = Callable[[str, AsyncExitStack], Awaitable[_Send]]

_WARM_UP_STEPS = 3
_WEBRTC_S = 3
_UPLOAD_TIMEOUT_S = 120


def faces_in(replies: bytes) -> int:
    """Counted without parsing, so that the sender costs far less than the server."""
    return replies.count(b'"landmarks":[')


def post(
    side: Side,
    bodies: Sequence[bytes],
    steps: int,
    count: int = 1,
    query: str = "",
    details: bool = False,
) -> Cost:
    """To `count` sessions at once. A peer's server gives the details always or never."""

    async def open_connection(path: str, stack: AsyncExitStack) -> _Send:
        connection = await stack.enter_async_context(connected(side.server.port))
        if details and side.is_ours:
            status, reply = await connection.request(
                "PATCH", path, b'{"mesh": true, "expressions": true}'
            )
            assert status == 200, reply
        return lambda step, body: connection.post(frames_path(path, step) + query, body)

    return uvloop.run(_play(side.server, open_connection, bodies, steps, count))


def post_raw(side: Side, frames: Sequence[Image], steps: int) -> Cost:
    """Each side gets the order of colours that it works in. A peer takes any pixels as RGB."""
    bodies = [frame[..., :: 1 if side.is_ours else -1].tobytes() for frame in frames]
    query = "&pixels=bgr&height={}&width={}".format(*frames[0].shape)
    return post(side, bodies, steps, query=query)


def stream(side: Side, bodies: Sequence[bytes], steps: int) -> Cost:
    async def open_websocket(path: str, stack: AsyncExitStack) -> _Send:
        url = side.server.websocket_url(f"{path}/stream")
        websocket = await stack.enter_async_context(connect(url, compression=None, proxy=None))

        async def send(step: int, body: bytes) -> bytes:
            await websocket.send(json.dumps({"timestamp_ms": step * 1000 / FPS}))
            await websocket.send(body)
            return await websocket.recv(decode=False)

        return send

    return uvloop.run(_play(side.server, open_websocket, bodies, steps, 1))


def publish(side: Side, clip: Clip) -> Cost:
    async def measure(server: Server) -> Cost:
        async with sessions(server.port, 1) as (path,), Publisher(clip) as publisher:
            await publisher.publish(server.url + path)
            done, cpu_s = len(await publisher.wait_for(10)), server.cpu_s
            results = (await publisher.wait_for(done + _WEBRTC_S * FPS))[done:]
            cpu_s = server.cpu_s - cpu_s
        faces = sum(bool(face["landmarks"]) for result in results for face in result["faces"])
        return Cost(1000 * cpu_s / len(results), faces / len(results))

    return uvloop.run(measure(side.server))


def upload(side: Side, video: bytes) -> Cost:
    url, cpu_s = f"{side.server.url}/v1/videos", side.server.cpu_s
    reply = httpx.post(url, content=video, timeout=_UPLOAD_TIMEOUT_S, trust_env=False)
    return cost_of_lines(reply.raise_for_status().content, side.server.cpu_s - cpu_s)


def cost_of_lines(lines: bytes, cpu_s: float) -> Cost:
    count = lines.count(b"\n")
    return Cost(1000 * cpu_s / count, faces_in(lines) / count)


async def _play(
    server: Server, open_sender: _Open, bodies: Sequence[bytes], steps: int, count: int
) -> Cost:
    async def play(send: _Send, steps: range) -> int:
        replies = [await send(step, bodies[to_and_fro(step, len(bodies))]) for step in steps]
        return sum(map(faces_in, replies))

    async with sessions(server.port, count) as paths, AsyncExitStack() as stack:
        senders = [await open_sender(path, stack) for path in paths]
        await asyncio.gather(*(play(send, range(_WARM_UP_STEPS)) for send in senders))
        timed, cpu_s = range(_WARM_UP_STEPS, _WARM_UP_STEPS + steps), server.cpu_s
        faces = await asyncio.gather(*(play(send, timed) for send in senders))
        return Cost(1000 * (server.cpu_s - cpu_s) / (count * steps), sum(faces) / (count * steps))
