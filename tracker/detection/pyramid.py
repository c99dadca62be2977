"""Searching a frame at every scale, tile by tile, so that a search can be spread over frames."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tracker.detection.detections import Detection, detect
from tracker.imaging.crops import cut
from tracker.imaging.network import Network
from tracker.imaging.points import Pixels

_TILE_PX = 180
# Tiles overlap by twice this, so that a face on a seam is whole in one of them.
_MARGIN_PX = 12
# A face that fills the frame needs room around it, even if that room is empty.
_PADDED_UNDER_PX = 80
_GLANCE = 6


class Spacing(NamedTuple):
    """Each level answers for faces from `face_px`, in its own pixels, to `ratio` times that."""

    face_px: int
    ratio: int


# The network knows faces of 13 to 56 px. A picture seen only once shows most to two levels.
THOROUGH, QUICK = Spacing(16, 2), Spacing(14, 3)


class Tile(NamedTuple):
    origin: complex
    step: float
    width: int
    height: int
    smallest_face_px: float

    @property
    def cost(self) -> int:
        return self.width * self.height

    def detect(self, network: Network, frame: Pixels, least_logit: float) -> list[Detection]:
        crop = cut(frame, self.origin, complex(self.step), self.width, self.height)
        return detect(network, crop, least_logit)

    def glance(self, frame: Pixels) -> Pixels:
        """A picture of the tile so coarse that the smallest face covers a few of its pixels."""
        step, origin = (
            complex(_GLANCE * self.step),
            self.origin + _GLANCE * self.step * (0.5 + 0.5j),
        )
        return cut(
            frame, origin, step, self.width // _GLANCE + 1, self.height // _GLANCE + 1
        ).pixels


@lru_cache(maxsize=32)
def pyramid(
    width: int, height: int, min_face_px: float, spacing: Spacing = THOROUGH
) -> tuple[tuple[Tile, ...], ...]:
    """The tiles of each level, from the level of the largest faces down."""
    levels, step = [], min_face_px / spacing.face_px
    while True:
        is_last = min(width, height) / step < (spacing.ratio + 0.5) * spacing.face_px
        padding = _MARGIN_PX * (min(width, height) / step < _PADDED_UNDER_PX)
        tiles = [
            Tile(
                step * complex(left + 0.5, top + 0.5) - (0.5 + 0.5j),
                step,
                columns,
                rows,
                step * spacing.face_px,
            )
            for top, rows in _spans(height / step, padding)
            for left, columns in _spans(width / step, padding)
        ]
        levels.append(tuple(tiles))
        if is_last:
            return tuple(reversed(levels))
        step *= spacing.ratio


def _spans(length: float, padding: int) -> Iterator[tuple[int, int]]:
    count = math.ceil(length / _TILE_PX)
    for index in range(count):
        start = round(index * length / count) - (_MARGIN_PX if index else padding)
        end = round((index + 1) * length / count) + (_MARGIN_PX if index + 1 < count else padding)
        yield start, end - start
