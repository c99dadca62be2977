"""Everything that reaches inside aiortc and aioice, for what they have no setting for."""

import asyncio
import errno
import logging
import queue
import socket
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol, cast

from aiortc import RTCRtpReceiver
from aiortc.jitterbuffer import JitterBuffer, JitterFrame
from aiortc.rtp import RtpPacket
from aiortc.utils import uint16_add

logger = logging.getLogger(__name__)

# A keyframe comes in one burst, and has to fit both. aioice and aiortc allow 256 kB and 512.
_SOCKET_BYTES = 4_000_000
_JITTER_PACKETS = 2048


class VideoSink(Protocol):
    def on_packet(self, packet: RtpPacket, *, follows_whole_frames: bool) -> None: ...

    def on_frame(self, codec: str, data: bytes, rtp_timestamp: int) -> None: ...


def use_udp_ports(ports: range) -> None:
    """Make the running loop take a port from this range wherever any port would do."""
    loop = cast(Any, asyncio.get_running_loop())
    create = loop.create_datagram_endpoint
    rotation = deque(ports)  # a port just freed may still get its last peer's packets

    async def create_in_range(factory: Any, local_addr: Any = None, **more: Any) -> Any:
        if local_addr is None or local_addr[1] != 0:
            return await create(factory, local_addr, **more)
        for port in list(rotation):
            try:
                endpoint = await create(factory, (local_addr[0], port), **more)
            except OSError:
                continue
            rotation.remove(port)
            rotation.append(port)
            return endpoint
        raise OSError(errno.EADDRINUSE, "every port of the range is taken")

    loop.create_datagram_endpoint = create_in_range


def listen_on(receiver: RTCRtpReceiver, addresses: Sequence[str]) -> None:
    """Gather candidates on these addresses, in this order. aioice would leave out loopback."""
    ice = cast(Any, receiver.transport.transport)._connection
    gather = ice.get_component_candidates

    async def gather_here(component: int, **_: object) -> Any:
        candidates = await gather(component, addresses)
        for protocol in ice._protocols:
            if udp := protocol.transport.get_extra_info("socket"):
                _widen(udp)
        return candidates

    ice.get_component_candidates = gather_here


def _widen(udp: socket.socket) -> None:
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BYTES)
    if udp.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) < _SOCKET_BYTES:
        _warn_of_small_buffers()


@cache
def _warn_of_small_buffers() -> None:
    logger.warning("large keyframes will be lost; raise net.core.rmem_max to %d", _SOCKET_BYTES)


def repeat_client_hello(receiver: RTCRtpReceiver) -> None:
    """FFmpeg throws the first DTLS datagram away, and would wait seconds for OpenSSL's repeat."""
    ice = cast(Any, receiver.transport.transport)
    send = ice._send

    async def send_first_twice(datagram: bytes) -> None:
        ice._send = send
        await send(datagram)
        await send(datagram)

    ice._send = send_first_twice


def divert_video(receiver: RTCRtpReceiver, sink: VideoSink) -> None:
    """Show `sink` each packet, and give it each complete frame, still encoded.

    aiortc would decode them itself, at any size and between two queues with no bound.
    """

    class Assembly(JitterBuffer):
        last: RtpPacket | None = None

        def add(
            self, packet: RtpPacket, retransmitted: bool = False
        ) -> tuple[bool, list[JitterFrame]]:
            last, self.last = self.last, packet
            is_empty = last is None or self._origin == uint16_add(last.sequence_number, 1)
            sink.on_packet(packet, follows_whole_frames=is_empty)
            # aiortc walks the whole frame again for each packet, though most complete nothing.
            number, capacity = packet.sequence_number, self.capacity
            if (
                last
                and not packet.marker
                and last.timestamp == packet.timestamp
                and uint16_add(last.sequence_number, 1) == number
                and 0 < uint16_add(number, -cast(int, self._origin)) < capacity
                and self._packets[(number + 1) % capacity] is None
            ):
                self._packets[number % capacity] = packet
                return False, []
            return super().add(packet, retransmitted)

    class Diversion(queue.Queue[None]):
        def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
            if item is None:  # the signal that ends aiortc's idle decoder thread
                super().put(None)
            else:
                codec, frame = item
                sink.on_frame(codec.name, frame.data, frame.timestamp)

    class RawTimestamps:
        def map(self, timestamp: int) -> int:
            return timestamp

    _replace_private(receiver, "jitter_buffer", Assembly(_JITTER_PACKETS, is_video=True))
    _replace_private(receiver, "decoder_queue", Diversion())
    _replace_private(receiver, "timestamp_mapper", RawTimestamps())


def discard_packets(receiver: RTCRtpReceiver) -> None:
    receiver._enabled = False


def request_keyframe(receiver: RTCRtpReceiver) -> None:
    """aiortc then asks the sender for a keyframe, and holds other frames back until it comes."""
    cast(Any, receiver)._RTCRtpReceiver__decoder_error.set()


def _replace_private(receiver: RTCRtpReceiver, name: str, value: object) -> None:
    attribute = f"_RTCRtpReceiver__{name}"
    getattr(receiver, attribute)  # fails loudly if aiortc has changed
    setattr(receiver, attribute, value)
