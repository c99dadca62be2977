"""From a reading to the face that callers see."""

from typing import NamedTuple

import numpy as np

from tracker.attributes.baseline import Baseline
from tracker.attributes.expressions import coefficients
from tracker.attributes.gaze import gaze_of
from tracker.attributes.head import size_of
from tracker.attributes.mesh import mesh_of, position_of
from tracker.attributes.openness import openness_of
from tracker.attributes.shape_cues import with_shape_cues
from tracker.imaging.kernel import short_kernel
from tracker.imaging.placement import box_around, head_offset
from tracker.imaging.points import Doubles, Shape
from tracker.imaging.rotations import to_angles
from tracker.landmarks.reading import Reading
from tracker.models.folder import Models
from tracker.options import Options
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


def completed(models: Models, options: Options, reading: Reading) -> Reading:
    """With the best expression that can be had, if anything that was asked for needs it."""
    if not (options.mesh or options.expressions):
        return reading
    return with_shape_cues(models.expressions.cues, models.head.to_camera, reading)


class Reporter(NamedTuple):
    """For one size of frame. What the options do not ask for is not worked out."""

    models: Models
    options: Options
    frame_size: tuple[int, int]

    def tracked_face(
        self, face_id: int, confidence: float, reading: Reading, baseline: Baseline
    ) -> Face:
        (models, options, frame_size), shape, rotation = self, reading.shape, reading.rotation
        landmarks, visible = _within_frame(shape, reading.visibility, *frame_size)
        size = size_of(models.head.to_camera, shape, rotation)
        pose, openness = (
            Pose(*to_angles(rotation)),
            openness_of(shape, visible, rotation, size, baseline.open_eye),
        )
        mesh = position = expressions = gaze = None
        if options.mesh:
            mesh = mesh_of(models.mesh, reading, size)
            position = position_of(models.mesh, shape, size, frame_size, options.field_of_view)
        if options.expressions:
            ranges = models.expressions.ranges
            rest = ranges.usual_rest if baseline.rest is None else baseline.rest
            expressions = coefficients(ranges, reading.expression, rest)
            gaze = gaze_of(reading, openness, size / models.mesh.size_cm.item())
        usual = face_box(shape), landmarks, visible, pose, openness
        return Face(face_id, "tracked", confidence, *usual, mesh, position, expressions, gaze)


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
