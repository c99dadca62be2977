"""The JSON that callers send and get."""

from dataclasses import fields
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from service.frames import FrameFacts
from tracker import Box, Options
from tracker.imaging.points import POINT_COUNT
from tracker.options import RANGES, Method
from tracker.results import Openness, Pose, State

_DEFAULTS = Options()
_MIN_BOX_PX, _MAX_COORDINATE = 4, 1e6

OPTIONS_MEND = f"send a JSON object with any of {', '.join(f.name for f in fields(Options))}"
BOX_MEND = "send a JSON object with x, y, width and height, in pixels"

# JSON has one kind of number, so 2.0 is as whole as 2.
_WHOLE = BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)


def _option(name: str) -> Any:
    low, high = RANGES[name]
    return Field(getattr(_DEFAULTS, name), ge=low, le=high)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class SessionOptions(_Request):
    max_faces: Annotated[int, _WHOLE] = _option("max_faces")
    """How many faces to follow. The largest are taken first."""
    method: Method = _DEFAULTS.method
    """`fusion` is the whole pipeline; the others run one of its systems alone."""
    min_face_px: Annotated[int, _WHOLE] = _option("min_face_px")
    """Smaller faces are not searched for."""
    smoothing: float = _option("smoothing")
    """How firmly points resist shaking."""
    fps: float = _option("fps")
    """The frame rate assumed for frames that carry no timestamp."""


class FollowBox(_Request):
    x: float = Field(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)
    y: float = Field(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)
    width: float = Field(ge=_MIN_BOX_PX, le=_MAX_COORDINATE)
    height: float = Field(ge=_MIN_BOX_PX, le=_MAX_COORDINATE)


class StillFacts(FrameFacts):
    min_face_px: int = _option("min_face_px")
    """Smaller faces are not searched for."""
    max_faces: int | None = Field(None, ge=1)
    """Give only this many faces. By default, all."""


_PER_POINT = Field(min_length=POINT_COUNT, max_length=POINT_COUNT)


class Face(BaseModel):
    """The last four fields are null unless `state` is `tracked`."""

    id: int
    state: State
    confidence: float
    box: Box
    landmarks: Annotated[list[tuple[float, float]], _PER_POINT] | None
    visibility: Annotated[list[float], _PER_POINT] | None
    pose: Pose | None
    openness: Openness | None


class Result(BaseModel):
    frame: int
    timestamp_ms: float
    width: int
    height: int
    faces: list[Face]


class Counters(BaseModel):
    """Frames that were tracked, shed under load, and refused as bad."""

    frames: int
    dropped: int
    rejected: int


class SessionSummary(BaseModel):
    id: str
    options: SessionOptions
    counters: Counters


class SessionState(SessionSummary):
    result: Result | None


class OpenedSession(SessionState):
    token: str


class SessionList(BaseModel):
    sessions: list[SessionSummary]


class Health(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    """RFC 9457. `detail` names the cause and the mend."""

    type: str
    title: str
    status: int
    detail: str
