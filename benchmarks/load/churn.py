"""WebRTC connections that come and go in every way, and what they leave in the server."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

import httpx
import psutil

from benchmarks.load.client import metric, sessions
from benchmarks.load.footage import Image
from benchmarks.load.publisher import Clip, Publisher, encode
from benchmarks.load.server import Server, running_server
from benchmarks.load.targets import Figure

_BATCH, _AT_ONCE = 50, 10
_WAYS = ("closed", "abandoned", "killed")
_SETTLE_S = 30
_MAY_STAY = {"threads": _AT_ONCE}  # idle in the pool, which grows to the frames in work at once


async def churn(frames: Sequence[Image], connections: int = 200) -> list[Figure]:
    clip = encode(frames[:30])
    with (
        running_server("--webrtc-timeout-s", "3") as server,
        httpx.Client(base_url=server.url, timeout=_SETTLE_S) as client,
    ):

        def left() -> list[Figure]:
            return [
                Figure(f"{name} left", count - at_start[name], at_most=_MAY_STAY.get(name, 0))
                for name, count in _held(server, client).items()
            ]

        at_start, fresh_mb = _held(server, client), server.resident_mb
        await _batch(server, client, clip)  # it loads aiortc, and the allocator keeps its peak
        used_mb = server.resident_mb
        served = sum([await _batch(server, client, clip) for _ in range(connections // _BATCH)])
        deadline = time.monotonic() + _SETTLE_S
        while not all(each.is_met for each in left()) and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        return [
            # A third are abandoned, and on a busy machine a few more miss the short deadline.
            Figure("connections that got a result", served, at_least=connections / 2),
            *left(),
            Figure("memory growth over the first 50 connections, MB", used_mb - fresh_mb),
            Figure(f"growth over {connections} more, MB", server.resident_mb - used_mb, at_most=30),
            Figure("errors logged", server.log.count('"level":"error"'), at_most=0),
        ]


async def _batch(server: Server, client: httpx.Client, clip: Clip) -> int:
    """Gives how many connections got a result."""
    turns = asyncio.Semaphore(_AT_ONCE)

    async def visit(url: str, way: str) -> bool:
        async with turns, Publisher(clip) as publisher:
            if way == "abandoned":
                (await publisher.send_offer(url)).raise_for_status()
                return False
            (await publisher.publish(url)).raise_for_status()
            with suppress(TimeoutError):
                await publisher.wait_for(1)
            if way == "killed":  # the socket goes without a word
                await publisher.connection.getSenders()[0].transport.transport.stop()
            return bool(publisher.messages)

    async with sessions(server.port, _BATCH) as paths, asyncio.timeout(10 * _SETTLE_S):
        urls = [server.url + path for path in paths]
        served = await asyncio.gather(*map(visit, urls, cycle(_WAYS)))
        # The server must end them by itself, before their sessions are deleted.
        while metric(client, 'steadyface_streams{kind="webrtc"}'):
            await asyncio.sleep(0.1)
    return sum(served)


def _held(server: Server, client: httpx.Client) -> dict[str, float]:
    tasks, process = metric(client, "steadyface_tasks"), psutil.Process(server.process.pid)
    return {"tasks": tasks, "descriptors": process.num_fds(), "threads": process.num_threads()}
