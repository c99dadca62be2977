"""The search for newcomers in a stream, spread over frames so that none pays for a whole scan."""

from collections.abc import Iterator
from itertools import groupby

from tracker.alignment import Aligner
from tracker.clock import Moment
from tracker.detector.scan import Tile, pyramid
from tracker.placement import Placement
from tracker.points import Pixels
from tracker.search import Sighting, sightings

# Every part of the frame is searched this often.
_ROUND_MS = 450.0


class Lookout:
    """Goes round the tiles of one size of frame. Its first look takes in all of them."""

    def __init__(self, width: int, height: int, min_face_px: int) -> None:
        self._frame_size, self._min_face_px = (width, height), min_face_px
        self._tiles = [tile for level in pyramid(width, height, min_face_px) for tile in level]
        self._whole_cost = sum(tile.cost for tile in self._tiles)
        self._next, self._credit = 0, float(self._whole_cost)

    def look(
        self, aligner: Aligner, frame: Pixels, moment: Moment, known: list[Placement], places: int
    ) -> Iterator[Sighting]:
        """Faces apart from the `known`. There are `places` for new ones."""
        due = self._due(1.0 if moment.is_seek else moment.elapsed_ms / _ROUND_MS)
        by_size = groupby(sorted(due, key=lambda tile: -tile.step), lambda tile: tile.step)
        found = sightings(aligner, frame, [list(tiles) for _, tiles in by_size], known)
        for sighting in (s for s in found if s.fit is not None):
            if places == 1 and len(due) < len(self._tiles):
                # The last place goes to the largest face, which may be in a tile that is not due.
                size = sighting.placement.size
                levels = pyramid(*self._frame_size, max(round(size), 2 * self._min_face_px))
                rivals = sightings(aligner, frame, levels, [*known, sighting.placement])
                yield from (rival for rival in rivals if rival.placement.size > size)
                places = 0
            yield sighting

    def _due(self, share_of_round: float) -> list[Tile]:
        self._credit = min(self._credit + share_of_round * self._whole_cost, self._whole_cost)
        due = []
        while self._credit >= (tile := self._tiles[self._next]).cost:
            self._credit -= tile.cost
            self._next = (self._next + 1) % len(self._tiles)
            due.append(tile)
        return due
