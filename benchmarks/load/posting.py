"""Load over HTTP: overload, many sessions, and a long run."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.load.client import Connection, connected, sessions
from benchmarks.load.footage import Image, as_jpegs, frames_path, to_and_fro
from benchmarks.load.publisher import FPS
from benchmarks.load.server import ONE_CORE, running_server
from benchmarks.load.targets import Figure

_SATURATING_SESSIONS = 8
_OVERLOAD_S, _OVERLOAD_ROUNDS = 5, 7


async def post_frames(
    port: int, paths: Sequence[str], jpegs: Sequence[bytes], steps: range
) -> None:
    """Send each session the same steps of a clip, one frame at a time."""
    async with connected(port) as connection:
        for step in steps:
            for path in paths:
                await connection.post(frames_path(path, step), jpegs[to_and_fro(step, len(jpegs))])


async def overload(frames: Sequence[Image]) -> list[Figure]:
    """Cameras that do not wait for replies offer three times what one core can track.

    A shared machine's speed wanders, so each round takes its own peak. The figures are medians.
    """
    jpegs = as_jpegs(frames)
    with running_server(prefix=ONE_CORE) as server:
        rounds = [await _overload_round(server.port, jpegs) for _ in range(_OVERLOAD_ROUNDS)]
    peak, offered, tracked, p99_ms = np.median(rounds, axis=0)
    return [
        Figure("peak, frames a second", peak),
        Figure("offered, times the peak", offered, at_least=2.9),
        Figure("tracked under overload, % of the peak", 100 * tracked, at_least=80),
        # A frame may wait 16 turns, and at three times capacity a turn comes every 0.1 s or so.
        Figure("p99 of accepted frames, ms", p99_ms, at_most=2000),
    ]


async def _overload_round(port: int, jpegs: Sequence[bytes]) -> tuple[float, float, float, float]:
    async with sessions(port, _SATURATING_SESSIONS) as paths:
        await _saturate(port, paths, jpegs, range(10))
        peak = await _saturate(port, paths, jpegs, range(10, 160))
    async with sessions(port, round(3 * peak / FPS)) as paths:
        cameras = _Cameras(port, jpegs)
        await cameras.run(paths, 1)
        cameras.statuses.clear()
        cameras.delays_ms.clear()
        sending_s, answering_s = await cameras.run(paths, _OVERLOAD_S)
        cameras.close()
    offered, accepted = cameras.statuses.total() / sending_s, cameras.statuses[200] / answering_s
    return peak, offered / peak, accepted / peak, float(np.percentile(cameras.delays_ms, 99))


async def many_sessions(frames: Sequence[Image]) -> list[Figure]:
    jpegs, count = as_jpegs(frames), 1000
    with running_server() as server:
        async with sessions(server.port, 1) as paths:
            await post_frames(server.port, paths, jpegs, range(100))
        before_mb = server.resident_mb
        async with sessions(server.port, count) as paths:
            await post_frames(server.port, paths, jpegs, range(12))
            each_mb = (server.resident_mb - before_mb) / count
    return [Figure("memory of each of 1,000 sessions, MB", each_mb, at_most=1)]


async def long_run(frames: Sequence[Image]) -> list[Figure]:
    jpegs, resident_mb = as_jpegs(frames), []
    steps = 20_000 // _SATURATING_SESSIONS
    with running_server() as server:
        async with sessions(server.port, _SATURATING_SESSIONS) as paths:
            for part in range(10):
                await _saturate(server.port, paths, jpegs, range(part * steps, (part + 1) * steps))
                resident_mb.append(server.resident_mb)
    return [
        Figure("memory after 20,000 frames, MB", resident_mb[0]),
        Figure("growth by 200,000 frames, MB", resident_mb[-1] - resident_mb[0], at_most=10),
    ]


async def _saturate(port: int, paths: Sequence[str], jpegs: Sequence[bytes], steps: range) -> float:
    """Frames a second, with every session sending as soon as it has its reply."""
    started_at = time.monotonic()
    await asyncio.gather(*(post_frames(port, [path], jpegs, steps) for path in paths))
    return len(paths) * len(steps) / (time.monotonic() - started_at)


class _Cameras:
    """Each sends on time, over a new connection if all are busy."""

    def __init__(self, port: int, jpegs: Sequence[bytes]) -> None:
        self.statuses: Counter[int] = Counter()
        self.delays_ms: list[float] = []
        self._port, self._jpegs = port, jpegs
        self._idle: list[Connection] = []
        self._step = 0

    async def run(self, paths: Sequence[str], seconds: int) -> tuple[float, float]:
        """Gives the seconds until the last frame was sent, and until the last reply came."""
        started_at = time.monotonic()
        async with asyncio.TaskGroup() as sending:
            for tick in range(seconds * FPS):
                self._step += 1
                for index, path in enumerate(paths):
                    due_at = started_at + (tick + index / len(paths)) / FPS
                    if due_at > time.monotonic():
                        await asyncio.sleep(due_at - time.monotonic())
                    sending.create_task(self._send(path, self._step, due_at))
            sending_s = time.monotonic() - started_at
        return sending_s, time.monotonic() - started_at

    def close(self) -> None:
        for connection in self._idle:
            connection.close()

    async def _send(self, path: str, step: int, due_at: float) -> None:
        connection = self._idle.pop() if self._idle else await Connection.open(self._port)
        jpeg = self._jpegs[to_and_fro(step, len(self._jpegs))]
        status, _ = await connection.request("POST", frames_path(path, step), jpeg)
        self._idle.append(connection)
        self.statuses[status] += 1
        if status == 200:
            self.delays_ms.append(1000 * (time.monotonic() - due_at))
