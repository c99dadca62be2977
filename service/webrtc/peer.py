"""One publisher's connection, from its offer until everything it held is free again."""

import asyncio
import logging
import secrets
from collections.abc import Sequence

from aiortc import (
    RTCConfiguration,
    RTCDataChannel,
    RTCIceServer,
    RTCPeerConnection,
    RTCSessionDescription,
)
from aiortc.sdp import SessionDescription

from service.problems import ProblemError
from service.sessions.session import Session
from service.settings import MEGA, Settings
from service.webrtc import workarounds
from service.webrtc.descriptions import finished_answer, unreadable_offer
from service.webrtc.video import LiveVideo

logger = logging.getLogger(__name__)

_MAX_UNSENT_BYTES = 64_000  # of results; past it, a slow reader misses some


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
        megapixels = min(settings.max_video_megapixels, settings.max_megapixels)
        self._video = LiveVideo(int(megapixels * MEGA))
        self._channel: RTCDataChannel | None = None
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
        workarounds.divert_encoded_frames(self._receiver, self._on_frame)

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
            try:
                async with asyncio.timeout(self._settings.webrtc_timeout_s):
                    await self._has_news.wait()
            except TimeoutError:
                self.stop("no video came")
            self._has_news.clear()
            if self._video.has_backlog and not self._stop_reason:
                await self._track_newest()
        facts = {"session": self._session.name.id, "cause": self._stop_reason}
        logger.info("WebRTC connection closed", extra=facts)

    def stop(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason
        self._has_news.set()

    async def close(self) -> None:
        await self._connection.close()
        self._video.close()

    async def _track_newest(self) -> None:
        try:
            result = await self._session.take(self._video)
            self._send(b'%s,"rtp_timestamp":%d}' % (result[:-1], self._video.rtp_timestamp))
            if self._video.has_backlog:
                self._has_news.set()
        except ProblemError as problem:
            # Under overload the frames stay in the backlog, and the next one brings a new try.
            if not problem.is_overload:
                self._on_bad_frame(problem)
        if skipped := self._video.take_skipped():
            self._session.count_dropped(skipped, "webrtc")

    def _on_bad_frame(self, problem: ProblemError) -> None:
        self._session.count_refusal(problem, "webrtc")
        self._send(problem.report())
        if not self._has_warned:  # a publisher with no data channel has only the log
            self._has_warned = True
            logger.warning(problem.detail, extra={"session": self._session.name.id})

    def _send(self, message: bytes) -> None:
        channel = self._channel
        if channel and channel.readyState == "open" and channel.bufferedAmount < _MAX_UNSENT_BYTES:
            channel.send(message.decode())

    def _on_frame(self, codec: str, data: bytes, rtp_timestamp: int) -> None:
        self._video.add(codec, data, rtp_timestamp)
        if self._video.needs_keyframe:
            self._video.needs_keyframe = False
            workarounds.request_keyframe(self._receiver)
        self._has_news.set()

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if channel.label == "results":
            self._channel = channel

    def _on_state(self) -> None:
        if self._connection.connectionState in ("closed", "failed"):
            self.stop(f"the connection {self._connection.connectionState}")
