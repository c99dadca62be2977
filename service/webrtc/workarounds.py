"""Everything that reaches inside aiortc and aioice, for what they have no setting for."""

import asyncio
import errno
import queue
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, cast

from aiortc import RTCRtpReceiver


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
    ice.get_component_candidates = lambda component, **_: gather(component, addresses)


def divert_encoded_frames(
    receiver: RTCRtpReceiver, on_frame: Callable[[str, bytes, int], None]
) -> None:
    """Call `on_frame` with the codec, data and RTP timestamp of each complete frame.

    aiortc would decode them itself, at any size and between two queues with no bound.
    """

    class Diversion(queue.Queue[None]):
        def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
            if item is None:  # the signal that ends aiortc's idle decoder thread
                super().put(None)
            else:
                codec, frame = item
                on_frame(codec.name, frame.data, frame.timestamp)

    class RawTimestamps:
        def map(self, timestamp: int) -> int:
            return timestamp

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
