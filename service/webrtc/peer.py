"""One publisher's connection, from its offer until everything it held is free again."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress

from aiortc import (
    RTCConfiguration,
    RTCDataChannel,
    RTCIceServer,
    RTCPeerConnection,
    RTCSessionDescription,
)
from aiortc.rtcsctptransport import REMOTE_DEFAULT_MAX_MESSAGE_SIZE
from aiortc.rtp import RtpPacket
from aiortc.sdp import SessionDescription

from service.problems import ProblemError, abandoned
from service.sessions.session import Session
from service.settings import Settings
from service.webrtc import workarounds
from service.webrtc.descriptions import finished_answer, unreadable_offer
from service.webrtc.losses import Losses
from service.webrtc.messages import result_messages
from service.webrtc.video import DecoderMemoryError, LiveVideo

logger = logging.getLogger(__name__)

REPLACED = "another publisher has taken over this session; give each camera its own session"

_MAX_UNSENT_BYTES = 64_000  # of results; past it, a slow reader misses some
_LULL_S, _MAX_LULLS = 0.05, 10


class Peer:
    def __init__(self, session: Session, settings: Settings) -> None:
        self.id = secrets.token_hex(8)
        self._session = session
        self._settings = settings
        # Without a list of its own, even an empty one, aiortc calls a public STUN server.
        servers = [
            RTCIceServer(url, settings.turn_username, settings.turn_password)
            for url in settings.ice_servers
        ]
        self._connection = RTCPeerConnection(RTCConfiguration(iceServers=servers))
        self._connection.on("datachannel", self._on_channel)
        self._connection.on("connectionstatechange", self._on_state)
        self._video = LiveVideo(settings.max_video_pixels, session.workers.decoders)
        self._losses = Losses()
        self._heard_at = time.monotonic()
        self._channel: RTCDataChannel | None = None
        self._max_message_bytes = REMOTE_DEFAULT_MAX_MESSAGE_SIZE
        self._has_news = asyncio.Event()
        self._stop_reason: str | None = None
        self._has_warned = False

    async def accept(self, offer: str) -> None:
        """Check that the offer can be served, without opening a socket."""
        connection = self._connection
        try:
            await connection.setRemoteDescription(RTCSessionDescription(offer, "offer"))
            self._answer = await connection.createAnswer()
            SessionDescription.parse(self._answer.sdp)  # it repeats parts of the offer
        except Exception as error:  # aiortc trusts whatever its parser let through
            raise unreadable_offer() from error
        for media in SessionDescription.parse(offer).media:
            if media.sctpCapabilities:
                self._max_message_bytes = media.sctpCapabilities.maxMessageSize
        for transceiver in connection.getTransceivers():
            if transceiver.kind == "audio":
                workarounds.discard_packets(transceiver.receiver)
            elif transceiver.stopped:
                raise ProblemError(
                    422,
                    "the offer has no video codec that is served; offer VP8, or H.264 in the "
                    "baseline profile with packetization-mode=1 (ffmpeg: -profile:v baseline)",
                )
            else:
                self._receiver = transceiver.receiver
        workarounds.repeat_client_hello(self._receiver)
        workarounds.divert_video(self._receiver, self)

    async def answer(self, addresses: Sequence[str]) -> str:
        connection = self._connection
        workarounds.listen_on(self._receiver, addresses)
        try:
            await connection.setLocalDescription(self._answer)
        except Exception as error:
            raise unreadable_offer() from error
        announced = self._settings.announced_address
        return finished_answer(connection.localDescription.sdp, str(announced or ""))

    async def track(self) -> None:
        """Feed the session until the peer is stopped or falls silent."""
        while not self._stop_reason:
            left_s = self._heard_at + self._settings.webrtc_timeout_s - time.monotonic()
            if left_s < 0:
                self.stop("no video came")
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s):
                    await self._has_news.wait()
            self._has_news.clear()
            if self._video.has_backlog and not self._stop_reason:
                await self._track_newest()
        if self._stop_reason == REPLACED:
            self._send(ProblemError(409, REPLACED).report())
            await asyncio.sleep(0)  # aiortc sends in a task of its own
        facts = {"session": self._session.name.id, "cause": self._stop_reason}
        logger.info("WebRTC connection closed", extra=facts)

    async def catch_up(self) -> None:
        """A publisher's goodbye, sent over HTTP, overtakes its last frames."""
        for _ in range(_MAX_LULLS):
            await asyncio.sleep(_LULL_S)
            is_busy = self._video.has_backlog or self._session.lane.waiting
            if not is_busy and time.monotonic() - self._heard_at > _LULL_S:
                return

    def stop(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason
        self._has_news.set()

    def on_packet(self, packet: RtpPacket, *, follows_whole_frames: bool) -> None:
        self._heard_at = time.monotonic()
        if follows_whole_frames:
            self._session.count_dropped(self._losses.take(), "webrtc")
        self._losses.add_packet(
            packet.sequence_number, packet.timestamp if packet.payload else None
        )

    def on_frame(self, codec: str, data: bytes, rtp_timestamp: int) -> None:
        self._losses.received += 1
        self._video.add(codec, data, rtp_timestamp)
        self._make_up_for_losses()
        self._has_news.set()

    async def close(self) -> None:
        await self._connection.close()
        self._video.close()
        self._session.count_dropped(self._losses.take() + self._video.take_skipped(), "webrtc")

    async def _track_newest(self) -> None:
        try:
            with self._video.throughput.timing():
                result = await self._session.take(self._video, self._check_running)
            self._send_result(result)
            if self._video.has_backlog:
                self._has_news.set()
        except DecoderMemoryError as problem:
            self._on_bad_frame(problem)
        except ProblemError as problem:
            # Under overload the frames stay in the backlog, and the next one brings a new try.
            if not (problem.is_overload or self._stop_reason):
                self._on_bad_frame(problem)
        self._make_up_for_losses()

    def _make_up_for_losses(self) -> None:
        self._session.count_dropped(self._video.take_skipped(), "webrtc")
        if self._video.needs_keyframe:
            self._video.needs_keyframe = False
            workarounds.request_keyframe(self._receiver)

    async def _check_running(self) -> None:
        if self._stop_reason:
            raise abandoned()

    def _on_bad_frame(self, problem: ProblemError) -> None:
        self._session.count_refusal(problem, "webrtc")
        self._send(problem.report())
        if not self._has_warned:  # a publisher with no data channel has only the log
            self._has_warned = True
            logger.warning(problem.detail, extra={"session": self._session.name.id})

    def _send_result(self, result: bytes) -> None:
        if not self._ready_channel():
            return
        try:
            self._send(*result_messages(result, self._video.rtp_timestamp, self._max_message_bytes))
        except ProblemError as problem:
            self._send(problem.report())

    def _send(self, *messages: bytes) -> None:
        """All of them or none, since a part of a result is no use."""
        if channel := self._ready_channel():
            with suppress(ValueError):  # the peer's limit is too small even for a problem
                for message in messages:
                    channel.send(message.decode())

    def _ready_channel(self) -> RTCDataChannel | None:
        channel = self._channel
        if channel and channel.readyState == "open" and channel.bufferedAmount < _MAX_UNSENT_BYTES:
            return channel
        return None

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if channel.label == "results":
            self._channel = channel

    def _on_state(self) -> None:
        if self._connection.connectionState in ("closed", "failed"):
            self.stop(f"the connection {self._connection.connectionState}")
