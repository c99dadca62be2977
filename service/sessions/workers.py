"""Decoding and tracking a frame within the limits, and the bounded, fair wait for that.

Frames wait in lanes, and a session's lane lets one through at a time. The queue for the threads
thus holds one frame of each busy session, which makes first come, first served a round robin.
"""

import asyncio
import time
from collections.abc import Callable

from service import metrics
from service.media.errors import DecodeError
from service.problems import ProblemError, bad_input
from service.sessions.budget import Budget, Claim, Share
from service.sessions.frames import Frame
from service.sessions.turns import TURN_S, Check, Job, Turns
from service.settings import MEGA, Settings
from service.wire import result_json
from tracker import FrameError, Options, Result
from tracker.imaging.points import Pixels


class Workers:
    def __init__(self, settings: Settings) -> None:
        self.waiting = 0
        self.max_waiting = settings.max_waiting
        self.buffers = Budget(settings.max_buffered_mb * MEGA, "arriving frames")
        self._memory = Budget(settings.max_decode_mb * MEGA, "decoding")
        self.decoders = Share(self._memory, "video decoders fill their memory; retry later", 503)
        self._turns = Turns(settings.threads, settings.max_waiting + settings.max_videos)
        self._max_pixels = int(settings.max_megapixels * MEGA)
        self._patience_s = settings.slow_timeout_s

    async def run(
        self,
        frame: Frame,
        analyse: Callable[[Pixels], Result],
        check: Check,
        *,
        options: Options,
        colour: bool,
        since: float,
    ) -> tuple[Result, bytes]:
        """The result of a frame that has waited `since` then, and the same as JSON."""

        def work(job: Job) -> tuple[Result, bytes]:
            with Claim(self._memory) as claim:
                self._wait_for_memory(job, claim, frame.inspect(self._max_pixels))
                pixels = frame.decode(colour=colour)
                # Most of the claim was for decoding, and a search may take seconds.
                claim.resize(min(claim.size_bytes, 2 * pixels.nbytes))
                result = analyse(pixels)
            return result, result_json(result, options)

        try:
            result, document = await self._turns.run(work, check, since)
        except (DecodeError, FrameError) as error:
            raise bad_input(error) from None
        metrics.FRAME_SECONDS.observe(time.monotonic() - since)
        metrics.FRAMES[frame.transport].inc()
        for face in result.faces:
            metrics.FACES[face.state].inc()
        return result, document

    def _wait_for_memory(self, job: Job, claim: Claim, size_bytes: int) -> None:
        give_up_at = time.monotonic() + self._patience_s
        while True:
            try:
                return claim.resize(size_bytes)
            except ProblemError as problem:
                if not problem.is_overload or time.monotonic() > give_up_at:
                    raise
            job.pause(TURN_S)


class Lane:
    """`async with lane` waits for a turn, in order of arrival, or refuses at once."""

    def __init__(self, workers: Workers, *, width: int, max_waiting: int) -> None:
        self.waiting = 0
        self.buffers = Share(
            workers.buffers, "this queue's frames fill its memory; wait for a result", 429
        )
        self._workers = workers
        self._max_waiting = max_waiting
        self._turns = asyncio.Semaphore(width)

    def check_room(self) -> None:
        if self.waiting >= self._max_waiting:
            raise ProblemError(
                429,
                f"{self.waiting} frames are already waiting in this queue; "
                "wait for a result before sending more",
            )
        # Those with frames waiting may fill only half, which keeps room for those with none.
        if self._workers.waiting >= self._workers.max_waiting / (2 if self.waiting else 1):
            raise ProblemError(
                503, "the server has more frames than it can track; retry shortly, or add a replica"
            )

    async def __aenter__(self) -> None:
        self.check_room()
        self._count(1)
        try:
            await self._turns.acquire()
        except asyncio.CancelledError:
            self._count(-1)
            raise

    async def __aexit__(self, *_: object) -> None:
        self._turns.release()
        self._count(-1)

    def _count(self, change: int) -> None:
        self.waiting += change
        self._workers.waiting += change
