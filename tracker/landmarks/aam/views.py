"""View-based AAMs (section 3.2): one model for each range of yaw."""

from typing import NamedTuple

from tracker.landmarks.aam.appearance import AppearanceModel
from tracker.landmarks.aam.shape_model import ShapeModel
from tracker.landmarks.aam.warp import Mesh

# Degrees of yaw covered by the view turned to the image's left, the front and the right.
YAW_RANGES = ((-60.0, -30.0), (-30.0, 30.0), (30.0, 60.0))
FRONT = 1
# A view is kept this far past its range, and trained that far, so that it does not flicker.
OVERLAP_DEGREES = 4.0


class Level(NamedTuple):
    mesh: Mesh
    appearance: AppearanceModel


class View(NamedTuple):
    shape: ShapeModel
    fine: Level
    coarse: Level
    """At half the resolution, for starts that may be far off."""


def choose_view(yaw: float, current: int | None) -> int:
    if current is not None:
        low, high = YAW_RANGES[current]
        if low - OVERLAP_DEGREES <= yaw <= high + OVERLAP_DEGREES:
            return current
    low, high = YAW_RANGES[FRONT]
    return FRONT + (yaw > high) - (yaw < low)
