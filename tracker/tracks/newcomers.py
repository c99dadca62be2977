"""Which part of a frame to search for faces that no track is on, given who could get a place."""

from tracker.detection.schedule import Schedule
from tracker.imaging.placement import TakenPlaces
from tracker.tracks import places
from tracker.tracks.association import Observation
from tracker.tracks.observer import Observer
from tracker.tracks.track import Track


def search(
    observer: Observer,
    schedule: Schedule,
    taken: TakenPlaces,
    holders: list[Track],
    seekers: list[Track],
    room: int,
) -> list[Observation]:
    """`holders` have their faces on this frame, and `seekers` do not. `room` places are free."""
    frame, moment, _ = observer.step
    missing = [track for track in seekers if track.id]
    if room > 0:
        is_urgent = schedule.is_cut or any(track.is_reported for track in seekers)
        levels = schedule.for_anyone(frame, moment, not holders, is_urgent)
    else:
        levels = schedule.for_faces_from(places.smallest_rival_px(holders, missing), moment)
    if not levels:
        return []
    weak_too = room > 0 and bool(missing)
    seen = observer.on_tiles(levels, taken, max(room, 1) + len(seekers), weak_too)
    sizes = [observation.head.size for observation in seen if observation.is_strong]
    if sizes and 0 < room <= len(sizes):
        # The last place goes to the largest face, which may be in a tile that is not due.
        larger = schedule.for_faces_from(max(sizes), moment, at_once=True)
        seen += observer.on_tiles(larger, taken, most_strong=room)
    if seen:
        schedule.look_again()
    return seen
