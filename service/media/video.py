"""The one reader of video: files, uploads, pipes, URLs and cameras give the same frames."""

import errno
import re
import ssl
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, cast

import av
from av.format import Flags
from av.stream import Disposition

from service.media.display import Display
from service.media.errors import DecodeError, UnsupportedFormatError
from service.media.sizes import check_size
from tracker.checkpoints import checkpoint
from tracker.imaging.points import Pixels

_SILENCE_S = 10
# A song's cover, a chapter's thumbnails and the tiles of a HEIC photo all pass for video streams.
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.dependent

# Up to the last @, since people do not escape their passwords. Some cameras take it as a parameter.
_PASSWORD = re.compile(r"(://[^:/]*):.*(?=@)", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"((?:pass\w*|pwd|key|secret|signature|token)=)[^&]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class VideoFrame:
    """A decoded frame. Making an array of it is left until it is wanted, on any one thread."""

    timestamp_ms: float | None
    """From the first frame. None where the format holds no times, as in bare MJPEG."""
    width: int
    height: int
    _picture: av.VideoFrame
    _display: Display

    def decode(self, *, colour: bool) -> Pixels:
        return self._display.show(self._picture, colour=colour)


class Video:
    """Open it with a `from_` method, iterate over its frames once, and close it.

    Every failure is a `DecodeError` whose message starts with the video's name. `threads` is the
    decoder's: 0 takes every core, and each one past the first delays a live frame by one more.
    """

    @classmethod
    def from_file(cls, path: Path, *, max_pixels: int, threads: int = 1) -> Self:
        return cls(path, str(path), {}, max_pixels, threads)

    @classmethod
    def from_stream(cls, file: IO[bytes], name: str, *, max_pixels: int, threads: int = 1) -> Self:
        """Read an upload or a pipe. A playlist in it can open no file and no address."""
        return cls(file, name, {"protocol_whitelist": "none"}, max_pixels, threads)

    @classmethod
    def from_url(
        cls, url: str, name: str | None = None, *, max_pixels: int, threads: int = 1
    ) -> Self:
        """FFmpeg follows a server's redirects, and for RTSP has no option not to."""
        options = {"tls_verify": "1"}
        # The wheel's FFmpeg looks for the trusted certificates where only Red Hat keeps them.
        if certificates := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = certificates
        if url.startswith(("rtsp://", "rtsps://")):
            options |= {
                "rtsp_transport": "tcp",  # UDP loses packets, and does not cross NAT.
                "allowed_media_types": "video",
                "fpsprobesize": "0",  # Measuring the frame rate would hold back the first frames.
            }
        name = name or without_password(url)
        return cls(url, name, options, max_pixels, threads, timeout_s=_SILENCE_S)

    @classmethod
    def from_camera(cls, number: int, *, max_pixels: int) -> Self:
        """Read a camera that is plugged into this machine."""
        is_mac = sys.platform == "darwin"
        device, driver = (
            (str(number), "avfoundation") if is_mac else (f"/dev/video{number}", "v4l2")
        )
        options = {"framerate": "30"} if is_mac else {}  # Its default, 29.97, suits no camera.
        return cls(device, f"camera {number}", options, max_pixels, 1, container_format=driver)

    def __init__(
        self,
        source: Path | str | IO[bytes],
        name: str,
        options: Mapping[str, str],
        max_pixels: int,
        threads: int,
        *,
        container_format: str | None = None,
        timeout_s: float | None = None,
    ) -> None:
        self.name = name
        self._max_pixels = max_pixels
        try:
            self._container = av.open(
                source,
                "r",
                container_format,
                # Times that FFmpeg would make up for an AVI's B-frames are out of order.
                options={"fflags": "-genpts", "max_pixels": str(max_pixels), **options},
                timeout=timeout_s,
            )
        except av.FFmpegError as error:
            # FFmpeg's error holds the whole URL, and so is not chained.
            raise self._unopened(error) from None
        try:
            self._stream = self._footage()
        except DecodeError:
            self.close()
            raise
        decoder = self._stream.cctx
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        self._display = Display(float(self._stream.sample_aspect_ratio or 1))

        self.count = self._stream.frames or None
        """How many frames the header promises."""
        container = self._container.format
        self._is_timed = not (
            container.flags & Flags.no_timestamps.value or container.name.endswith("_pipe")
        )
        rate = self._stream.average_rate
        self.fps = float(rate) if rate and self._is_timed else None

    def __iter__(self) -> Iterator[VideoFrame]:
        """Every frame that can be decoded. Damage is passed over, and raised at the end."""
        first, due = None, 0
        for picture in self._pictures():
            width, height = self._display.size_of(picture)
            self._check_size(width, height)
            # The frames that a decoder holds back to the end may come without a time.
            ticks = due if picture.best_effort_timestamp is None else picture.best_effort_timestamp
            first, due = ticks if first is None else first, ticks + picture.duration
            timestamp_ms = float((ticks - first) * 1000 * self._stream.time_base)
            yield VideoFrame(
                timestamp_ms if self._is_timed else None, width, height, picture, self._display
            )

    def memory_bytes(self, held_frames: int) -> int:
        """What decoding takes, once a frame has come, while the caller holds so many."""
        return decoder_bytes(self._stream.cctx, held_frames)

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _footage(self) -> av.VideoStream:
        streams = [x for x in self._container.streams.video if not x.disposition & _NOT_FOOTAGE]
        # FFmpeg offers to play text files, as a terminal would show them.
        if not streams or self._container.format.name == "tty":
            has = ", only sound" if self._container.streams.audio else ""
            raise UnsupportedFormatError(f"{self.name} holds no video{has}; give a video")
        # An animated AVIF starts with a still, for viewers that cannot play it.
        stream = min(streams, key=lambda each: each.frames == 1)
        if cast(object, stream.cctx) is None:
            raise UnsupportedFormatError(
                f"{self.name} is in a video codec that is not known; convert it to H.264"
            )
        if stream.cctx.width:
            self._check_size(stream.cctx.width, stream.cctx.height)
        return stream

    def _pictures(self) -> Iterator[av.VideoFrame]:
        count, is_damaged, reached_s = 0, False, 0.0
        try:
            for packet in self._container.demux():
                checkpoint()  # a damaged file may go a long way without a frame
                ticks = packet.dts if packet.pts is None else packet.pts
                if ticks is not None and packet.time_base:
                    end = (ticks + (packet.duration or 0)) * packet.time_base
                    reached_s = max(reached_s, float(end))
                if packet.stream is not self._stream:
                    continue
                is_damaged |= packet.is_corrupt
                try:
                    pictures = self._stream.decode(packet)
                except av.InvalidDataError:
                    is_damaged, pictures = True, []
                count += len(pictures)
                yield from pictures
        except av.FFmpegError as error:
            if not count and not self._container.size and "mp4" in self._container.format.name:
                raise DecodeError(
                    f"{self.name} is an MP4 with its index at the end, which cannot be streamed; "
                    "save it as a file, and give its name"
                ) from None
            raise DecodeError(
                f"{self.name} cannot be read beyond {count} frames ({_cause(error)})"
            ) from None
        # Durations in headers are rough, so only a clear shortfall means that the end is missing.
        promised_s = (self._container.duration or 0) / av.time_base
        if is_damaged or not count or 0 < reached_s < 0.9 * promised_s - 1:
            raise DecodeError(
                f"{self.name} is truncated or damaged, and only {count} frames could be read; "
                "copy or export it again"
            )

    def _check_size(self, width: int, height: int) -> None:
        check_size(self.name, width, height, self._max_pixels)

    def _unopened(self, error: av.FFmpegError) -> DecodeError:
        if isinstance(error, av.InvalidDataError | av.EOFError):
            return DecodeError(
                f"{self.name} cannot be read as a video; "
                "check that it is one, and that it was copied or recorded to its end"
            )
        if error.errno == errno.EIO and re.match(r"\w+s://", self.name):
            return DecodeError(
                f"{self.name} failed the TLS handshake; "
                "if it has a certificate of its own, name that file in SSL_CERT_FILE"
            )
        return DecodeError(f"{self.name} cannot be opened ({_cause(error)})")


def decoder_bytes(decoder: av.VideoCodecContext, held_frames: int = 0) -> int:
    """The pictures that later ones refer to or overtake, a few in use, and their motion vectors."""
    # Only H.264's decoder says how many it refers to. Newer codecs may keep this many.
    references = {"hevc": 16, "vp9": 8, "libdav1d": 8}.get(decoder.name, decoder.refs)
    pictures = references + decoder.reorder_depth + held_frames + 4
    bits = decoder.format.padded_bits_per_pixel if decoder.format else 0
    return pictures * decoder.width * decoder.height * (bits + 5) // 8


def without_password(url: str) -> str:
    """The URL as it may be shown."""
    return _SECRET_PARAMETER.sub(r"\1***", _PASSWORD.sub(r"\1", url))


def _cause(error: av.FFmpegError) -> str:
    is_timeout = isinstance(error, av.ExitError)
    return f"it was silent for {_SILENCE_S} s" if is_timeout else str(error.strerror)
