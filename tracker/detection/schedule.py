"""The search for newcomers in a stream, spread over frames so that none pays for a whole scan."""

from collections.abc import Iterator
from itertools import groupby

import cv2

from tracker.clock import Moment
from tracker.detection.pyramid import QUICK, Tile, pyramid
from tracker.detection.search import Sighting, sightings
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from tracker.landmarks.alignment import Aligner

# Every part of the frame is searched this often.
_ROUND_MS = 430.0
# An empty place is not searched again until some spot of it changes by this many grey levels.
_CHANGE_LEVELS = 12


class Lookout:
    """Goes round the tiles of one size of frame."""

    def __init__(self, width: int, height: int, min_face_px: int) -> None:
        self._frame_size, self._min_face_px = (width, height), min_face_px
        self._tiles = [t for level in pyramid(width, height, min_face_px, QUICK) for t in level]
        self._whole_cost = sum(tile.cost for tile in self._tiles)
        self._next, self._credit, self._has_looked = 0, 0.0, False
        self._empty: dict[Tile, Pixels] = {}
        """While nobody is in view, how each tile looked when it was last searched."""

    def look(
        self, aligner: Aligner, frame: Pixels, moment: Moment, known: list[Placement], places: int
    ) -> Iterator[Sighting]:
        """Faces apart from the `known`. There are `places` for new ones."""
        if moment.is_seek or not self._has_looked:
            self._has_looked, self._empty = True, {}
            yield from sightings(
                aligner, frame, pyramid(*self._frame_size, self._min_face_px), known
            )
            return
        due = self._due(moment.elapsed_ms / _ROUND_MS)
        if known:
            self._empty.clear()
        else:
            due = [tile for tile in due if self._has_changed(tile, frame)]
        due.sort(key=lambda tile: -tile.step)
        levels = [list(tiles) for _, tiles in groupby(due, lambda tile: tile.step)]
        for sighting in sightings(aligner, frame, levels, known):
            self._empty.clear()
            if places == 1 and sighting.is_plain:
                # The last place goes to the largest face, which may be in a tile that is not due.
                size, places = sighting.placement.size, 0
                larger = pyramid(*self._frame_size, max(round(size), 2 * self._min_face_px), QUICK)
                rivals = sightings(aligner, frame, larger, [*known, sighting.placement])
                yield from (rival for rival in rivals if rival.placement.size > size)
            yield sighting

    def _has_changed(self, tile: Tile, frame: Pixels) -> bool:
        glance, before = tile.glance(frame), self._empty.get(tile)
        if before is not None and cv2.norm(glance, before, cv2.NORM_INF) < _CHANGE_LEVELS:
            return False
        self._empty[tile] = glance
        return True

    def _due(self, share_of_round: float) -> list[Tile]:
        self._credit = min(self._credit + share_of_round * self._whole_cost, self._whole_cost)
        due = []
        while self._credit >= (tile := self._tiles[self._next]).cost:
            self._credit -= tile.cost
            self._next = (self._next + 1) % len(self._tiles)
            due.append(tile)
        return due
