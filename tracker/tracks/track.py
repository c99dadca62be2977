"""What every method keeps and reports of one face."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from tracker.attributes.reporting import face_box, tracked_face
from tracker.clock import Moment
from tracker.detection.detections import Detection, detect
from tracker.detection.search import FOUND_CONFIDENCE
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement
from tracker.imaging.points import POINT_COUNT, Doubles, Pixels, Shape
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.smoothing import smooth
from tracker.results import Face
from tracker.tracks.identity import STRANGER_RESEMBLANCE, Identity
from tracker.tracks.parts import Parts
from tracker.tracks.surroundings import cut_surroundings
from tracker.tracks.whereabouts import Whereabouts

# How long an id is kept for a face that is neither tracked nor coasting.
MISSING_MS = 2000.0
# A snapshot may be this much older than the frame that follows it.
_RESUMED_AGE_MS = 500.0
_ASSUMED_RESEMBLANCE, _UNCLEAR_RESEMBLANCE = 0.45, 0.05
_RETRY_LOGIT = -1.0
_VELOCITY_MS = 60.0
# Over a longer gap the last velocity says nothing.
_PREDICTABLE_MS = 150.0


class Status(Enum):
    TRACKED = "tracked"
    COASTING = "coasting"
    MISSING = "missing"
    """Not reported, but the face gets its id back if it is found again."""


class Scene(NamedTuple):
    """What a track is given on each frame."""

    frame: Pixels
    moment: Moment
    reads_colour: bool
    smoothing: float
    tracks: Sequence["Track"]


class Track(ABC):
    needs_landmarks = True

    def __init__(
        self, face_id: int, shape: Shape, aligner: Aligner, parts: Parts, now_ms: float
    ) -> None:
        self.id = face_id
        self.status = Status.COASTING
        self.confidence = 0.0
        self.shape = shape
        """The last fit, carried along while the track coasts."""
        self.placement = Placement.of_shape(shape)
        self.velocity = 0j
        """Pixels a millisecond."""
        self.status_ms = now_ms
        """When the status last changed."""
        self.identity = Identity(aligner.models.cascade.centres[-1], self.placement.size)
        self._whereabouts = Whereabouts(self.placement.centre, now_ms)
        self._aligner, self._parts = aligner, parts
        self._shown = shape
        self._visibility: Doubles = np.ones(POINT_COUNT)
        self._surroundings: Crop | None = None

    @property
    def is_sure(self) -> bool:
        """Whether the track is on its face, as far as its method can tell."""
        return self.status is (Status.TRACKED if self.needs_landmarks else Status.COASTING)

    @abstractmethod
    def step(self, scene: Scene) -> None:
        """Follow the face into a new frame."""

    @abstractmethod
    def take_up(self, scene: Scene, fit: Fit) -> None:
        """Begin, or begin again, from a face found on the current frame."""

    def resume(self, scene: Scene, status: Status) -> None:
        """Go on from a shape that another tracker or method left, perhaps some frames ago."""
        self._whereabouts = Whereabouts(
            self.placement.centre, scene.moment.now_ms - _RESUMED_AGE_MS
        )
        fit = self._aligner.align(scene.frame, self.placement)
        if status is Status.MISSING:
            self.enter(status, scene.moment)
        elif fit and fit.confidence >= FOUND_CONFIDENCE:
            self.take_up(scene, fit)
        else:
            self.step(scene)

    def claim(self, scene: Scene, fit: Fit) -> float:
        """Above zero if `fit` is this track's face, and higher the surer that is."""
        resemblance = self.identity.resemblance(fit)
        if math.isnan(resemblance) or not self._parts.same_face_check:
            resemblance = _ASSUMED_RESEMBLANCE
        needed = STRANGER_RESEMBLANCE if fit.is_clear else _UNCLEAR_RESEMBLANCE
        return resemblance - needed - self._unlikeliness(fit.placement, scene.moment)

    def yield_face(self, scene: Scene) -> None:
        """The face just fitted belongs to another track."""
        self.enter(Status.MISSING, scene.moment)

    def rescale(self, scale: float, shift: complex) -> None:
        """The frames have changed size, so that a point `p` is now at `shift + scale * p`."""
        self._place(shift + scale * self.shape)
        self._shown, self.velocity = shift + scale * self._shown, scale * self.velocity
        self._whereabouts.last_seen = self._whereabouts.last_seen.rescaled(scale, shift)
        self.identity.size *= scale
        if self._surroundings is not None:
            pixels, origin, step = self._surroundings
            self._surroundings = Crop(pixels, shift + scale * origin, scale * step)

    def enter(self, status: Status, moment: Moment) -> None:
        if status is not self.status:
            self.status, self.status_ms = status, moment.now_ms

    def has_expired(self, moment: Moment) -> bool:
        return self.status is Status.MISSING and moment.now_ms - self.status_ms > MISSING_MS

    def report(self, width: int, height: int) -> Face:
        if self.status is not Status.TRACKED:
            return Face(self.id, "coasting", self.confidence, face_box(self.shape))
        shape, head = self._shown, self._aligner.models.head
        return tracked_face(self.id, self.confidence, shape, self._visibility, head, width, height)

    def _expected_centre(self, moment: Moment) -> complex:
        if moment.is_seek or moment.elapsed_ms > _PREDICTABLE_MS:
            return self.placement.centre
        return self.placement.centre + self.velocity * moment.elapsed_ms

    def _box(self) -> Placement:
        return Placement(self.placement.centre, complex(self.identity.size))

    def _unlikeliness(self, place: Placement, moment: Moment) -> float:
        return self._whereabouts.unlikeliness(place, self._box(), moment)

    def _look(self, scene: Scene, centre: complex) -> Crop:
        return cut_surroundings(scene.frame, centre, self.identity.size)

    def _others(self, scene: Scene) -> list[Placement]:
        return [track.placement for track in scene.tracks if track is not self and track.is_sure]

    def _nearby(self, scene: Scene, surroundings: Crop) -> list[Detection]:
        """What the detector sees about the track and no other track is on, likeliest first."""
        window = self._whereabouts.wider_window(scene.frame, self._box(), scene.moment)
        found = detect(self._aligner.models.detector, window or surroundings, _RETRY_LOGIT)
        others = self._others(scene)
        free = [d for d in found if not any(d.placement.coincides(other) for other in others)]
        return sorted(free, key=lambda d: self._unlikeliness(d.placement, scene.moment))

    def _place(self, shape: Shape) -> None:
        self.shape, self.placement = shape, Placement.of_shape(shape)

    def _move(self, shape: Shape, moment: Moment) -> None:
        last = self.placement.centre
        self._place(shape)
        rate = moment.elapsed_ms / (moment.elapsed_ms + _VELOCITY_MS)
        self.velocity += rate * ((self.placement.centre - last) / moment.elapsed_ms - self.velocity)

    def _trust(self, scene: Scene, shape: Shape, visibility: Doubles, confidence: float) -> None:
        moment = scene.moment
        if self.status is Status.TRACKED and not moment.is_seek:
            self._move(shape, moment)
            size = self.placement.size
            self._shown = smooth(self._shown, shape, size, moment.elapsed_ms, scene.smoothing)
        else:
            self._place(shape)
            self._shown = shape
        self._visibility, self.confidence = visibility, confidence
        self._whereabouts.seen(self._box(), self.velocity, moment)
        self.enter(Status.TRACKED, moment)
