"""uvicorn's protocols, with bounds on slow peers, endless headers and unfinished messages."""

import asyncio
import math
import time
from typing import Any

from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from service.budget import Claim
from service.parts import Parts
from service.problems import ProblemError

_MAX_HEAD_BYTES = 64_000
_MIN_BYTES_PER_S = 100_000
_MAX_BYTES_AFTER_CLOSE = 1_000_000
_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013
_TOO_SLOW = "the data came too slowly; send it without pauses, or send a smaller image"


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
    """Cuts off a peer that sends too slowly, or stops reading."""

    transport: asyncio.Transport
    app_state: dict[str, Any]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._parts: Parts = self.app_state["parts"]
        timeout_s = self._parts.settings.slow_timeout_s
        self._reading, self._writing = _Pace(timeout_s), _Pace(timeout_s)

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


class HttpConnection(PacedConnection, HttpToolsProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._max_body_bytes = self._parts.settings.max_body_bytes
        self._head_bytes = self._body_bytes = 0
        self._reading.advance()

    def data_received(self, data: bytes) -> None:
        self._reading.advance(len(data))
        self._head_bytes += len(data)  # until it turns out to hold body, or a request's end
        super().data_received(data)
        if self._head_bytes > _MAX_HEAD_BYTES:
            detail = f"the headers are over {_MAX_HEAD_BYTES:,} bytes; send the image as the body"
            self._refuse(ProblemError(431, detail))

    def on_body(self, body: bytes) -> None:
        if self.cycle and not self.cycle.body:
            self.cycle.body = b""  # type: ignore[assignment]  # its bytearray costs two copies
        super().on_body(body)
        self._head_bytes = 0
        self._body_bytes += len(body)
        # The rest of a refused body is read and thrown away, so that its sender gets as far as
        # reading the refusal. But not without end.
        if self._body_bytes > self._max_body_bytes and self.cycle.response_complete:
            self.transport.close()

    def on_message_complete(self) -> None:
        self._head_bytes = self._body_bytes = 0
        self._reading.rest()
        super().on_message_complete()
        # uvicorn's own idle timer was cancelled by the data that followed an early reply.
        if self.cycle and self.cycle.response_complete:
            self._reading.advance()

    def _on_slow_sender(self) -> None:
        self._refuse(ProblemError(408, _TOO_SLOW))

    def _refuse(self, problem: ProblemError) -> None:
        has_reply = self.cycle and self.cycle.scope is self.scope and self.cycle.response_started
        # A connection that never spoke, such as a browser's spare one, is closed in silence.
        if self.scope and not has_reply and not self.transport.is_closing():
            response = problem.response({"Connection": "close"})
            head = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(STATUS_LINE[problem.status] + head + b"\r\n" + response.body)
        self.transport.close()


class WebSocketConnection(PacedConnection, WebSocketsSansIOProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unread = Claim(self._parts.buffers)

    def data_received(self, data: bytes) -> None:
        self._reading.advance(len(data))
        try:
            self._unread.grow(len(data))
        except ProblemError as problem:
            return self._fail(_TRY_AGAIN_LATER, problem.detail)
        if self.close_sent and self._unread.size_bytes > _MAX_BYTES_AFTER_CLOSE:
            return self.transport.close()
        super().data_received(data)
        if not (self.frames or self.conn.reader.buffer or self.read_paused):  # only pings came
            self._hand_over()
        return None

    async def receive(self) -> ASGIReceiveEvent:
        message = await super().receive()
        if self.queue.empty():  # from here on the route accounts for the message
            self._hand_over()
        return message

    def handle_ping(self) -> None:
        if self.writable.is_set():
            super().handle_ping()
        else:  # pongs for a peer that reads nothing would pile up
            self.conn.data_to_send()

    def connection_lost(self, exc: Exception | None) -> None:
        self._hand_over()
        super().connection_lost(exc)

    def _hand_over(self) -> None:
        self._unread.release()
        self._reading.rest()

    def _on_slow_sender(self) -> None:
        if not self.read_paused:  # or else the wait is ours
            self._fail(_POLICY_VIOLATION, _TOO_SLOW)

    def _fail(self, code: int, reason: str) -> None:
        if not self.transport.is_closing():
            self.conn.fail(code, reason)
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.transport.close()
