"""What the command's INPUT names: a video of any origin, an image, or a folder of images."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from natsort import natsorted

from service.media.errors import DecodeError
from service.media.images import decode_image, inspect_image, is_animation
from service.media.video import Video, VideoFrame
from tracker.imaging.points import Pixels

# The last line's formats cannot be read. They are listed so that they are refused, not passed over.
_IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"),
    *(".gif", ".heic", ".heif", ".hif", ".avif"),
    *(".jxl", ".jp2"),
}
_MAX_PIXELS = 128_000_000
_EVERY_CORE = 0


class ImageFrame:
    timestamp_ms: ClassVar[None] = None

    def __init__(self, path: Path) -> None:
        self._path, self._data = path, path.read_bytes()
        with self._named():
            self._header = inspect_image(self._data, _MAX_PIXELS)

    def is_animation(self) -> bool:
        with self._named():
            return is_animation(self._data, self._header)

    def decode(self, *, colour: bool) -> Pixels:
        with self._named():
            return decode_image(self._data, self._header, colour=colour)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except DecodeError as error:
            raise DecodeError(f"{self._path}: {error}") from error


@dataclass(frozen=True, slots=True)
class Source:
    frames: Iterable[VideoFrame | ImageFrame]
    count: int | None
    fps: float | None = None


@contextmanager
def open_source(name: str) -> Iterator[Source]:
    path = Path(name)
    if name != "-" and path.is_dir():
        images = _images_in(path)
        yield Source(map(ImageFrame, images), len(images))
    elif _is_image(path) and path.is_file() and not (image := ImageFrame(path)).is_animation():
        yield Source([image], 1)
    else:
        with _open_video(name) as video:
            yield Source(video, video.count, video.fps)


def _open_video(name: str) -> Video:
    path = Path(name)
    if name == "-":
        if sys.stdin.isatty():
            raise DecodeError("standard input is a terminal; pipe a video into it")
        # Unbuffered, or a live frame would wait for the bytes of the next ones.
        pipe = open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
        return Video.from_stream(pipe, "standard input", max_pixels=_MAX_PIXELS)
    if re.match(r"\w+://", name):
        return Video.from_url(name, max_pixels=_MAX_PIXELS)
    if name.isdecimal() and not path.exists():
        return Video.from_camera(int(name), max_pixels=_MAX_PIXELS)
    if device := re.fullmatch(r"/dev/video(\d+)", str(path.resolve())):
        return Video.from_camera(int(device[1]), max_pixels=_MAX_PIXELS)
    if not path.exists():
        raise DecodeError(
            f"{path} does not exist; give a video, an image, a folder of images, a URL, "
            "a camera's number, or - for standard input"
        )
    return Video.from_file(path, max_pixels=_MAX_PIXELS, threads=_EVERY_CORE)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in _IMAGE_SUFFIXES


def _images_in(folder: Path) -> list[Path]:
    images = [x for x in folder.iterdir() if _is_image(x) and not x.name.startswith(".")]
    if not images:
        raise DecodeError(
            f"{folder} holds no images; give the folder that the frames are directly in"
        )
    return natsorted(images, key=lambda path: (path.stem.casefold(), path.name))
