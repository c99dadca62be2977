"""Frames to send. It imports nothing of ours, so that a peer's interpreter can use it too."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

type Image = NDArray[np.uint8]

JPEG_QUALITY = 85


def read_clip(path: Path, max_frames: int) -> list[Image]:
    capture = cv2.VideoCapture(str(path))
    frames: list[Image] = []
    while len(frames) < max_frames and (frame := capture.read()[1]) is not None:
        frames.append(cast(Image, frame))
    if not frames:
        raise SystemExit(f"{path} is not a video that OpenCV reads")
    return frames


def as_jpegs(frames: Sequence[Image]) -> list[bytes]:
    quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
    return [cv2.imencode(".jpg", frame, quality)[1].tobytes() for frame in frames]


def to_and_fro(step: int, count: int) -> int:
    """The index of a frame as a clip plays forwards and backwards, with no cut."""
    period = max(1, 2 * count - 2)
    return min(step % period, period - step % period)


def frames_path(session: str, step: int) -> str:
    return f"{session}/frames?timestamp_ms={step * 1000 // 30}"
