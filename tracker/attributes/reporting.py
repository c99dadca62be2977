"""From a fitted shape to the face that callers see."""

import numpy as np

from tracker.attributes.head import Head
from tracker.imaging.kernel import short_kernel
from tracker.imaging.placement import box_around, head_offset
from tracker.imaging.points import Doubles, Shape
from tracker.results import Box, Face


def face_box(shape: Shape) -> Box:
    """Forehead to chin. As the head turns, the box widens backwards to take in the ear."""
    x, y, width, height = box_around(shape)
    back = 2 * head_offset(shape)
    return Box(
        x + min(back.real, 0),
        y + min(back.imag, 0),
        width + abs(back.real),
        height + abs(back.imag),
    )


def tracked_face(
    face_id: int,
    confidence: float,
    shape: Shape,
    visibility: Doubles,
    head: Head,
    width: int,
    height: int,
) -> Face:
    landmarks, visible = _within_frame(shape, visibility, width, height)
    box = face_box(shape)
    return Face(face_id, "tracked", confidence, box, landmarks, visible, *measure(head, shape))


@short_kernel
def _within_frame(
    shape: Shape, visibility: Doubles, width: int, height: int
) -> tuple[Doubles, Doubles]:
    """New arrays, which the caller may change. A point past the frame's edge cannot be seen."""
    landmarks, visible = np.empty((len(shape), 2)), np.empty(len(shape))
    for index, point in enumerate(shape):
        landmarks[index, 0], landmarks[index, 1] = point.real, point.imag
        inside = -0.5 <= point.real <= width - 0.5 and -0.5 <= point.imag <= height - 0.5
        visible[index] = visibility[index] * inside
    return landmarks, visible
