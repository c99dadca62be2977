"""Carrying a box across the frames on which the landmarks cannot be trusted."""

import math

from tracker.clock import Moment
from tracker.imaging.crops import Crop
from tracker.imaging.points import Pixels
from tracker.tracks.compressive.classifier import Evidence
from tracker.tracks.compressive.follower import Follower
from tracker.tracks.course import Course
from tracker.tracks.surroundings import likeness

# CT's score must gain this much for each pixel that it strays from the motion estimate.
_RELUCTANCE = 0.03
# A box whose picture is this unlike the last one has lost what it followed.
_LEAST_LIKENESS = 0.45
# How long a box coasts after that; behind another face; and with no sign of a face at all.
_BROKEN_MS, _BEHIND_MS, _FACELESS_MS = 300.0, 1000.0, 3000.0
# That last is earned, this many times as fast as the face is seen, so a false alarm ends soon.
_EARNED = 3.0
# Another face is taken to be in the way for this long after it was last seen there.
_IN_THE_WAY_MS = 200.0
_PACE_MS = 150.0


class Bridge:
    def __init__(self, centre: complex, now_ms: float) -> None:
        self.follower = Follower()
        self.course = Course(centre, 0j, now_ms)
        self._deadline_ms = now_ms + _FACELESS_MS
        self._blocked_until_ms = self._recognised_ms = now_ms
        self._patience_ms = _BROKEN_MS
        self._last_look: tuple[Pixels, complex] | None = None
        """The last picture in which the head was recognised, and its place there."""

    def face_seen(self, moment: Moment) -> None:
        self._patience_ms = min(self._patience_ms + _EARNED * moment.elapsed_ms, _FACELESS_MS)
        self._deadline_ms = moment.now_ms + self._patience_ms
        self._recognised_ms = moment.now_ms

    def set_course(self, centre: complex, velocity: complex, moment: Moment) -> None:
        """From a frame on which the face is recognised. The bob of a walk is averaged out."""
        rate = 1 - math.exp((self.course.now_ms - moment.now_ms) / _PACE_MS)
        pace = self.course.velocity + rate * (velocity - self.course.velocity)
        self.course = Course(centre, pace, moment.now_ms)

    def face_in_the_way(self, moment: Moment) -> None:
        self._blocked_until_ms = moment.now_ms + _IN_THE_WAY_MS
        self._deadline_ms = min(self._deadline_ms, moment.now_ms + _BEHIND_MS)

    def is_blocked(self, moment: Moment) -> bool:
        return moment.now_ms < self._blocked_until_ms

    def has_evidence(self, moment: Moment) -> bool:
        is_broken = moment.now_ms - self._recognised_ms > _BROKEN_MS
        return moment.now_ms <= self._deadline_ms and not is_broken

    def teach(self, surroundings: Crop, centre: complex, moment: Moment) -> None:
        self.follower.teach(surroundings, centre, moment.now_ms)
        self._last_look = surroundings.pixels, surroundings.from_frame(centre)

    def carry(self, now: Evidence, was: complex, near: complex, moment: Moment) -> complex:
        """Where the head that `was` there on the last frame is now; motion puts it `near`."""
        if self.is_blocked(moment):
            # Every pixel now belongs to the face in front, and following them would follow it.
            self._recognised_ms = moment.now_ms
            is_recent = moment.now_ms - self.course.now_ms < 2 * _BEHIND_MS
            return self.course.reckon(moment.now_ms) if is_recent else was
        if self._last_look is None:
            self.teach(now.crop, near, moment)
        centre, _ = self.follower.follow(now, near, _RELUCTANCE)
        look = now.crop.pixels, now.crop.from_frame(centre)
        if likeness(*self._last_look or look, *look) < _LEAST_LIKENESS:
            return was
        self._last_look, self._recognised_ms = look, moment.now_ms
        return centre

    def learn(self, now: Evidence, centre: complex, moment: Moment) -> None:
        if self._recognised_ms == moment.now_ms:
            self.follower.learn(now, centre)
