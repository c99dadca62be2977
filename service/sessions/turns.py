"""Turns at the threads, so short that no costly job can keep an ordinary frame waiting.

Every job starts with one turn, which is all that an ordinary frame needs. The event loop takes
a turn back when its time is up, whatever the thread is doing. A job that is still at work then
stops at its next checkpoint, and queues for further turns with the other costly jobs.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias, TypeVar

from tracker.checkpoints import at_checkpoint

Returned = TypeVar("Returned")
Check: TypeAlias = Callable[[], Awaitable[None]]
"""Raises if nobody wants a job's result any longer."""

TURN_S = 0.025


class Turns:
    def __init__(self, threads: int, max_jobs: int) -> None:
        self._first = asyncio.Semaphore(threads)
        self._further = asyncio.Semaphore(max(1, threads - 1))
        # A job keeps its thread between turns. Threads are started only as they are needed.
        self._pool = ThreadPoolExecutor(max_jobs, "tracking")

    async def run(self, work: Callable[["Job"], Returned], check: Check, since: float) -> Returned:
        """Do work that has waited `since` then, by the monotonic clock."""
        job = Job(self._further, check)
        try:
            await job.begin_turn(self._first)
            if time.monotonic() - since > TURN_S:
                await check()
            return await asyncio.wrap_future(self._pool.submit(job.run, work))
        finally:
            job.finish()


class Job:
    def __init__(self, further_turns: asyncio.Semaphore, check: Check) -> None:
        self._further_turns = further_turns
        self._check = check
        self._loop = asyncio.get_running_loop()
        self._turn: tuple[asyncio.Semaphore, asyncio.TimerHandle] | None = None
        self._is_finished = False

    def run(self, work: Callable[["Job"], Returned]) -> Returned:
        token = at_checkpoint.set(self.checkpoint)
        try:
            return work(self)
        finally:
            at_checkpoint.reset(token)

    def checkpoint(self) -> None:
        """On the job's thread: go on if its turn lasts, or else wait for another."""
        if self._turn is None:
            self.pause(0)

    def pause(self, seconds: float) -> None:
        """On the job's thread: leave the turns to others for a while."""
        asyncio.run_coroutine_threadsafe(self._queue_again(seconds), self._loop).result()

    async def begin_turn(self, turns: asyncio.Semaphore) -> None:
        await turns.acquire()
        self._turn = turns, self._loop.call_later(TURN_S, self._end_turn)

    def finish(self) -> None:
        self._is_finished = True
        self._end_turn()

    async def _queue_again(self, after_s: float) -> None:
        self._end_turn()
        await asyncio.sleep(after_s)
        await self.begin_turn(self._further_turns)
        if self._is_finished:  # the task that waited for the job was cancelled
            raise asyncio.CancelledError
        await self._check()

    def _end_turn(self) -> None:
        if self._turn:
            (turns, timer), self._turn = self._turn, None
            timer.cancel()
            turns.release()
