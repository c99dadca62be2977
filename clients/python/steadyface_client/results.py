"""What the service reports, as plain typed values. Coordinates are pixels of the upright frame."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict


class _Details(TypedDict, total=False):
    min_face_px: int
    mesh: bool
    expressions: bool
    field_of_view: float


class StillOptions(_Details, total=False):
    max_faces: int | None


class Options(_Details, total=False):
    max_faces: int
    method: Literal["fusion", "aam", "sdm", "ct"]
    smoothing: float
    fps: float


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Pose(NamedTuple):
    """Degrees, positive to the image's right, up, and clockwise."""

    yaw: float
    pitch: float
    roll: float


class Openness(NamedTuple):
    """From 0, shut, to 1, or None where hidden. Left and right are the subject's own."""

    left_eye: float | None
    right_eye: float | None
    mouth: float | None


class Position(NamedTuple):
    """Centimetres from the camera, for a head of average size: right, down and away."""

    x: float
    y: float
    z: float


class Gaze(NamedTuple):
    """The line of sight in degrees, with the signs of `Pose`. Zero is into the lens."""

    yaw: float
    pitch: float


@dataclass(frozen=True, slots=True)
class Face:
    """The fields after `box` are None unless `state` is `tracked`."""

    id: int
    state: Literal["tracked", "coasting", "detected"]
    confidence: float
    box: Box
    landmarks: list[tuple[float, float]] | None
    visibility: list[float] | None
    pose: Pose | None
    openness: Openness | None
    mesh: list[tuple[float, float, float]] | None = None
    """478 points, in MediaPipe's order. Only with the option `mesh`, as is `position`."""
    position: Position | None = None
    expressions: dict[str, float] | None = None
    """ARKit's coefficients, from 0 to 1. Only with the option `expressions`, as is `gaze`."""
    gaze: Gaze | None = None
    """None while the eyes are shut or hidden."""


@dataclass(frozen=True, slots=True)
class Result:
    frame: int
    timestamp_ms: float
    width: int
    height: int
    faces: list[Face]


@dataclass(frozen=True, slots=True)
class SessionInfo:
    id: str
    options: Options
    counters: dict[str, int]
    result: Result | None
    """The latest one, if a frame has come."""


@dataclass(frozen=True, slots=True)
class SourceInfo:
    """The camera that the service reads into a session."""

    url: str
    """Less its password."""
    state: Literal["connecting", "live", "retrying"]
    error: str | None
    """Why the last connection failed or ended."""


def parse_source(document: Any) -> SourceInfo:
    return SourceInfo(document["url"], document["state"], document["error"])


def parse_result(document: Any) -> Result:
    numbers = (document[name] for name in ("frame", "timestamp_ms", "width", "height"))
    frame, timestamp_ms, width, height = numbers
    return Result(frame, timestamp_ms, width, height, list(map(_parse_face, document["faces"])))


def parse_session(document: Any) -> SessionInfo:
    result = document.get("result") and parse_result(document["result"])
    return SessionInfo(document["id"], document["options"], document["counters"], result)


def parse_triangles(document: Any) -> list[tuple[int, int, int]]:
    return _triples(document["triangles"])


def _triples(rows: Any) -> list[tuple[Any, Any, Any]]:
    return [(first, second, third) for first, second, third in rows]


def _parse_face(face: Any) -> Face:
    return Face(
        face["id"],
        face["state"],
        face["confidence"],
        Box(**face["box"]),
        face["landmarks"] and [(x, y) for x, y in face["landmarks"]],
        face["visibility"],
        face["pose"] and Pose(**face["pose"]),
        face["openness"] and Openness(**face["openness"]),
        face.get("mesh") and _triples(face["mesh"]),
        face.get("position") and Position(**face["position"]),
        face.get("expressions"),
        face.get("gaze") and Gaze(**face["gaze"]),
    )
