"""Inputs of every size and crowd, made from one clip of one face."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from benchmarks.load.footage import Image
from tracker import find_faces

SIZES = {
    "240p": (320, 240),
    "480p": (640, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4K": (3840, 2160),
}
_MAX_SCENE_BYTES = 300_000_000
_HEAD_PX, _SHUFFLED_PX = 240, 12
_CLEAR_FRAMES, _COVERED_FRAMES = 4, 12


@dataclass(frozen=True)
class Scene:
    name: str
    frames: Sequence[Image]
    max_faces: int = 1


def at_size(frames: Sequence[Image], name: str, size: tuple[int, int] | None = None) -> Scene:
    """Scaled to the height, so the face grows with the frame, and padded or cut to the width."""
    width, height = size or SIZES[name]
    scale = height / frames[0].shape[0]
    placing = np.array([[scale, 0, (width - scale * frames[0].shape[1]) / 2], [0, scale, 0]])
    scaled = [
        cast(
            Image, cv2.warpAffine(frame, placing, (width, height), borderMode=cv2.BORDER_REPLICATE)
        )
        for frame in frames[: _MAX_SCENE_BYTES // (3 * width * height)]
    ]
    return Scene(name, scaled)


def crowd(frames: Sequence[Image], side: int) -> Scene:
    """A square of `side` by `side` heads, each at another moment of the clip."""
    rows, columns = _around_face(frames[0], margin=0.3)
    heads = [cv2.resize(frame[rows, columns], (_HEAD_PX, _HEAD_PX)) for frame in frames]
    grids = [
        np.vstack([np.hstack(heads[start + row * side :][:side]) for row in range(side)])
        for start in range(len(heads) - side * side)
    ]
    return Scene(f"{side * side} faces", cast(list[Image], grids), side * side)


def nobody(frames: Sequence[Image]) -> Scene:
    return Scene("0 faces", [_scrambled(frame, _around_face(frames[0], 0.5)) for frame in frames])


def coasting(frames: Sequence[Image]) -> Scene:
    """The face is unreadable on three frames in four."""
    region, period = _around_face(frames[0], -0.1), _CLEAR_FRAMES + _COVERED_FRAMES
    covered = [
        frame if index % period < _CLEAR_FRAMES else _scrambled(frame, region)
        for index, frame in enumerate(frames)
    ]
    return Scene("coasting", covered)


def most_faces(frames: Sequence[Image]) -> int:
    """The `max_faces` that a user would choose for a clip."""
    counts = [len(find_faces(frame, min_face_px=48)) for frame in frames[:: len(frames) // 8 + 1]]
    return min(16, max(1, *counts))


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
