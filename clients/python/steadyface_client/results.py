"""What the service reports, as plain typed values. Coordinates are pixels of the upright frame."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict


class Options(TypedDict, total=False):
    max_faces: int
    method: Literal["fusion", "aam", "sdm", "ct"]
    min_face_px: int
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


@dataclass(frozen=True, slots=True)
class Face:
    """The last four fields are None unless `state` is `tracked`."""

    id: int
    state: Literal["tracked", "coasting", "detected"]
    confidence: float
    box: Box
    landmarks: list[tuple[float, float]] | None
    visibility: list[float] | None
    pose: Pose | None
    openness: Openness | None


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
    )
