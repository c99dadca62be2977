"""Where a face that is out of sight may be: a window that widens with time and with its pace."""

import math

from tracker.clock import Moment
from tracker.imaging.crops import Crop, cut_around
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from tracker.tracks.course import Course

_PACE_MS = 500.0
# In face sizes: roaming that a track's usual surroundings still cover, and the most allowed for.
_WITHIN_SURROUNDINGS, _FARTHEST_ROAMING = 0.4, 2.0
_WINDOW_FACE_PX = 20


class Whereabouts:
    """Each `box` is where the track now stands, with the size of the face seen from the front."""

    def __init__(self, centre: complex, now_ms: float) -> None:
        self.last_seen = Course(centre, 0j, now_ms)
        self._pace = 0.0
        """The face's usual speed of late, in its own sizes a millisecond."""

    def seen(self, box: Placement, velocity: complex, moment: Moment) -> None:
        self.last_seen = Course(box.centre, velocity, moment.now_ms)
        rate = moment.elapsed_ms / (moment.elapsed_ms + _PACE_MS)
        self._pace += rate * (abs(velocity) / box.size - self._pace)

    def unseen_ms(self, moment: Moment) -> float:
        return moment.now_ms - self.last_seen.now_ms

    def unlikeliness(self, place: Placement, box: Placement, moment: Moment) -> float:
        """Of the face being at `place` and that large, in units of resemblance."""
        unseen_s = self.unseen_ms(moment) / 1000
        likely = box.centre, self.last_seen.centre, self.last_seen.reckon(moment.now_ms)
        distance = min(abs(place.centre - centre) for centre in likely) / box.size
        too_far = max(distance - 0.3 - self._roaming(moment), 0)
        wrong_size = max(abs(math.log(place.size / box.size)) - 0.2, 0)
        return 0.35 * too_far / (1 + 3 * unseen_s) + wrong_size / (1 + unseen_s)

    def wider_window(self, frame: Pixels, box: Placement, moment: Moment) -> Crop | None:
        """None while the face should still be in the box's surroundings."""
        if (roaming := self._roaming(moment)) <= _WITHIN_SURROUNDINGS:
            return None
        middle, side = (box.centre + self.last_seen.centre) / 2, _WINDOW_FACE_PX * (3 + 2 * roaming)
        return cut_around(frame, middle, complex(box.size / _WINDOW_FACE_PX), round(side))

    def _roaming(self, moment: Moment) -> float:
        return min(self._pace * self.unseen_ms(moment), _FARTHEST_ROAMING)
