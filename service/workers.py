"""The threads that decode and track, and the bounded, fair wait for them.

Frames wait in lanes, and a session's lane lets one through at a time. The pool's own queue
thus holds one frame of each busy session, which makes first come, first served a round robin.
"""

import asyncio
import time
from collections.abc import Callable

from service import metrics
from service.budget import Budget, Claim, Share
from service.frames import Frame
from service.media.errors import DecodeError, TooManyPixelsError, UnsupportedFormatError
from service.problems import ProblemError
from service.settings import MEGA, Settings
from service.threads import Threads
from tracker import FrameError, Result
from tracker.imaging.points import Pixels

_STATUSES: dict[type, int] = {TooManyPixelsError: 413, UnsupportedFormatError: 415}


class Workers:
    def __init__(self, settings: Settings) -> None:
        self.waiting = 0
        self.max_waiting = settings.max_waiting
        self.buffers = Budget(settings.max_buffered_mb * MEGA, "arriving frames")
        self._max_pixels = int(settings.max_megapixels * MEGA)
        self._memory = Budget(settings.max_decode_mb * MEGA, "decoding")
        self._threads = Threads(settings.threads)

    async def run(
        self, frame: Frame, analyse: Callable[[Pixels], Result], *, colour: bool, since: float
    ) -> Result:
        """Decode and analyse a frame that has waited `since` then, by the monotonic clock."""
        result = await self._threads.run(lambda: self._work(frame, analyse, colour))
        metrics.FRAME_SECONDS.observe(time.monotonic() - since)
        metrics.FRAMES[frame.transport].inc()
        for face in result.faces:
            metrics.FACES[face.state].inc()
        return result

    def _work(self, frame: Frame, analyse: Callable[[Pixels], Result], colour: bool) -> Result:
        try:
            with Claim(self._memory) as claim:
                claim.grow(frame.inspect(self._max_pixels))
                return analyse(frame.decode(colour=colour))
        except (DecodeError, FrameError) as error:
            raise ProblemError(_STATUSES.get(type(error), 400), str(error)) from None


class Lane:
    """`async with lane` waits for a turn, in order of arrival, or refuses at once."""

    def __init__(self, workers: Workers, *, width: int, max_waiting: int) -> None:
        self.waiting = 0
        self.buffers = Share(workers.buffers)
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
