"""From a reading to the face that callers see."""

import numpy as np

from tracker.attributes.head import Head
from tracker.attributes.openness import openness_of
from tracker.imaging.kernel import short_kernel
from tracker.imaging.placement import box_around, head_offset
from tracker.imaging.points import Doubles, Shape
from tracker.imaging.rotations import to_angles
from tracker.landmarks.reading import Reading
from tracker.results import Box, Face, Pose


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
    face_id: int, confidence: float, reading: Reading, head: Head, width: int, height: int
) -> Face:
    shape, rotation = reading.shape, reading.rotation
    landmarks, visible = _within_frame(shape, reading.visibility, width, height)
    pose, openness = Pose(*to_angles(rotation)), openness_of(head, shape, visible, rotation)
    return Face(face_id, "tracked", confidence, face_box(shape), landmarks, visible, pose, openness)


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
