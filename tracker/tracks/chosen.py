"""Following the face in a box that the caller gives."""

from tracker.imaging.placement import Placement, fill_box, head_of
from tracker.landmarks.aam.views import FRONT
from tracker.results import Box
from tracker.tracks.life_cycle import Evidence
from tracker.tracks.track import Step
from tracker.tracks.track_set import TrackSet

# The caller vouches for a face there, so a fit needs only this confidence, within so many sizes.
_CONFIDENCE, _REACH = 0.3, 0.6


def choose(tracks: TrackSet, step: Step, box: Box) -> None:
    mean = tracks.aligner.models.views[FRONT].shape.mean
    shape = fill_box(mean, box.x, box.y, box.width, box.height)
    place = Placement.of_shape(shape)
    fit = tracks.aligner.align(step.frame, place)
    if fit and (fit.confidence < _CONFIDENCE or fit.placement.distance(place) > _REACH):
        fit = None
    shape = fit.shape if fit else shape
    track = next((t for t in tracks.reported() if t.motion.head.coincides(head_of(shape))), None)
    if track is None:
        # A face that was known but had no place must not be known twice.
        tracks.tracks = [t for t in tracks.tracks if t.id or not t.motion.head.coincides(place)]
        track = tracks.add(shape, step.moment.now_ms)
        tracks.name(track)
        if fit is None:
            track.coast(step, head_of(shape))
        track.advance(track.take_up(step, fit) if fit else Evidence.FACE, True, step.moment)
    track.chosen = 1 + max(other.chosen for other in tracks.tracks)
    tracks.keep_only(step.options.max_faces)
