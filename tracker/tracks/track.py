"""What every method keeps and reports of one face."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from tracker.attributes.baseline import Baseline
from tracker.attributes.reporting import Reporter, completed, face_box
from tracker.clock import Moment
from tracker.imaging.crops import Crop
from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import Pixels, Shape
from tracker.imaging.surroundings import cut_surroundings
from tracker.landmarks.alignment import Aligner, Fit
from tracker.landmarks.reading import Reading
from tracker.landmarks.smoothing import steady
from tracker.landmarks.switches import Switches
from tracker.options import Options
from tracker.results import Face
from tracker.tracks.appearance import AppearanceModel
from tracker.tracks.life_cycle import REPORTED, Evidence, State, transition
from tracker.tracks.motion import BOX_NOISE, FIT_NOISE, MotionModel


class Step(NamedTuple):
    """What a track is given on each frame."""

    frame: Pixels
    moment: Moment
    options: Options


class Lead(NamedTuple):
    """Where a method has followed its face to. Nothing has been taken from it yet."""

    head: Placement
    fit: Fit | None
    is_certain: bool
    """Whether it follows on from the last frame so plainly that nobody need ask who it is."""
    is_steady: bool = False
    """Whether it has changed so little that the question can wait a few frames."""


class Track(ABC):
    def __init__(self, shape: Shape, aligner: Aligner, switches: Switches, now_ms: float) -> None:
        self.id = self.chosen = 0
        self.state = State.TENTATIVE
        self.confidence = 0.0
        self.shape = shape
        """The last fit, carried along while the track coasts."""
        self.motion = MotionModel(head_of(shape))
        self.appearance = AppearanceModel()
        self.first_seen_ms = self.face_seen_ms = now_ms
        self.seen_beside: set[int] = set()
        """While it has no id: the ids that were in view with it, and so are other people."""
        self.reported_ms = -math.inf
        self._aligner, self._switches = aligner, switches
        self._plain_shape = shape
        """The face when it was last in plain view, which gives a coasting box its form."""
        self._shown: Reading | None = None
        self._steadied_since_ms = now_ms
        self._baseline = Baseline()
        self._surroundings: Crop | None = None

    @property
    def size(self) -> float:
        return abs(self.motion.axis)

    @property
    def is_reported(self) -> bool:
        return self.state in REPORTED

    def absent_ms(self, moment: Moment) -> float:
        """How long ago it was last reported."""
        return moment.now_ms - self.reported_ms

    @abstractmethod
    def follow(self, step: Step) -> Lead | None:
        """Look for the face where it was going. Only a reported track is asked."""

    @abstractmethod
    def accept(self, step: Step, lead: Lead) -> Evidence:
        """Go on from the lead that `follow` gave."""

    @abstractmethod
    def take_up(self, step: Step, fit: Fit) -> Evidence:
        """Begin, or begin again, from a face found on this frame."""

    def propose(self, step: Step) -> Placement | None:
        """Where the head may be when its face is not found, for something else to confirm."""
        return None

    def coast(self, step: Step, head: Placement) -> None:
        """Move the box to a head on which no landmarks hold. Nothing there tells size or roll."""
        head = Placement(head.centre, self.motion.axis)
        self.motion.correct(head, BOX_NOISE)
        self._hold_box_at(head)

    def advance(self, evidence: Evidence, has_place: bool, moment: Moment) -> None:
        if evidence >= Evidence.FACE:
            self.face_seen_ms = moment.now_ms
        self.state = transition(self.state, evidence, has_place, moment.now_ms - self.face_seen_ms)
        if self.is_reported:
            self.reported_ms = moment.now_ms

    def rescale(self, scale: float, shift: complex) -> None:
        """The frames have changed size, so that a point `p` is now at `shift + scale * p`."""
        self.shape, self._shown = shift + scale * self.shape, None
        self.motion.rescale(scale, shift)
        if self._surroundings is not None:
            pixels, origin, step = self._surroundings
            self._surroundings = Crop(pixels, shift + scale * origin, scale * step)

    def report(self, reporter: Reporter) -> Face:
        if self.state is not State.TRACKED or self._shown is None:
            return Face(self.id, "coasting", self.confidence, face_box(self.shape))
        return reporter.tracked_face(self.id, self.confidence, self._shown, self._baseline)

    def _expected_move(self) -> complex:
        return self.motion.centre - head_of(self.shape).centre

    def _look(self, step: Step) -> Crop:
        centre = Placement.of_shape(self.shape).centre + self._expected_move()
        return cut_surroundings(step.frame, centre, self.size)

    def _hold_box_at(self, head: Placement) -> None:
        plain = head_of(self._plain_shape)
        self.shape = head.centre + (self._plain_shape - plain.centre) * (head.axis / plain.axis)

    def _trust(self, step: Step, reading: Reading, confidence: float) -> Evidence:
        self.shape, self.confidence = reading.shape, confidence
        self.motion.correct(head_of(reading.shape), FIT_NOISE)
        _, moment, options = step
        reading = completed(self._aligner.models, options, reading)
        if self._shown is not None and self.state is State.TRACKED and not moment.is_seek:
            times = moment.elapsed_ms, moment.now_ms - self._steadied_since_ms
            reading = steady(self._shown, reading, self.size, *times, options.smoothing)
        else:
            self._steadied_since_ms = moment.now_ms
        self._baseline.learn_eyes(self._aligner.models, reading, moment.elapsed_ms)
        if options.expressions:
            self._baseline.learn_rest(self._aligner.models, reading, moment.elapsed_ms)
        self._shown = reading
        return Evidence.LANDMARKS
