"""Searching a frame at every scale, tile by tile, so that a search can be spread over frames."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker.detection.detections import Detection, detect
from tracker.imaging.crops import Crop, cut
from tracker.imaging.network import Network
from tracker.imaging.points import Pixels

# Tiles overlap by twice this, so that a face on a seam is whole in one of them.
_MARGIN_PX = 12
# A face that fills the frame needs room around it, even if that room is empty.
_PADDED_UNDER_PX = 80
_THUMBNAIL_STEP = 6
# A single picture is searched the other three ways up from this share of its shorter side.
_TURNED_SHARE = 1 / 7
# Every detection costs a look by the first stage. Where faces are rare, or will soon be searched
# for again, only the plainer ones are worth it.
_WEAK_LOGIT, PLAIN_LOGIT = -1.0, 0.0
QUARTER_TURNS = (1 + 0j, 1j, -1 + 0j, -1j)


class Spacing(NamedTuple):
    """Each level answers for faces from `face_px`, in its own pixels, to `ratio` times that."""

    face_px: int
    ratio: float
    tile_px: int
    """Larger tiles overlap less, and smaller ones spread better over frames."""


# The network knows faces of 13 to 56 px. A picture seen only once keeps them from those limits.
THOROUGH, QUICK = Spacing(15, 2.5, 400), Spacing(14, 3, 180)


class Tile(NamedTuple):
    origin: complex
    step: float
    width: int
    height: int
    smallest_face_px: float
    up: complex = 1 + 0j
    """The roll of the faces that it finds: a whole number of quarter turns."""
    is_unusual: bool = False
    """Whether faces are seldom that way up."""
    least_logit: float = _WEAK_LOGIT
    """Weaker detections are passed over."""

    @property
    def cost(self) -> int:
        return self.width * self.height

    def detect(self, network: Network, frame: Pixels) -> list[Detection]:
        crop = cut(frame, self.origin, complex(self.step), self.width, self.height)
        if turns := QUARTER_TURNS.index(self.up):
            corner = complex((self.width - 1) * (turns < 3), (self.height - 1) * (turns > 1))
            turned = np.ascontiguousarray(np.rot90(crop.pixels, turns))
            crop = Crop(turned, crop.to_frame(corner), crop.step * self.up)
        return detect(network, crop, self.least_logit)

    def thumbnail(self, frame: Pixels) -> Pixels:
        """A picture of the tile so coarse that the smallest face covers a few of its pixels."""
        block = 2 * math.ceil(_THUMBNAIL_STEP * self.step / 2)
        columns, rows = (math.ceil(self.step * side / block) for side in (self.width, self.height))
        return cut(frame, self.origin, complex(block), columns, rows).pixels


type Levels = Sequence[Sequence[Tile]]


@lru_cache(maxsize=32)
def whole_search(width: int, height: int, min_face_px: float, up: complex = 1 + 0j) -> Levels:
    """For a picture that is seen only once. Larger faces come first, whichever way up."""
    turned = turned_levels(width, height, max(_TURNED_SHARE * min(width, height), min_face_px), up)
    return (*turned, *pyramid(width, height, min_face_px, THOROUGH, up))


def turned_levels(width: int, height: int, min_face_px: float, up: complex) -> Levels:
    """For faces that are any way up but `up`."""
    return tuple(
        tuple(tile._replace(up=other, is_unusual=True, least_logit=PLAIN_LOGIT) for tile in level)
        for level in pyramid(width, height, min_face_px, QUICK)
        for other in QUARTER_TURNS
        if other != up
    )


@lru_cache(maxsize=32)
def pyramid(
    width: int, height: int, min_face_px: float, spacing: Spacing = THOROUGH, up: complex = 1 + 0j
) -> Levels:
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
                up,
            )
            for top, rows in _spans(height / step, spacing.tile_px, padding)
            for left, columns in _spans(width / step, spacing.tile_px, padding)
        ]
        levels.append(tuple(tiles))
        if is_last:
            return tuple(reversed(levels))
        step *= spacing.ratio


def _spans(length: float, tile_px: int, padding: int) -> Iterator[tuple[int, int]]:
    count = math.ceil(length / tile_px)
    for index in range(count):
        start = round(index * length / count) - (_MARGIN_PX if index else padding)
        end = round((index + 1) * length / count) + (_MARGIN_PX if index + 1 < count else padding)
        yield start, end - start
