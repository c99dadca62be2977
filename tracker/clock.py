"""Turning the caller's timestamps, which may stall, leap or run backwards, into steady time."""

import math
import sys
from numbers import Real
from typing import NamedTuple, cast

from tracker.errors import FrameError

# A longer gap is a seek or a pause, and says nothing about how far a face may have moved.
_LEAP_MS = 3000.0
_ENDLESS = sys.float_info.max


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
        if not (isinstance(timestamp_ms, Real) and abs(cast("float", timestamp_ms)) < _ENDLESS):
            raise FrameError(f"timestamp_ms must be a finite number; got {timestamp_ms!r}")
        self.timestamp_ms = float(timestamp_ms)
        gap = math.inf if last is None else self.timestamp_ms - last
        elapsed = max(gap, 1.0) if 0 < gap <= _LEAP_MS else min(period, _LEAP_MS)
        self.now_ms += elapsed
        return self.timestamp_ms, Moment(self.now_ms, elapsed, not 0 <= gap <= _LEAP_MS)
