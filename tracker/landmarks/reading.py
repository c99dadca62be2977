"""All that the landmark stages say of one face on one frame."""

from typing import NamedTuple

from tracker.imaging.points import Doubles, Shape


class Reading(NamedTuple):
    """In the frame's own pixels and axes."""

    shape: Shape
    visibility: Doubles
    rotation: Doubles
    pupils: Shape
    """The right one first."""
    expression: Doubles
