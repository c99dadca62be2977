"""One session. Every transport ends in its `take`."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from service import metrics
from service.problems import ProblemError, internal_fault, unknown_session
from service.sessions.frames import Frame
from service.sessions.turns import Check
from service.sessions.workers import Lane, Workers
from tracker import FrameError, Models, Options, Result, Tracker
from tracker.imaging.points import Pixels

logger = logging.getLogger(__name__)

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"


class Name(NamedTuple):
    owner: str
    id: str


class Ending(Enum):
    """Why a session left this process."""

    DELETED = "deleted"
    EXPIRED = "expired"
    MOVED = "moved"
    """It lives on elsewhere, or may: clients should connect again."""


@dataclass(slots=True)
class Progress:
    """What has become of a session's frames so far."""

    frames: int = 0
    dropped: int = 0
    rejected: int = 0
    result: bytes | None = None
    idempotency_key: str | None = None
    """The key that came with the frame of `result`."""


@dataclass(eq=False, slots=True)
class Stream:
    """A connection that stays open, and must be told when its session ends."""

    kind: metrics.StreamKind
    close: Callable[[Ending], None]
    on_result: Callable[[bytes], None] | None = None


@dataclass(eq=False, slots=True)
class Session:
    name: Name
    token: str = field(repr=False)
    tracker: Tracker
    """To be changed only during a turn in `lane`."""
    models: Models
    workers: Workers
    lane: Lane
    progress: Progress = field(default_factory=Progress)
    streams: set[Stream] = field(default_factory=set)
    used_at: float = field(default_factory=time.monotonic)
    source: str | None = field(default=None, repr=False)
    """The URL of the camera that is read into it, password included."""
    ending: Ending | None = None
    after_turn: Callable[[Result | None], None] = lambda result: None
    """Called while the tracker is at rest after a change, with the result if it was a frame."""
    _last_timestamp_ms: float | None = None
    _last_arrived_at: float = 0.0

    @property
    def options(self) -> Options:
        return self.tracker.options

    @property
    def idle_s(self) -> float:
        return 0.0 if self.streams or self.lane.waiting else time.monotonic() - self.used_at

    @property
    def since_last_frame_s(self) -> float:
        return time.monotonic() - self._last_arrived_at

    async def take(self, frame: Frame, check: Check, idempotency_key: str | None = None) -> bytes:
        """Track a frame after those that came before it, and give its result as JSON.

        `check` stops the work if the frame's sender has gone.
        Do not cancel this: the turn would pass on while a thread still holds the tracker.
        """
        self.used_at = arrived_at = time.monotonic()
        progress = self.progress
        async with self.lane:
            if progress.result and idempotency_key and idempotency_key == progress.idempotency_key:
                return progress.result
            result, document = await self._track(frame, check, arrived_at)
            progress.frames += 1
            progress.result, progress.idempotency_key = document, idempotency_key
            self._last_timestamp_ms, self._last_arrived_at = result.timestamp_ms, arrived_at
            self.after_turn(result)
        for stream in self.streams:
            if stream.on_result:
                stream.on_result(document)
        return document

    async def follow(self, box: tuple[float, float, float, float]) -> None:
        async with self.lane:
            try:
                self.tracker.follow(box)
            except FrameError as error:
                raise ProblemError(422, str(error)) from None
            self.after_turn(None)

    def count_refusal(self, problem: ProblemError, transport: metrics.Transport) -> None:
        if problem.is_overload:
            self.count_dropped(1, transport)
        else:
            self.progress.rejected += 1

    def count_dropped(self, count: int, transport: metrics.Transport) -> None:
        self.progress.dropped += count
        metrics.DROPPED[transport].inc(count)

    def end(self, ending: Ending) -> None:
        """Close the streams. Unless it was deleted, waiting frames still get their results."""
        self.ending = ending
        for stream in list(self.streams):
            stream.close(ending)

    async def _track(self, frame: Frame, check: Check, arrived_at: float) -> tuple[Result, bytes]:
        async def check_both() -> None:
            if self.ending is Ending.DELETED:
                raise unknown_session()
            await check()

        def update(pixels: Pixels) -> Result:
            stated_ms = frame.timestamp_ms
            timestamp_ms = self._assumed_timestamp(arrived_at) if stated_ms is None else stated_ms
            return self.tracker.update(pixels, timestamp_ms)

        colour = self.tracker.wants_colour
        try:
            return await self.workers.run(
                frame, update, check_both, options=self.options, colour=colour, since=arrived_at
            )
        except ProblemError:
            raise
        except Exception:
            # The tracker may be half-way through a frame, so the next one starts afresh.
            logger.exception("tracking failed", extra={"session": self.name.id})
            next_id = self.tracker.next_id
            self.tracker = Tracker.restore(None, self.options, self.models, next_id)
            raise internal_fault() from None

    def _assumed_timestamp(self, arrived_at: float) -> float | None:
        """None leaves it to the `fps` option; frames that come more slowly get their real gap."""
        gap_ms = 1000 * (arrived_at - self._last_arrived_at)
        if self._last_timestamp_ms is None or gap_ms <= 1000 / self.options.fps:
            return None
        return self._last_timestamp_ms + gap_ms
