"""Searching a frame at every scale, tile by tile, so that a search can be spread over frames."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tracker.crops import cut
from tracker.detector.detections import Detection, detect
from tracker.network import Network
from tracker.points import Pixels

# Each level of the pyramid answers for faces from this size, in its own pixels, to twice it.
_LEVEL_FACE_PX = 16
_TILE_PX = 200
# Tiles overlap by twice this, so that a face on a seam is whole in one of them.
_MARGIN_PX = 12


class Tile(NamedTuple):
    origin: complex
    step: float
    width: int
    height: int

    @property
    def cost(self) -> int:
        return self.width * self.height

    @property
    def largest_face_px(self) -> float:
        return 2 * _LEVEL_FACE_PX * self.step

    def detect(self, network: Network, frame: Pixels, least_logit: float) -> list[Detection]:
        crop = cut(frame, self.origin, complex(self.step), self.width, self.height)
        return detect(network, crop, least_logit)


@lru_cache(maxsize=32)
def pyramid(width: int, height: int, min_face_px: float) -> tuple[tuple[Tile, ...], ...]:
    """The tiles of each level, from the level of the largest faces down."""
    levels, step = [], min_face_px / _LEVEL_FACE_PX
    while True:
        # A face that fills the frame needs room around it, even if that room is empty.
        is_last = min(width, height) / step < 2.5 * _LEVEL_FACE_PX
        padding = _MARGIN_PX * (min(width, height) / step < 5 * _LEVEL_FACE_PX)
        tiles = [
            Tile(step * complex(left + 0.5, top + 0.5) - (0.5 + 0.5j), step, columns, rows)
            for top, rows in _spans(height / step, padding)
            for left, columns in _spans(width / step, padding)
        ]
        levels.append(tuple(tiles))
        if is_last:
            return tuple(reversed(levels))
        step *= 2


def _spans(length: float, padding: int) -> Iterator[tuple[int, int]]:
    count = math.ceil(length / _TILE_PX)
    for index in range(count):
        start = round(index * length / count) - (_MARGIN_PX if index else padding)
        end = round((index + 1) * length / count) + (_MARGIN_PX if index + 1 < count else padding)
        yield start, end - start
