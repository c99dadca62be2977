"""WebSocket connections, whose unfinished and unread messages count against memory."""

import asyncio

from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from service.budget import Claim, Share
from service.connections.paced import TOO_SLOW, PacedConnection
from service.problems import ProblemError

TRY_AGAIN_LATER = 1013
_POLICY_VIOLATION = 1008
_MAX_BYTES_AFTER_CLOSE = 1_000_000


class WebSocketConnection(PacedConnection, WebSocketsSansIOProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unread = Claim(self._parts.workers.buffers)

    def charge_to(self, share: Share) -> None:
        """Count what arrives from now on against one session's share."""
        self._unread.release()
        self._unread = Claim(share)

    def data_received(self, data: bytes) -> None:
        self._reading.advance(len(data))
        try:
            self._unread.grow(len(data))
        except ProblemError as problem:
            return self._fail(TRY_AGAIN_LATER, problem.detail)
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
            self._fail(_POLICY_VIOLATION, TOO_SLOW)

    def _fail(self, code: int, reason: str) -> None:
        if not self.transport.is_closing():
            self.conn.fail(code, reason)
            self.transport.write(b"".join(self.conn.data_to_send()))
            self.transport.close()
