"""Frames from disk: a video, an image, or a folder of images."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from natsort import natsorted

from service.media.errors import DecodeError
from service.media.images import decode_image, inspect_image
from service.media.pixels import decode_video_frame
from tracker.imaging.points import Pixels

# The last line's formats cannot be read. They are listed so that they are refused, not passed over.
_IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"),
    *(".heic", ".heif", ".avif", ".jxl", ".jp2"),
}
_MAX_IMAGE_PIXELS = 128_000_000


class FileError(Exception):
    """A file that cannot be read or written. The message names it, the cause and the mend."""


@dataclass(frozen=True, slots=True)
class Frame:
    timestamp_ms: float | None
    decode: Callable[[bool], Pixels]
    """Given whether colour is wanted, returns the upright picture."""


@dataclass(frozen=True, slots=True)
class Source:
    frames: Iterator[Frame]
    count: int | None
    fps: float | None


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    if not path.exists():
        raise FileError(f"{path} does not exist; give a video file, an image or a folder of images")
    if path.is_dir() or path.suffix.lower() in _IMAGE_SUFFIXES:
        images = _images_in(path) if path.is_dir() else [path]
        yield Source((Frame(None, partial(_read_image, x)) for x in images), len(images), None)
        return
    with _open_video(path) as container:
        stream = container.streams.video[0]
        stream.cctx.thread_type = "AUTO"
        fps = float(stream.average_rate) if stream.average_rate else None
        yield Source(_video_frames(container, path), stream.frames or None, fps)


def _images_in(folder: Path) -> list[Path]:
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    if not images:
        raise FileError(
            f"{folder} holds no images; give the folder that the frames are directly in"
        )
    return natsorted(images, key=lambda path: (path.stem.casefold(), path.name))


def _read_image(path: Path, colour: bool) -> Pixels:
    data = path.read_bytes()
    try:
        return decode_image(data, inspect_image(data, _MAX_IMAGE_PIXELS), colour=colour)
    except DecodeError as error:
        raise FileError(f"{path}: {error}") from error


def _open_video(path: Path) -> InputContainer:
    try:
        # Absolute, or FFmpeg would take the start of "10:30.mp4" for a protocol.
        container = av.open(str(path.absolute()))
    except av.FFmpegError as error:
        raise FileError(
            f"{path} cannot be read as a video ({error.strerror}); "
            "check that it is one, and that it was copied or recorded to its end"
        ) from error
    # FFmpeg offers to play text files, as a terminal would show them.
    if not container.streams.video or container.format.name == "tty":
        container.close()
        raise FileError(f"{path} holds no video; give a video file, an image or a folder of images")
    return container


def _video_frames(container: InputContainer, path: Path) -> Iterator[Frame]:
    """Every frame that can be decoded, timed from the first. Damage is raised at the end."""
    stream = container.streams.video[0]
    count, damaged, first_s, reached_s = 0, False, None, 0.0
    try:
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                reached_s = max(reached_s, float(end))
            if packet.stream is not stream:
                continue
            damaged |= packet.is_corrupt
            try:
                pictures = stream.decode(packet)
            except av.InvalidDataError:
                damaged, pictures = True, []
            for picture in pictures:
                timestamp_ms = None
                if picture.time is not None:
                    first_s = picture.time if first_s is None else first_s
                    timestamp_ms = (picture.time - first_s) * 1000
                count += 1
                yield Frame(timestamp_ms, partial(_read_picture, picture))
    except av.FFmpegError as error:
        raise FileError(
            f"{path} cannot be decoded after {count} frames ({error.strerror}); convert it to H.264"
        ) from error
    # Durations in headers are rough, so only a clear shortfall means that the end is missing.
    promised_s = (container.duration or 0) / av.time_base
    if damaged or not count or 0 < reached_s < 0.9 * promised_s - 1:
        raise FileError(
            f"{path} is truncated or damaged; its {count} readable frames were tracked. "
            "Copy or export it again"
        )


def _read_picture(picture: av.VideoFrame, colour: bool) -> Pixels:
    """Phones store the sensor's picture, with a matrix that says how to turn or mirror it."""
    frame = decode_video_frame(picture, colour=colour)
    display = picture.side_data.get("DISPLAYMATRIX")
    if display is None:
        return frame
    # A stored pixel (x, y) is shown at (a x + c y, b x + d y).
    (a, b), (c, d) = np.frombuffer(cast(bytes, display), np.int32).reshape(3, 3)[:2, :2]
    if abs(b) > abs(a):
        frame, a, d = frame.swapaxes(0, 1), c, b
    return np.ascontiguousarray(frame[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
