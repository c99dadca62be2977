"""Refusing unusable input before any state is touched."""

import math
import sys
from collections.abc import Iterable
from numbers import Real
from typing import cast

import numpy as np

from tracker.errors import FrameError
from tracker.imaging.points import Pixels
from tracker.results import Box

# OpenCV's warps count pixels in 16 bits.
LONGEST_SIDE_PX = 32766
_SMALLEST_BOX_PX, _FARTHEST_PX = 4, 1e6


def checked_frame(frame: object) -> Pixels:
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be a numpy array; got {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise FrameError(f"a frame must have dtype uint8, from 0 to 255; got {frame.dtype}")
    if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (3,)):
        raise FrameError(
            f"a frame must have shape (height, width) or (height, width, 3), in BGR; "
            f"got {frame.shape}"
        )
    if not 0 < min(frame.shape[:2]) <= max(frame.shape[:2]) <= LONGEST_SIDE_PX:
        raise FrameError(
            f"a frame's sides must be 1 to {LONGEST_SIDE_PX} pixels; got {frame.shape}"
        )
    return frame[..., 0] if frame.shape[2:] == (1,) else frame


def checked_timestamp(timestamp_ms: object) -> float:
    is_number = isinstance(timestamp_ms, Real)
    if not (is_number and abs(cast("float", timestamp_ms)) < sys.float_info.max):
        raise FrameError(f"timestamp_ms must be a finite number; got {timestamp_ms!r}")
    return float(cast("float", timestamp_ms))


def checked_box(box: Box | Iterable[float]) -> Box:
    numbers = (box.x, box.y, box.width, box.height) if isinstance(box, Box) else box
    try:
        x, y, width, height = (math.fsum([number]) for number in numbers)
    except (TypeError, ValueError, OverflowError) as error:
        raise FrameError(f"a box must be four numbers: x, y, width, height; got {box!r}") from error
    if not all(abs(number) <= _FARTHEST_PX for number in (x, y, width, height)):
        raise FrameError(f"a box must hold finite pixel coordinates; got {box!r}")
    if min(width, height) < _SMALLEST_BOX_PX:
        raise FrameError(
            f"a box must be at least {_SMALLEST_BOX_PX} pixels wide and high; "
            f"got {width:g} by {height:g}"
        )
    return Box(x, y, width, height)
