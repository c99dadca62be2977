"""A WHIP publisher on loopback. It sends video that was encoded beforehand, and so is cheap."""

import asyncio
import itertools
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, cast

import av
import httpx
from aiortc import (
    MediaStreamTrack,
    RTCBundlePolicy,
    RTCConfiguration,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)

from service.webrtc.workarounds import listen_on
from tracker.imaging.points import Pixels

FPS = 30
_RTP_CLOCK = 90_000
_BITS_PER_S = 1_200_000
_ENCODERS = {
    "VP8": ("libvpx", {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}),
    "H264": ("libx264", {"profile": "baseline", "preset": "veryfast", "tune": "zerolatency"}),
}


@dataclass(frozen=True)
class Clip:
    codec: str
    packets: list[bytes]


def encode(frames: Sequence[Pixels], codec: Literal["VP8", "H264"] = "VP8", **more: str) -> Clip:
    name, options = _ENCODERS[codec]
    encoder = cast(av.VideoCodecContext, av.CodecContext.create(name, "w"))
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.gop_size = "yuv420p", Fraction(1, FPS), 2 * FPS
    encoder.bit_rate, encoder.options = _BITS_PER_S, {**options, **more}
    encoder.thread_count = 1  # libvpx's threads spin, which takes seconds on a busy machine
    packets = []
    for index, frame in enumerate(frames):
        picture = av.VideoFrame.from_ndarray(frame, "bgr24")
        picture.pts = index
        packets += encoder.encode(picture)
    return Clip(codec, [bytes(packet) for packet in packets + encoder.encode(None)])


class _Camera(MediaStreamTrack):
    kind = "video"

    def __init__(self, clip: Clip) -> None:
        super().__init__()
        self.sent_at: list[float] = []
        self._packets = itertools.cycle(clip.packets)

    async def recv(self) -> Any:
        index = len(self.sent_at)
        if index:
            await asyncio.sleep(self.sent_at[0] + index / FPS - time.monotonic())
        packet = av.Packet(next(self._packets))
        packet.pts, packet.time_base = index * _RTP_CLOCK // FPS, Fraction(1, _RTP_CLOCK)
        self.sent_at.append(time.monotonic())
        return packet


class Publisher:
    """Sends its clip in a loop, and keeps what comes back on the data channel."""

    def __init__(self, clip: Clip) -> None:
        self.messages: list[dict[str, Any]] = []
        self.received_at: list[float] = []
        self.camera = _Camera(clip)
        self.connection = RTCPeerConnection(
            RTCConfiguration(iceServers=[], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        )
        transceiver = self.connection.addTransceiver(self.camera, "sendonly")
        codecs = RTCRtpSender.getCapabilities("video").codecs
        transceiver.setCodecPreferences([c for c in codecs if c.name in (clip.codec, "rtx")])
        listen_on(transceiver.receiver, ["127.0.0.1"])
        self.connection.createDataChannel("results").on("message", self._on_message)

    @property
    def delays_ms(self) -> list[float]:
        """From sending each frame to getting its result."""
        return [
            1000 * (at - self.camera.sent_at[round(result["timestamp_ms"] * FPS / 1000)])
            for result, at in zip(self.messages, self.received_at, strict=True)
        ]

    async def offer(self) -> str:
        await self.connection.setLocalDescription()
        return self.connection.localDescription.sdp

    async def send_offer(self, url: str) -> httpx.Response:
        """Offer the video to a session's URL."""
        offer = await self.offer()
        async with httpx.AsyncClient(verify=False, timeout=30) as client:
            self.offered_at = time.monotonic()
            return await client.post(
                f"{url}/webrtc", content=offer, headers={"Content-Type": "application/sdp"}
            )

    async def publish(self, url: str) -> httpx.Response:
        response = await self.send_offer(url)
        if response.is_success:
            answer = RTCSessionDescription(response.text, "answer")
            await self.connection.setRemoteDescription(answer)
        return response

    async def wait_for(self, count: int, timeout_s: float = 20) -> list[dict[str, Any]]:
        async with asyncio.timeout(timeout_s):
            while len(self.messages) < count:
                await asyncio.sleep(0.01)
        return self.messages

    async def __aenter__(self) -> Publisher:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.connection.close()

    def _on_message(self, text: str) -> None:
        self.received_at.append(time.monotonic())
        self.messages.append(json.loads(text))
