"""What a caller can choose about tracking."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from tracker.errors import OptionError

type Method = Literal["fusion", "aam", "sdm", "ct"]
METHODS: tuple[Method, ...] = get_args(Method.__value__)

# The lowest and highest value of each numeric option.
RANGES = {
    "max_faces": (1, 32),
    "min_face_px": (12, 8192),
    "smoothing": (0, 1),
    "fps": (0.01, 1000),
    "field_of_view": (1, 170),
}


@dataclass(frozen=True, slots=True)
class Options:
    max_faces: int = 1
    """How many faces to follow. The largest are taken first, and kept while they stay."""

    method: Method = "fusion"
    """`fusion` is the whole pipeline; the others run one of its systems alone."""

    min_face_px: int = 20
    """Smaller faces are not searched for. Doubling it makes the search four times cheaper."""

    smoothing: float = 0.5
    """How firmly points resist shaking, from 0 (no filter) to 1."""

    fps: float = 30.0
    """The frame rate assumed for frames that carry no timestamp."""

    mesh: bool = False
    """Adds `mesh` and `position` to each face."""

    expressions: bool = False
    """Adds `expressions` and `gaze` to each face."""

    field_of_view: float = 60.0
    """The camera's, in degrees across the frame's longer side. Only `position` depends on it."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise OptionError(f"method must be one of {', '.join(METHODS)}; got {self.method!r}")
        for name in ("mesh", "expressions"):
            if not isinstance(switch := getattr(self, name), bool):
                raise OptionError(f"{name} must be true or false; got {switch!r}")
        for name, (low, high) in RANGES.items():
            value: object = getattr(self, name)
            whole = name in ("max_faces", "min_face_px")
            is_number = isinstance(value, Integral if whole else Real)
            if not (is_number and low <= getattr(self, name) <= high):
                kind = "a whole number" if whole else "a number"
                raise OptionError(f"{name} must be {kind} from {low} to {high}; got {value!r}")
