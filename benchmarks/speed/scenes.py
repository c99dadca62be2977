"""Inputs of every size and crowd, made from one clip of one face."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from benchmarks.load.footage import Image
from tracker import find_faces

_SIZES = {
    "240p": (320, 240),
    "480p": (640, 480),
    "1080p": (1920, 1080),
    "4K": (3840, 2160),
    "12 megapixels": (4000, 3000),
}
# A smaller face is a bystander, for whom a user would not raise `max_faces`.
_COUNTED_FACE_PX = 48
_HEAD_PX, _SHUFFLED_PX = 240, 12
_CLEAR_FRAMES, _COVERED_FRAMES = 4, 12


@dataclass(frozen=True)
class Scene:
    frames: Sequence[Image]
    max_faces: int = 1


def at_size(frames: Sequence[Image], size: str) -> Scene:
    """Scaled until they fill that size, so that a face grows with the frame, and then cut to it."""
    return Scene([_filling(frame, *_SIZES[size]) for frame in frames])


def crowd(frames: Sequence[Image], side: int) -> Scene:
    """A square of `side` by `side` heads, each at another moment of the clip."""
    rows, columns = _around_face(frames[0], margin=0.3)
    heads = [cv2.resize(frame[rows, columns], (_HEAD_PX, _HEAD_PX)) for frame in frames]
    grids = [
        np.vstack([np.hstack(heads[start + row * side :][:side]) for row in range(side)])
        for start in range(len(heads) - side * side)
    ]
    return Scene(cast(list[Image], grids), side * side)


def covered(frames: Sequence[Image]) -> Scene:
    """The face is unreadable on three frames in four."""
    region, period = _around_face(frames[0], -0.1), _CLEAR_FRAMES + _COVERED_FRAMES
    shown = [
        frame if index % period < _CLEAR_FRAMES else _scrambled(frame, region)
        for index, frame in enumerate(frames)
    ]
    return Scene(shown)


def face_counts(frames: Sequence[Image]) -> set[int]:
    """How many faces the clip shows, at a few moments."""
    moments = frames[:: len(frames) // 8 + 1]
    return {len(find_faces(frame, min_face_px=_COUNTED_FACE_PX)) for frame in moments}


def _filling(frame: Image, width: int, height: int) -> Image:
    scale = max(width / frame.shape[1], height / len(frame))
    scaled = cv2.resize(frame, None, None, scale, scale)
    top, left = (len(scaled) - height) // 2, (scaled.shape[1] - width) // 2
    return np.ascontiguousarray(scaled[top : top + height, left : left + width], np.uint8)


def _around_face(frame: Image, margin: float) -> tuple[slice, slice]:
    faces = find_faces(frame, max_faces=1)
    if not faces:
        raise SystemExit("the first frame of the face clip shows no face")
    box = faces[0].box
    reach = box.height * (0.5 + margin)
    y, x = box.y + box.height / 2, box.x + box.width / 2
    rows, columns = (slice(max(0, int(centre - reach)), int(centre + reach)) for centre in (y, x))
    return rows, columns


def _scrambled(frame: Image, region: tuple[slice, slice]) -> Image:
    """The region with its texture kept, but in shuffled tiles that no longer make a face."""
    result = frame.copy()
    rows, columns = (side // _SHUFFLED_PX for side in frame[region].shape[:2])
    area = result[region][: rows * _SHUFFLED_PX, : columns * _SHUFFLED_PX]
    tiles = area.reshape(rows, _SHUFFLED_PX, columns, _SHUFFLED_PX, 3).swapaxes(1, 2)
    shuffled = np.random.default_rng(0).permutation(tiles.reshape(-1, *tiles.shape[2:]))
    area[:] = shuffled.reshape(tiles.shape).swapaxes(1, 2).reshape(area.shape)
    return result
