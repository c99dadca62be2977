"""The rows that go through a server. Each gives the server's CPU time for one frame."""

import asyncio
import json
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Literal, TypeAlias

import uvloop
from websockets.asyncio.client import connect

from benchmarks.load.client import connected, sessions
from benchmarks.load.footage import Image, as_jpegs, frames_path, to_and_fro
from benchmarks.load.publisher import FPS, Clip, Publisher, encode
from benchmarks.load.server import Server
from benchmarks.speed import scenes
from benchmarks.speed.caller import Cost
from benchmarks.speed.scenes import Scene
from benchmarks.speed.sides import Side, compare, side_by_side
from benchmarks.tables import Table

Door: TypeAlias = Literal["HTTP JPEG", "HTTP raw", "WebSocket"]
_Send: TypeAlias = Callable[[int, bytes], Awaitable[bytes]]

_FRAMES = {"240p": 160, "480p": 400, "720p": 96, "1080p": 48, "4K": 24}
_WARM_UP_STEPS = 3
_WEBRTC_S = 3


def by_size(door: Door, sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    table = {}
    for name, steps in _FRAMES.items():
        send = _sender(door, scenes.at_size(frames[:steps], name))
        table[name] = compare(sides, partial(send, steps=steps), 3 if name == "480p" else 2)
    return table


def by_sessions(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    send = _sender("HTTP JPEG", scenes.at_size(frames, "480p"))
    return {
        f"{count} sessions at once": compare(sides, partial(send, steps=steps, count=count), 1)
        for count, steps in ((10, 64), (100, 16))
    }


def webrtc(sides: Sequence[Side], frames: Sequence[Image]) -> Table:
    async def publish(server: Server, clip: Clip) -> Cost:
        async with sessions(server.port, 1) as (path,), Publisher(clip) as publisher:
            await publisher.publish(server.url + path)
            done, cpu_s = len(await publisher.wait_for(10)), server.cpu_s
            results = (await publisher.wait_for(done + _WEBRTC_S * FPS))[done:]
            cpu_s = server.cpu_s - cpu_s
        faces = sum(bool(face["landmarks"]) for result in results for face in result["faces"])
        return Cost(1000 * cpu_s / len(results), faces / len(results))

    def measure(side: Side, clip: Clip) -> Cost:
        return uvloop.run(publish(side.server, clip))

    table = {}
    codec: Literal["VP8", "H264"]
    for name, codec in (("480p", "VP8"), ("480p", "H264"), ("1080p", "VP8")):
        scaled = scenes.at_size(frames[:60], name).frames
        clip = encode([*scaled, *reversed(scaled)], codec)
        table[f"{name} {codec}"] = compare(sides, partial(measure, clip=clip), rounds=1)
    return table


def start_up(sides: Sequence[Side]) -> Table:
    def start(side: Side, cache: str) -> tuple[float, float]:
        started_at = time.monotonic()
        with side.fresh_server(NUMBA_CACHE_DIR=cache) as server:
            return time.monotonic() - started_at, server.resident_mb

    table = {}
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first start", "second start"):
            seconds, megabytes = zip(*(start(side, cache) for side in sides), strict=True)
            table[f"{name}: seconds to ready"] = side_by_side(*seconds)
            table[f"{name}: resident MB"] = side_by_side(*megabytes)
    return table


def _sender(door: Door, scene: Scene) -> Callable[..., Cost]:
    if door != "HTTP raw":
        return partial(_send, door=door, bodies=as_jpegs(scene.frames))
    layout = "&pixels=bgr&height={}&width={}".format(*scene.frames[0].shape)
    # Each side gets the order of colours that it works in. The peer takes any pixels as RGB.
    bodies = {
        is_ours: [frame[..., :: 1 if is_ours else -1].tobytes() for frame in scene.frames]
        for is_ours in (True, False)
    }
    return lambda side, steps: _send(side, door, bodies[side.is_ours], steps, layout=layout)


def _send(
    side: Side, door: Door, bodies: Sequence[bytes], steps: int, count: int = 1, layout: str = ""
) -> Cost:
    async def play(send: _Send, steps: range) -> int:
        replies = [await send(step, bodies[to_and_fro(step, len(bodies))]) for step in steps]
        return sum(reply.count(b'"landmarks":[') for reply in replies)

    async def measure(server: Server) -> Cost:
        async with sessions(server.port, count) as paths, AsyncExitStack() as stack:
            senders = [await _open(door, server, path, layout, stack) for path in paths]
            await asyncio.gather(*(play(send, range(_WARM_UP_STEPS)) for send in senders))
            timed, cpu_s = range(_WARM_UP_STEPS, _WARM_UP_STEPS + steps), server.cpu_s
            faces = await asyncio.gather(*(play(send, timed) for send in senders))
            return Cost(
                1000 * (server.cpu_s - cpu_s) / (count * steps), sum(faces) / (count * steps)
            )

    return uvloop.run(measure(side.server))


async def _open(door: Door, server: Server, path: str, layout: str, stack: AsyncExitStack) -> _Send:
    if door != "WebSocket":
        connection = await stack.enter_async_context(connected(server.port))
        return lambda step, body: connection.post(frames_path(path, step) + layout, body)
    url = server.websocket_url(f"{path}/stream")
    stream = await stack.enter_async_context(connect(url, compression=None, proxy=None))

    async def send(step: int, body: bytes) -> bytes:
        await stream.send(json.dumps({"timestamp_ms": step * 1000 / FPS}))
        await stream.send(body)
        return await stream.recv(decode=False)

    return send
