"""When to search where in a stream. A search is spread over frames, so none pays for all."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import cv2
import numpy as np

from tracker.clock import Moment
from tracker.detection.pyramid import (
    PLAIN_LOGIT,
    QUARTER_TURNS,
    QUICK,
    Levels,
    Tile,
    pyramid,
    turned_levels,
    whole_search,
)
from tracker.imaging.crops import cut
from tracker.imaging.points import Pixels

# Faces from this share of the frame's shorter side are large.
_LARGE_SHARE = 0.11
# How often every tile is searched for large faces and for small ones: the usual way up, and then
# the other three ways.
_LARGE_MS, _SMALL_MS, _TURNED_LARGE_MS, _TURNED_SMALL_MS = 99.0, 430.0, 750.0, 6000.0
# An empty place is not searched again until some spot of it changes by this many grey levels.
_CHANGE_LEVELS = 12
# Thumbnails that differ by this many grey levels on average are of different shots.
_CUT_LEVELS, _THUMBNAIL_PX = 16, 12


class _Sweep:
    """Goes round some tiles at an even pace."""

    def __init__(self, levels: Levels, round_ms: float) -> None:
        self._tiles = [tile for level in levels for tile in level]
        self._whole_cost = sum(tile.cost for tile in self._tiles)
        self._round_ms, self._next, self._credit = round_ms, 0, 0.0

    def due(self, elapsed_ms: float) -> Iterator[Tile]:
        earned = elapsed_ms / self._round_ms * self._whole_cost
        self._credit = min(self._credit + earned, self._whole_cost)
        while self._tiles and self._credit >= (tile := self._tiles[self._next]).cost:
            self._credit -= tile.cost
            self._next = (self._next + 1) % len(self._tiles)
            yield tile


class Schedule:
    """For one size of frame."""

    def __init__(self, width: int, height: int, min_face_px: int) -> None:
        self._frame_size, self._min_face_px = (width, height), min_face_px
        self._large_px = max(_LARGE_SHARE * min(width, height), min_face_px)
        self._sweeps: dict[tuple[float, complex, float], _Sweep] = {}
        self._thumbnail: Pixels | None = None
        block = 2 * math.ceil(max(width, height) / _THUMBNAIL_PX / 2)
        blocks = max(width // block, 1), max(height // block, 1)
        self._thumbnail_grid = block / 4 * (1 + 1j), complex(block), *blocks
        self._is_new = True
        self.is_cut = True
        """Whether this frame may be of another shot than the last."""
        self._up = 1 + 0j
        """The roll of the faces seen last, to the nearest quarter turn."""
        self._empty: dict[Tile, Pixels] = {}
        """While nobody is in view, how each tile looked when it was last searched."""

    def begin(self, frame: Pixels, moment: Moment) -> float:
        """Call it once on every frame. Returns how far it shows the last one's scene, up to 1."""
        before, now = self._thumbnail, cut(frame, *self._thumbnail_grid).pixels
        self._thumbnail, self.is_cut = now, True
        if before is None or moment.is_seek:
            # With nothing to compare, as after a restore, the stream is taken to go on.
            return float(not moment.is_seek)
        change = _difference(now, before)
        self.is_cut = change > 1
        if not self.is_cut:
            return 1.0
        # A camera that swings changes every pixel too, but keeps the histogram.
        tones = _difference(np.sort(now, None), np.sort(before, None))
        return 1 / (1 + (change * tones) ** 2)

    def note_roll(self, axis: complex) -> None:
        """Of the largest face. A tilted head is no reason to think the camera is on its side."""
        if (axis / self._up).real < 0.4 * abs(axis):
            self._up = max(QUARTER_TURNS, key=lambda up: (axis / up).real)

    def for_anyone(self, frame: Pixels, moment: Moment, is_empty: bool, is_urgent: bool) -> Levels:
        """An urgent search finds every large face now."""
        if self._is_new or moment.is_seek or moment.elapsed_ms >= _SMALL_MS:
            self._is_new, self._empty = False, {}
            return whole_search(*self._frame_size, self._min_face_px, self._up)
        due = self._due(self._min_face_px, _SMALL_MS, moment)
        large = self._due(self._large_px, _LARGE_MS, moment, at_once=is_urgent)
        if is_urgent:
            due += large
        elif self._large_px > self._min_face_px:
            due += [tile._replace(least_logit=PLAIN_LOGIT) for tile in large]
        if is_empty or self._up != 1:
            due += self._due(self._large_px, _TURNED_LARGE_MS, moment, turned=True)
            due += self._due(self._min_face_px, _TURNED_SMALL_MS, moment, turned=True)
        if not is_empty or is_urgent:
            self._empty.clear()
        return _by_level([tile for tile in due if not is_empty or self._has_changed(tile, frame)])

    def for_faces_from(self, least_px: float, moment: Moment, at_once: bool = False) -> Levels:
        """When there is no room for a smaller face."""
        self._is_new = False
        if least_px > 2 * max(self._frame_size):
            return []
        # Few sizes are used, so that a round goes on while the faces in view grow and shrink.
        steps = math.floor(2 * math.log2(max(least_px / self._min_face_px, 1)))
        least_px = self._min_face_px * 2 ** (steps / 2)
        return _by_level(self._due(least_px, _SMALL_MS, moment, at_once=at_once))

    def look_again(self) -> None:
        """Something was seen, so no tile may be passed over for being unchanged."""
        self._empty.clear()

    def _due(
        self,
        least_px: float,
        round_ms: float,
        moment: Moment,
        turned: bool = False,
        at_once: bool = False,
    ) -> list[Tile]:
        key = least_px, self._up, round_ms
        if key not in self._sweeps:
            size = (*self._frame_size, least_px)
            levels = turned_levels(*size, self._up) if turned else pyramid(*size, QUICK, self._up)
            self._sweeps[key] = _Sweep(levels, round_ms)
        return list(self._sweeps[key].due(round_ms if at_once else moment.elapsed_ms))

    def _has_changed(self, tile: Tile, frame: Pixels) -> bool:
        thumbnail, before = tile.thumbnail(frame), self._empty.get(tile)
        if before is not None and cv2.norm(thumbnail, before, cv2.NORM_INF) < _CHANGE_LEVELS:
            return False
        self._empty[tile] = thumbnail
        return True


def _difference(first: Pixels, second: Pixels) -> float:
    """1 is the least that a cut makes. OpenCV would hand over the GIL for these few pixels."""
    return int(np.abs(np.subtract(first, second, dtype=int)).sum()) / (_CUT_LEVELS * first.size)


def _by_level(tiles: list[Tile]) -> Sequence[Sequence[Tile]]:
    def level(tile: Tile) -> tuple[bool, float, float, float]:
        return tile.is_unusual, -tile.step, tile.up.real, tile.up.imag

    return [list(same) for _, same in groupby(sorted(dict.fromkeys(tiles), key=level), level)]
