"""Finding faces that no track is on: the detector proposes, and a landmark fit confirms."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tracker.checkpoints import checkpoint
from tracker.detection.detections import Detection, strongest
from tracker.detection.pyramid import Tile
from tracker.imaging.placement import Placement
from tracker.imaging.points import Pixels
from tracker.landmarks.alignment import Aligner, Fit

# Landmarks are first trusted from this confidence.
FOUND_CONFIDENCE = 0.6
_CANDIDATE_LOGIT = -0.5
# The detector's and the first stage's logits, weighed together, must pass this.
_FACE_LOGIT, _FIRST_STAGE_WEIGHT = 1.1, 0.5
# The first stage's logit may rise by this much as its crop settles on the face.
_SETTLING_GAIN = 2.5
# A stream gives every false alarm many tries, so a new track needs more.
_PLAIN_LOGIT = 2.4


class Sighting(NamedTuple):
    detection: Detection
    fit: Fit | None
    """None for a face whose landmarks cannot be trusted."""
    logit: float
    """The log odds that it is a face."""

    @property
    def is_plain(self) -> bool:
        """Whether a track may begin on it."""
        return self.fit is not None and self.logit >= _PLAIN_LOGIT

    @property
    def placement(self) -> Placement:
        return self.detection.placement if self.fit is None else self.fit.placement


def sightings(
    aligner: Aligner, frame: Pixels, levels: Iterable[Sequence[Tile]], known: Iterable[Placement]
) -> Iterator[Sighting]:
    """Faces apart from the `known`, largest first. A level is scanned only once it is needed."""
    taken, waiting = list(known), []
    for tiles in levels:
        for tile in tiles:
            checkpoint()
            waiting += tile.detect(aligner.models.detector, frame, _CANDIDATE_LOGIT)
        # Smaller ones wait, since the next level sees them better and may hold larger faces.
        least_px = tiles[0].smallest_face_px
        ready = [d for d in strongest(waiting) if d.placement.size >= least_px]
        waiting = [d for d in waiting if d.placement.size < least_px]
        yield from _confirmed(aligner, frame, ready, taken)
    yield from _confirmed(aligner, frame, strongest(waiting), taken)


def _confirmed(
    aligner: Aligner, frame: Pixels, detections: list[Detection], taken: list[Placement]
) -> Iterator[Sighting]:
    for detection in sorted(detections, key=lambda d: -d.placement.size):
        checkpoint()
        start = detection.placement
        if any(start.coincides(place) for place in taken):
            continue
        needed = (_FACE_LOGIT - detection.logit) / _FIRST_STAGE_WEIGHT
        fit = aligner.align(frame, start, least_logit=needed - _SETTLING_GAIN)
        if fit is not None and not (
            fit.placement.coincides(start) and fit.placement.size_ratio(start) < 1.8
        ):
            fit = None
        face_logit = -3.0 if fit is None else min(fit.signs.face_logit, 6.0)
        logit = detection.logit + _FIRST_STAGE_WEIGHT * face_logit
        if logit < _FACE_LOGIT:
            continue
        sighting = Sighting(
            detection, fit if fit and fit.confidence >= FOUND_CONFIDENCE else None, logit
        )
        if not any(sighting.placement.coincides(place) for place in taken):
            taken.append(sighting.placement)
            yield sighting
