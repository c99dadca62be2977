"""A live video as a frame that is never far behind its newest.

Encoded frames wait here. If the tracker has fallen behind, all of them are decoded, since each
builds on the last, and only the final one is tracked. So a slow tracker adds no growing delay.
"""

import threading
from typing import NamedTuple, cast

import av

from service.media.errors import DecodeError
from service.media.pixels import decode_video_frame
from service.media.video import decoder_bytes
from service.metrics import Transport
from service.problems import ProblemError
from service.sessions.budget import BYTES_PER_PIXEL, Claim, Share
from service.sessions.throughput import Throughput
from tracker.imaging.points import Pixels

_RTP_TICKS_PER_MS = 90
_RTP_WRAP = 1 << 32
_MAX_BACKLOG_FRAMES = 60
_MAX_BACKLOG_BYTES = 8_000_000


class DecoderMemoryError(ProblemError):
    """There is no room for the pictures that a stream's decoder would keep."""


class _Encoded(NamedTuple):
    codec: str
    data: bytes
    rtp_timestamp: int


class LiveVideo:
    transport: Transport = "webrtc"

    def __init__(self, max_pixels: int, memory: Share) -> None:
        self.rtp_timestamp = 0
        """Of the frame that was decoded last, as it was sent."""
        self.timestamp_ms: float | None = None
        self.needs_keyframe = False
        """Set when frames were lost here; whoever asks the sender for one clears it."""
        self.throughput = Throughput()
        self._ticks = 0
        self._max_pixels = max_pixels
        self._decoder: av.VideoCodecContext | None = None
        self._claim = Claim(memory)
        self._backlog: list[_Encoded] = []
        self._skipped = 0
        self._lock = threading.Lock()  # the event loop adds while a worker thread takes

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    def add(self, codec: str, data: bytes, rtp_timestamp: int) -> None:
        """If even decoding has fallen too far behind, the whole backlog is thrown away."""
        with self._lock:
            self._backlog.append(_Encoded(codec.lower(), data, rtp_timestamp))
            size_bytes = sum(len(encoded.data) for encoded in self._backlog)
            if len(self._backlog) > _MAX_BACKLOG_FRAMES or size_bytes > _MAX_BACKLOG_BYTES:
                self._skipped += len(self._backlog)
                self._backlog, self.needs_keyframe = [], True

    def take_skipped(self) -> int:
        """How many frames were passed over since the last call."""
        with self._lock:
            skipped, self._skipped = self._skipped, 0
        return skipped

    def inspect(self, max_pixels: int) -> int:
        # A stream tells its size only to the decoder, which is given the limit.
        return self._decoder.width * self._decoder.height * BYTES_PER_PIXEL if self._decoder else 0

    def decode(self, *, colour: bool) -> Pixels:
        with self._lock:
            waiting = len(self._backlog)
            count = 1 if self.throughput.keeps_up_with(waiting, self._backlog_s()) else waiting
            backlog, self._backlog = self._backlog[:count], self._backlog[count:]
            self._skipped += max(0, len(backlog) - 1)
        newest = None
        try:
            for encoded in backlog:
                packet = av.Packet(encoded.data)
                packet.pts = encoded.rtp_timestamp
                decoder = self._decoder_for(encoded.codec)
                for newest in decoder.decode(packet):
                    self._advance_clock(cast(int, newest.pts))
                # Claimed at the first picture, before the rest that it allows have piled up.
                self._claim.resize(decoder_bytes(decoder))
        except ProblemError as problem:
            self.close()
            self.needs_keyframe = True
            raise DecoderMemoryError(problem.status, problem.detail) from None
        except av.FFmpegError:
            newest, self.needs_keyframe = None, True
        if newest is None:
            raise DecodeError(
                f"a video frame is damaged or over the limit of {self._max_pixels:,} pixels; "
                "if this goes on, lower the resolution"
            )
        return decode_video_frame(newest, colour=colour)

    def close(self) -> None:
        """Free the decoder's pictures now: aiortc's objects linger until a garbage collection."""
        with self._lock:
            self._skipped += len(self._backlog)
            self._backlog = []
        self._decoder = None
        self._claim.resize(0)

    def _backlog_s(self) -> float:
        stamps = [encoded.rtp_timestamp for encoded in self._backlog] or [0]
        return (stamps[-1] - stamps[0]) % _RTP_WRAP / _RTP_TICKS_PER_MS / 1000

    def _decoder_for(self, codec: str) -> av.VideoCodecContext:
        if self._decoder is None or self._decoder.name != codec:
            self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
            self._decoder.options = {"max_pixels": str(self._max_pixels)}
            self._decoder.thread_count = 1
        return self._decoder

    def _advance_clock(self, rtp_timestamp: int) -> None:
        if self.timestamp_ms is not None:
            # The shorter way round the 32-bit clock: a wrap goes on, and a step back is small.
            step = rtp_timestamp - self.rtp_timestamp
            self._ticks += (step + _RTP_WRAP // 2) % _RTP_WRAP - _RTP_WRAP // 2
        self.rtp_timestamp = rtp_timestamp
        self.timestamp_ms = self._ticks / _RTP_TICKS_PER_MS
