"""The JSON that callers send and get."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from service.api.face_schema import face_model
from service.cameras.camera import CameraState
from service.fields import EXAMPLE_BOX
from service.sessions.frames import FrameFacts
from tracker import Options
from tracker.options import RANGES, Method

JSON = "application/json"
EMPTY_RESULT = '{"frame":0,"timestamp_ms":0.0,"width":640,"height":480,"faces":[]}'

_DEFAULTS = Options()
_MIN_BOX_PX, _MAX_COORDINATE = 4, 1e6

# JSON has one kind of number, so 2.0 is as whole as 2.
_WHOLE = BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)


def _option(name: str) -> Any:
    low, high = RANGES[name]
    return Field(getattr(_DEFAULTS, name), ge=low, le=high)


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class _Details(BaseModel):
    """The options that stills and sessions share."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    mesh: bool = _DEFAULTS.mesh
    """Adds `mesh` and `position` to each face."""
    expressions: bool = _DEFAULTS.expressions
    """Adds `expressions` and `gaze` to each face."""
    field_of_view: float = _option("field_of_view")
    """The camera's, in degrees across the frame's longer side. Only `position` depends on it."""


class SessionOptions(_Request, _Details):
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


class VideoOptions(SessionOptions):
    model_config = ConfigDict(strict=False)  # a query's values are all text


class Source(_Request):
    url: str = Field(max_length=1000, examples=["rtsp://viewer:password@192.0.2.7:554/stream"])
    """An rtsp:// or rtsps:// URL, at an address that STEADYFACE_ALLOWED_SOURCES lists."""


class SourceState(BaseModel):
    """`url` is given less its password. `error` is why the last connection failed or ended."""

    url: str = Field(examples=["rtsp://viewer@192.0.2.7:554/stream"])
    state: CameraState
    error: str | None = Field(examples=["the camera ended its stream"])


class FollowBox(_Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{**EXAMPLE_BOX}]})

    x: float = Field(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)
    y: float = Field(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)
    width: float = Field(ge=_MIN_BOX_PX, le=_MAX_COORDINATE)
    height: float = Field(ge=_MIN_BOX_PX, le=_MAX_COORDINATE)


class StillFacts(_Details, FrameFacts):
    min_face_px: int = _option("min_face_px")
    """Smaller faces are not searched for."""
    max_faces: int | None = Field(None, ge=1, lt=2**31)
    """Give only this many faces. By default, all."""

    @property
    def options(self) -> Options:
        return Options(**self.model_dump(include={"min_face_px", *_Details.model_fields}))


Face = face_model()


class Result(BaseModel):
    frame: int
    timestamp_ms: float
    width: int = Field(examples=[640])
    height: int = Field(examples=[480])
    faces: list[Face]  # type: ignore[valid-type]


class Mesh(BaseModel):
    triangles: list[Annotated[list[int], Field(min_length=3, max_length=3)]] = Field(
        description="The corners of each, as indices into a face's `mesh`.",
        examples=[[[127, 34, 139]]],
    )


class Counters(BaseModel):
    """Frames that were tracked, shed under load, and refused as bad."""

    frames: int
    dropped: int
    rejected: int


class SessionSummary(BaseModel):
    id: str = Field(examples=["door-camera"])
    options: SessionOptions
    counters: Counters


class SessionState(SessionSummary):
    result: Result | None


class OpenedSession(SessionState):
    token: str = Field(examples=["3f1c9a7e5b2d8046.Xq0vJ7mT4kLw9RbZ2nHs6YdE1cGu8PaF"])


class SessionList(BaseModel):
    sessions: list[SessionSummary]


class Health(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    """RFC 9457. `detail` names the cause and the mend."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
