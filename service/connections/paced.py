"""Deadlines for peers that send too slowly, or stop reading."""

import asyncio
import math
import time
from typing import Any

from service.parts import Parts

TOO_SLOW = "the data came too slowly; send it without pauses, or send a smaller image"
_MIN_BYTES_PER_S = 100_000


class _Pace:
    """A deadline that data pushes back, though never beyond one timeout from now.

    Connections are asked for theirs once a second, which costs less than a timer a request.
    """

    def __init__(self, timeout_s: float) -> None:
        self.due_at = math.inf
        self._timeout_s = timeout_s

    def advance(self, size_bytes: int = 0) -> None:
        earned = self.due_at + size_bytes / _MIN_BYTES_PER_S
        self.due_at = min(earned, time.monotonic() + self._timeout_s)

    def rest(self) -> None:
        self.due_at = math.inf


class PacedConnection(asyncio.Protocol):
    """Routes find it in their request's state, as `connection`."""

    transport: asyncio.Transport
    app_state: dict[str, Any]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._parts: Parts = self.app_state["parts"]
        self.app_state = {**self.app_state, "connection": self}
        timeout_s = self._parts.settings.slow_timeout_s
        self._reading, self._writing = _Pace(timeout_s), _Pace(timeout_s)

    def connection_lost(self, exc: Exception | None) -> None:
        del self.app_state["connection"]
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._writing.advance()
        super().pause_writing()

    def resume_writing(self) -> None:
        self._writing.rest()
        super().resume_writing()

    def enforce_deadlines(self, now: float) -> None:
        if now > self._writing.due_at:
            self.transport.abort()
        elif now > self._reading.due_at:
            self._on_slow_sender()

    def _on_slow_sender(self) -> None:
        raise NotImplementedError
