"""The fields of a face, listed once. JSON, its schema and CSV are all made from this list."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, NamedTuple

from tracker import EXPRESSIONS, Box, Gaze, Openness, Options, Pose, Position
from tracker.imaging.points import POINT_COUNT
from tracker.results import State

_MESH_POINT_COUNT = 478


class Points(NamedTuple):
    """A row of numbers for each point, or one number if there are no axes."""

    length: int
    axes: str = ""


class Named(NamedTuple):
    """A number for each name."""

    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FaceField:
    name: str
    kind: Any
    """A type, `Points` or `Named`."""
    meaning: str
    example: object
    """For `Points` and `Named`, of one entry."""
    digits: int = 2
    column_prefix: str = ""
    needs_tracking: bool = True
    option: Literal["mesh", "expressions"] | None = None
    """The field is absent unless this option is on."""

    @property
    def columns(self) -> list[str]:
        match self.kind:
            case Points(length, axes):
                stems = [f"{axis}_" for axis in axes] or [""]
                parts = [f"{stem}{point}" for point in range(length) for stem in stems]
            case Named(names):
                parts = list(names)
            case record if hasattr(record, "__dataclass_fields__"):
                parts = [member.name for member in fields(record)]
            case _:
                parts = [self.name]
        return [self.column_prefix + part for part in parts]


EXAMPLE_BOX = {"x": 228.5, "y": 98.3, "width": 158.6, "height": 201.1}

FACE_FIELDS = (
    FaceField("id", int, "Stays with the person.", 1, needs_tracking=False),
    FaceField(
        "state", State, "Whether the landmarks are trusted.", "tracked", needs_tracking=False
    ),
    FaceField(
        "confidence",
        float,
        "The chance that the landmarks are right.",
        0.97,
        digits=3,
        needs_tracking=False,
    ),
    FaceField(
        "box",
        Box,
        "From forehead to chin.",
        EXAMPLE_BOX,
        column_prefix="box_",
        needs_tracking=False,
    ),
    FaceField("landmarks", Points(POINT_COUNT, "xy"), "Pixels, in iBUG order.", [236.75, 187.42]),
    FaceField(
        "visibility",
        Points(POINT_COUNT),
        "Of each landmark, from 0 to 1.",
        0.98,
        column_prefix="visibility_",
    ),
    FaceField("pose", Pose, "The head's rotation.", {"yaw": -6.2, "pitch": 3.55, "roll": 1.08}),
    FaceField(
        "openness",
        Openness,
        "Each member is null while that part is hidden.",
        {"left_eye": 0.9, "right_eye": 0.88, "mouth": 0.02},
        digits=3,
    ),
    FaceField(
        "mesh",
        Points(_MESH_POINT_COUNT, "xyz"),
        "Pixels, in MediaPipe's order. z grows away from the camera.",
        [305.12, 241.6, -14.31],
        column_prefix="mesh_",
        option="mesh",
    ),
    FaceField(
        "position",
        Position,
        "Where the head is.",
        {"x": -1.1, "y": -3.42, "z": 52.7},
        column_prefix="position_",
        option="mesh",
    ),
    FaceField(
        "expressions",
        Named(EXPRESSIONS),
        "ARKit's coefficients, each from 0 to 1.",
        0.02,
        digits=3,
        option="expressions",
    ),
    FaceField(
        "gaze",
        Gaze,
        "Also null while the eyes are shut or hidden.",
        {"yaw": 2.4, "pitch": -5.1},
        column_prefix="gaze_",
        option="expressions",
    ),
)


def fields_for(options: Options) -> tuple[FaceField, ...]:
    return _fields_with(mesh=options.mesh, expressions=options.expressions)


@cache
def _fields_with(**switches: bool) -> tuple[FaceField, ...]:
    return tuple(field for field in FACE_FIELDS if not field.option or switches[field.option])
