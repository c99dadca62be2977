"""The tracks of one session, and who gets which face and id."""

from collections.abc import Callable, Iterable
from itertools import combinations

from tracker.clock import Moment
from tracker.detection.search import Sighting
from tracker.imaging.placement import Placement
from tracker.imaging.points import Shape
from tracker.landmarks.alignment import Fit
from tracker.tracks.track import Scene, Status, Track

# A face that has just gone missing keeps its place this long, so that a bystander does not take it.
_RESERVED_MS = 100.0
# For this long its place is searched on every frame; later, only with the rest of the frame.
_WATCHED_MS = 250.0
_MOST_MISSING = 32


class Roster:
    def __init__(self, make_track: Callable[[int, Shape], Track]) -> None:
        self.tracks: list[Track] = []
        self.next_id = 1
        self._make_track = make_track

    def present(self) -> list[Track]:
        return [track for track in self.tracks if track.status is not Status.MISSING]

    def add(self, shape: Shape) -> Track:
        track = self._make_track(self.next_id, shape)
        self.next_id += 1
        self.tracks.append(track)
        return track

    def step(self, scene: Scene, max_faces: int) -> None:
        for track in self.present():
            track.step(scene)
        missing = [t for t in self.tracks if t.status is Status.MISSING]
        for track in missing:
            if (
                0 < scene.moment.now_ms - track.status_ms < _WATCHED_MS
                and len(self.present()) < max_faces
            ):
                track.step(scene)
        for newer, track in enumerate(reversed(missing)):
            if newer >= _MOST_MISSING or track.has_expired(scene.moment):
                self.tracks.remove(track)
        if len(self.tracks) > 1:
            self._separate(scene)

    def is_complete(self, max_faces: int) -> bool:
        """Whether a search could bring nothing."""
        return sum(track.is_sure for track in self.tracks) >= max_faces

    def taken(self) -> list[Placement]:
        return [track.placement for track in self.tracks if track.is_sure]

    def admit(self, scene: Scene, found: Iterable[Sighting], max_faces: int) -> None:
        """Give each face back to the track that lost it, or to a new one while there is room."""
        for sighting in found:
            if sighting.fit is not None:
                self._admit(scene, sighting.fit, sighting.is_plain, max_faces)
            if self.is_complete(max_faces):
                return

    def keep_only(self, count: int, favourite: Track | None = None) -> None:
        """Drop the smallest faces beyond `count`."""
        ranked = sorted(
            self.present(), key=lambda track: (track is not favourite, -track.placement.size)
        )
        for track in ranked[count:]:
            self.tracks.remove(track)

    def _admit(self, scene: Scene, fit: Fit, is_plain: bool, max_faces: int) -> None:
        has_room = len(self.present()) < max_faces
        seekers = [
            t for t in self.tracks if not t.is_sure and (has_room or t.status is not Status.MISSING)
        ]
        claim, claimant = max(
            ((t.claim(scene, fit), t) for t in seekers), key=lambda c: c[0], default=(0, None)
        )
        if claimant is not None and claim > 0:
            claimant.take_up(scene, fit)
        elif is_plain and self._occupied(scene.moment) < max_faces:
            self.add(fit.shape).take_up(scene, fit)

    def _occupied(self, moment: Moment) -> int:
        return sum(
            t.status is not Status.MISSING or moment.now_ms - t.status_ms < _RESERVED_MS
            for t in self.tracks
        )

    def _separate(self, scene: Scene) -> None:
        """Two tracks never stay on one face: the one that it resembles more keeps it."""
        for pair in combinations([track for track in self.tracks if track.is_sure], 2):
            first, second = pair
            if first.is_sure and second.is_sure and first.placement.coincides(second.placement):
                min(reversed(pair), key=lambda track: track.identity.familiarity).yield_face(scene)
