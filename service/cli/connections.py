"""uvicorn's protocols, extended by the limits that an ASGI application cannot keep.

An application sees nothing of a request before its head is whole, of a WebSocket message before
its end, or of a reader that has stalled.
"""

import asyncio
import sys
from collections.abc import Callable, Iterable
from typing import cast

from fastapi import FastAPI, status
from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn import Config
from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from service.pace import TOO_SLOW, pushed_back
from service.problems import ProblemError
from service.runtime import Runtime
from service.sessions.budget import Claim

_MAX_HEAD_BYTES = 64_000
_MAX_BYTES_AFTER_CLOSE = 1_000_000


class _Deadline:
    def __init__(self, timeout_s: float, on_due: Callable[[], None]) -> None:
        self._timeout_s = timeout_s
        self._on_due: Callable[[], None] | None = on_due
        self._due_at: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    def extend(self, size_bytes: int = 0) -> None:
        loop = asyncio.get_running_loop()
        due_at = pushed_back(self._due_at, size_bytes, loop.time(), self._timeout_s)
        self.clear()
        if self._on_due:
            self._due_at, self._timer = due_at, loop.call_at(due_at, self._on_due)

    def clear(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._due_at = self._timer = None

    def close(self) -> None:
        self.clear()
        self._on_due = None


class _Paced(asyncio.Protocol):
    config: Config
    transport: asyncio.Transport

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._runtime: Runtime = cast(FastAPI, self.config.app).state.runtime
        timeout_s = self._runtime.settings.slow_timeout_s
        self._reading = _Deadline(timeout_s, self._on_slow_sender)
        self._writing = _Deadline(timeout_s, self.transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        self._reading.close()
        self._writing.close()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        self._writing.extend()
        super().pause_writing()

    def resume_writing(self) -> None:
        self._writing.clear()
        super().resume_writing()

    def _on_slow_sender(self) -> None:
        raise NotImplementedError


class HttpConnection(_Paced, HttpToolsProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._head_bytes = self._body_bytes = 0
        self._reading.extend()

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)  # until it turns out to hold body, or a request's end
        self._unparsed = data
        super().data_received(data)
        self._unparsed = b""
        if self._head_bytes > _MAX_HEAD_BYTES:
            detail = f"the headers are over {_MAX_HEAD_BYTES:,} bytes; send the image as the body"
            self._refuse(ProblemError(431, detail))
        elif self.cycle and not self.cycle.response_complete:
            self._reading.clear()  # the application times the body
        else:
            self._reading.extend(len(data))

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._head_bytes = 0
        self._body_bytes += len(body)
        # The rest of a refused body is read and thrown away, so that its sender gets as far as
        # reading the refusal, and can use the connection again. But not without end.
        is_too_large = self._body_bytes > 2 * self._runtime.settings.max_body_bytes
        if is_too_large and self.cycle.response_complete:
            self.transport.close()

    def on_message_complete(self) -> None:
        self._head_bytes = self._body_bytes = 0
        super().on_message_complete()

    def _should_upgrade(self) -> bool:
        return self._get_upgrade() is not None

    def handle_websocket_upgrade(self) -> None:
        """Any other upgrade is declined, by parsing the request again without its offer.

        Java's client offers HTTP/2 with every request, and uvicorn would lose the body.
        """
        if self._get_upgrade() == b"websocket":
            self._reading.close()
            return super().handle_websocket_upgrade()
        head_end = cast(HttpParserUpgrade, sys.exception()).args[0]
        start = b"%s %s HTTP/1.1\r\n" % (self.parser.get_method(), self.url)
        headers = _header_lines(each for each in self.headers if each[0] != b"upgrade")
        self.parser = HttpRequestParser(self)
        return self.data_received(start + headers + self._unparsed[head_end:])

    def send_400_response(self, msg: str) -> None:
        self._refuse(ProblemError(400, "this is not valid HTTP/1.1; check the request's head"))

    def _on_slow_sender(self) -> None:
        self._refuse(ProblemError(408, TOO_SLOW))

    def _refuse(self, problem: ProblemError) -> None:
        has_reply = self.cycle and self.cycle.scope is self.scope and self.cycle.response_started
        # A connection that never spoke, such as a browser's spare one, is closed in silence.
        if self.scope and not has_reply and not self.transport.is_closing():
            response = problem.response({"Connection": "close"})
            head = STATUS_LINE[problem.status] + _header_lines(response.raw_headers)
            self.transport.write(head + response.body)
        self.transport.close()


class WebSocketConnection(_Paced, WebSocketsSansIOProtocol):
    """Its unfinished and unread messages count against memory."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unread = Claim(self._runtime.workers.buffers)

    def data_received(self, data: bytes) -> None:
        if not self._unread.size_bytes and hasattr(self, "scope"):
            self._unread = Claim(self.scope["state"].get("buffers", self._runtime.workers.buffers))
        try:
            self._unread.grow(len(data))
        except ProblemError as problem:
            return self._fail(status.WS_1013_TRY_AGAIN_LATER, problem.detail)
        if self.close_sent and self._unread.size_bytes > _MAX_BYTES_AFTER_CLOSE:
            return self.transport.close()
        super().data_received(data)
        if self.read_paused:  # a whole message waits for us
            return self._reading.clear()
        if self.frames or self.conn.reader.buffer:
            return self._reading.extend(len(data))
        return self._hand_over()  # only pings came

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
        self._unread.resize(0)
        self._reading.clear()

    def _on_slow_sender(self) -> None:
        self._fail(status.WS_1008_POLICY_VIOLATION, TOO_SLOW)

    def _fail(self, code: int, reason: str) -> None:
        if not self.transport.is_closing():
            self.conn.fail(code, reason)
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.transport.close()


def _header_lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(b"%s: %s\r\n" % header for header in headers) + b"\r\n"
