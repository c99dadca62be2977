"""Turning the caller's timestamps, which may stall, leap or run backwards, into steady time."""

import math
from typing import NamedTuple

from tracker.checks import checked_timestamp

# A longer gap is a seek or a pause, over which no picture follows on from the last.
_LEAP_MS = 3000.0
# Nothing is remembered this long, so any longer gap counts as this one.
_LONGEST_GAP_MS = 60_000.0


class Moment(NamedTuple):
    now_ms: float
    """Time as the tracker counts it, which only ever grows."""
    elapsed_ms: float
    is_seek: bool


class Clock:
    def __init__(self, timestamp_ms: float | None = None, now_ms: float = 0.0) -> None:
        self.timestamp_ms = timestamp_ms
        self.now_ms = now_ms

    def advance(self, timestamp_ms: object, fps: float) -> tuple[float, Moment]:
        """The frame's timestamp, supplied if it had none, and its moment."""
        last, period = self.timestamp_ms, 1000 / fps
        if timestamp_ms is None:
            timestamp_ms = 0.0 if last is None else last + period
        self.timestamp_ms = checked_timestamp(timestamp_ms)
        gap = -math.inf if last is None else self.timestamp_ms - last
        elapsed = min(max(gap, 1.0) if gap > 0 else period, _LONGEST_GAP_MS)
        self.now_ms += elapsed
        return self.timestamp_ms, Moment(self.now_ms, elapsed, not 0 <= gap <= _LEAP_MS)
