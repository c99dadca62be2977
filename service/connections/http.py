"""HTTP connections: bounded heads and bodies, and large bodies read straight into place."""

import asyncio
import sys
from collections.abc import Iterable
from typing import cast

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service.connections.paced import TOO_SLOW, PacedConnection
from service.problems import ProblemError

_MAX_HEAD_BYTES = 64_000


class HttpConnection(PacedConnection, HttpToolsProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._max_body_bytes = self._parts.settings.max_body_bytes
        self._head_bytes = self._body_bytes = 0
        self._reading.advance()

    def data_received(self, data: bytes) -> None:
        self._reading.advance(len(data))
        self._head_bytes += len(data)  # until it turns out to hold body, or a request's end
        self._unparsed = data
        super().data_received(data)
        self._unparsed = b""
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

    def read_rest_into(self, rest: memoryview) -> None:
        """Have the socket fill `rest` with all of the body that `receive` has not yet given.

        The next `receive` ends when it is full. The way through the parser copies three more times.
        """
        self.transport.set_protocol(_DirectRead(self, rest))

    def on_direct_read(self, size_bytes: int, *, is_last: bool) -> None:
        self._reading.advance(size_bytes)
        if is_last:
            self.transport.set_protocol(self)
            self.parser = HttpRequestParser(self)  # the old one still waits for the body
            self.on_message_complete()

    def _should_upgrade(self) -> bool:
        return self._get_upgrade() is not None

    def handle_websocket_upgrade(self) -> None:
        """Any other upgrade is declined, by parsing the request again without its offer.

        Java's client offers HTTP/2 with every request, and uvicorn would lose the body.
        """
        if self._get_upgrade() == b"websocket":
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


def _header_lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(b"%s: %s\r\n" % header for header in headers) + b"\r\n"


class _DirectRead(asyncio.BufferedProtocol):
    """Stands in for a connection until `rest` is full."""

    def __init__(self, connection: HttpConnection, rest: memoryview) -> None:
        self._connection = connection
        self._rest = rest

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._rest

    def buffer_updated(self, nbytes: int) -> None:
        self._rest = self._rest[nbytes:]
        self._connection.on_direct_read(nbytes, is_last=not self._rest)

    def pause_writing(self) -> None:
        self._connection.pause_writing()

    def resume_writing(self) -> None:
        self._connection.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connection.connection_lost(exc)
