"""Load over WebRTC: many streams on one core, and a tracker slower than its camera."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack

import numpy as np

from benchmarks.load.client import sessions
from benchmarks.load.footage import Image
from benchmarks.load.publisher import FPS, Publisher, encode
from benchmarks.load.server import ONE_CORE, SERVE_SLOWLY, running_server
from benchmarks.load.targets import Figure

_STREAMS = 8
_STREAMS_S = 30
_SLOWED_S = 60


async def streams(frames: Sequence[Image]) -> list[Figure]:
    clip = encode([*frames, *reversed(frames)])
    with running_server(prefix=ONE_CORE) as server:
        async with sessions(server.port, _STREAMS) as paths, AsyncExitStack() as stack:
            publishers = [await stack.enter_async_context(Publisher(clip)) for _ in paths]
            for publisher, path in zip(publishers, paths, strict=True):
                await publisher.publish(server.url + path)
                await publisher.wait_for(1)
            cpu_s, started_at = server.cpu_s, time.monotonic()
            await asyncio.sleep(_STREAMS_S)
            busy_pct = 100 * (server.cpu_s - cpu_s) / (time.monotonic() - started_at)
    # Every frame up to the last one answered counts, wherever it was lost.
    sent = sum(round(each.messages[-1]["timestamp_ms"] * FPS / 1000) + 1 for each in publishers)
    tracked = sum(each.messages[-1]["frame"] + 1 for each in publishers)
    first_ms = max(1000 * (each.received_at[0] - each.offered_at) for each in publishers)
    delays_ms = [delay for each in publishers for delay in each.delays_ms]
    return [
        Figure("offer to first result, worst of 8, ms", first_ms, at_most=1000),
        Figure("8 streams on one core: frames dropped, %", 100 * (1 - tracked / sent), at_most=1),
        Figure("8 streams on one core: core busy, %", busy_pct),
        Figure("8 streams on one core: sending to result, median ms", np.median(delays_ms)),
    ]


async def slowed(frames: Sequence[Image]) -> list[Figure]:
    clip = encode([*frames, *reversed(frames)])
    with running_server(command=SERVE_SLOWLY) as server:
        async with sessions(server.port, 1) as (path,), Publisher(clip) as publisher:
            await publisher.publish(server.url + path)
            await asyncio.sleep(_SLOWED_S)
    return [
        Figure("slowed tracker: results a second", len(publisher.messages) / _SLOWED_S),
        Figure(
            "slowed tracker: worst delay in a minute, ms", max(publisher.delays_ms), at_most=250
        ),
    ]
