"""Where results go: a file of records or standard output, and the overlay video."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from service.cli.track.records import RECORD_FORMATS
from service.cli.track.sources import ImageFrame
from service.media.overlay import OverlayVideo
from service.media.video import VideoFrame
from tracker import Options, Result

# How long a stop waits for a frame that is being written, as when nobody reads the pipe.
_LAST_WRITE_S = 3


class OutputError(Exception):
    """An output that cannot be written. The message names it and the cause."""


class Outputs:
    """One thread writes whole frames, and another may `stop` them at any moment."""

    def __init__(self, records: Path | None, overlay: Path | None, read: Path) -> None:
        _check("--output", records, tuple(RECORD_FORMATS), read)
        _check("--overlay", overlay, (".mp4", ".mov", ".mkv"), read)
        self._records_path, self._overlay_path = records, overlay
        self._records_name = records or "standard output"
        self._overlay: OverlayVideo | None = None
        self._writing = threading.Lock()

    @contextmanager
    def opened(self, options: Options, fps: float) -> Iterator[None]:
        path = self._records_path
        self._format = RECORD_FORMATS[path.suffix.lower() if path else ".jsonl"](options)
        with _named(self._records_name):
            self._records = open(path or sys.stdout.fileno(), "wb", closefd=bool(path))  # noqa: SIM115
        try:
            self._records.write(self._format.header)
            if self._overlay_path:
                with _named(self._overlay_path):
                    self._overlay = OverlayVideo(self._overlay_path, fps)
            yield
        finally:
            with self._writing, _named(self._records_name), self._records:
                self._finish_overlay()

    def write(self, frame: VideoFrame | ImageFrame, result: Result) -> None:
        picture = frame.decode(colour=True) if self._overlay else None
        with self._writing:
            with _named(self._records_name):
                self._records.write(self._format.encode(result))
                self._records.flush()  # The reader of a camera's results wants each one now.
            if self._overlay and picture is not None:
                with _named(self._overlay_path):
                    self._overlay.add(picture, result)

    def stop(self) -> None:
        """Leave the outputs complete as far as they go. Nothing can be written afterwards."""
        self._writing.acquire(timeout=_LAST_WRITE_S)
        self._finish_overlay()

    def _finish_overlay(self) -> None:
        overlay, self._overlay = self._overlay, None
        if overlay:
            with _named(self._overlay_path):
                overlay.close()


@contextmanager
def _named(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, av.FFmpegError) as error:
        raise OutputError(f"{name} cannot be written ({error.strerror})") from error


def _check(flag: str, path: Path | None, suffixes: tuple[str, ...], read: Path) -> None:
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{flag} must end in {' or '.join(suffixes)}; got {path}")
    if not path.parent.is_dir():
        raise OutputError(f"{flag}: the folder {path.parent} does not exist; create it first")
    if path.exists() and read.exists() and path.samefile(read):
        raise OutputError(f"{flag} would overwrite the input, {path}; choose another name")
