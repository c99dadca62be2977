"""Turns at the threads, so short that no costly job can keep an ordinary frame waiting.

An ordinary frame needs one turn. The event loop takes a turn back when its time is up, whatever
the thread is doing. A job that is still at work then stops at its next checkpoint, and queues
again. Jobs that have proved costly have a queue of their own, for all threads but one.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from tracker.checkpoints import at_checkpoint

type Check = Callable[[], Awaitable[None]]
"""Raises if nobody wants a job's result any longer."""

TURN_S = 0.025
# Searching the whole of a new 1080p camera's first frame takes a little less.
_COSTLY_CPU_S = 0.075


class Turns:
    def __init__(self, threads: int, max_jobs: int) -> None:
        self._ordinary = asyncio.Semaphore(threads)
        self._costly = asyncio.Semaphore(max(1, threads - 1))
        # A job keeps its thread between turns. Threads are started only as they are needed.
        self._pool = ThreadPoolExecutor(max_jobs, "tracking")

    async def run[Returned](
        self, work: Callable[[Job], Returned], check: Check, since: float
    ) -> Returned:
        """Do work that has waited `since` then, by the monotonic clock."""
        job = Job(self._ordinary, self._costly, check)
        try:
            await job.begin_turn(self._ordinary)
            if time.monotonic() - since > TURN_S:
                await check()
            return await asyncio.wrap_future(self._pool.submit(job.run, work))
        finally:
            job.finish()


class Job:
    def __init__(
        self, ordinary: asyncio.Semaphore, costly: asyncio.Semaphore, check: Check
    ) -> None:
        self._ordinary, self._costly = ordinary, costly
        self._check = check
        self._loop = asyncio.get_running_loop()
        self._turn: tuple[asyncio.Semaphore, asyncio.TimerHandle] | None = None
        self._is_finished = False

    def run[Returned](self, work: Callable[[Job], Returned]) -> Returned:
        self._costly_from = time.thread_time() + _COSTLY_CPU_S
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
        if self._is_finished:  # the task that waited for the job was cancelled
            raise asyncio.CancelledError
        turns = self._costly if time.thread_time() > self._costly_from else self._ordinary
        asyncio.run_coroutine_threadsafe(self._queue_again(turns, seconds), self._loop).result()

    async def begin_turn(self, turns: asyncio.Semaphore) -> None:
        await turns.acquire()
        self._turn = turns, self._loop.call_later(TURN_S, self._end_turn)

    def finish(self) -> None:
        self._is_finished = True
        self._end_turn()

    async def _queue_again(self, turns: asyncio.Semaphore, after_s: float) -> None:
        self._end_turn()
        await asyncio.sleep(after_s)
        await self.begin_turn(turns)
        await self._check()

    def _end_turn(self) -> None:
        if self._turn:
            (turns, timer), self._turn = self._turn, None
            timer.cancel()
            turns.release()
