"""What the tracker reports. Coordinates are pixels, from the centre of the top left one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tracker.imaging.points import Doubles

type State = Literal["tracked", "coasting", "detected"]


@dataclass(frozen=True, slots=True)
class Box:
    """From forehead to chin."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Pose:
    """Degrees, positive as the nose turns to the image's right (yaw) or up (pitch), and as the
    head tips clockwise (roll)."""

    yaw: float
    pitch: float
    roll: float


@dataclass(frozen=True, slots=True)
class Openness:
    """From 0, shut, to 1, or None for a hidden part. Left and right are the subject's own."""

    left_eye: float | None
    right_eye: float | None
    mouth: float | None


@dataclass(frozen=True, slots=True)
class Position:
    """Centimetres from the camera, for a head of average size: right, down and away."""

    x: float
    y: float
    z: float


@dataclass(frozen=True, slots=True)
class Gaze:
    """The line of sight in degrees, with the signs of `Pose`. Zero is into the lens."""

    yaw: float
    pitch: float


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """One face. The fields after `box` are None unless `state` is `tracked`."""

    id: int
    state: State
    confidence: float
    """The chance that the landmarks are right; for a `detected` face, that it is a face."""
    box: Box
    landmarks: Doubles | None = None
    """(68, 2), in iBUG order."""
    visibility: Doubles | None = None
    """(68,), low where a point is covered, out of the frame or on the far side of the head."""
    pose: Pose | None = None
    openness: Openness | None = None
    mesh: Doubles | None = None
    """(478, 3), in MediaPipe's order. Only with the option `mesh`, as is `position`."""
    position: Position | None = None
    expressions: Mapping[str, float] | None = None
    """ARKit's coefficients, from 0 to 1. Only with the option `expressions`, as is `gaze`."""
    gaze: Gaze | None = None
    """None while the eyes are shut or hidden."""


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    frame: int
    """How many frames came before this one."""
    timestamp_ms: float
    width: int
    height: int
    faces: list[Face]
