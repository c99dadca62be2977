"""Faces drawn on a frame: green with their points while tracked, an amber box while coasting."""

import cv2
import numpy as np
from cv2.typing import MatLike

from tracker import Face
from tracker.imaging.points import Doubles

_TRACKED_BGR, _COASTING_BGR, _HIDDEN_BGR = (160, 230, 60), (40, 180, 255), (140, 140, 140)

# The jaw, brows and nose, then the closed outlines of the eyes and lips.
_LINES = [slice(0, 17), slice(17, 22), slice(22, 27), slice(27, 31), slice(31, 36)]
_LOOPS = [slice(36, 42), slice(42, 48), slice(48, 60), slice(60, 68)]

# OpenCV draws at fractions of a pixel when given fixed-point numbers. Rounded points would shake.
_FRACTION_BITS = 4


def draw_face(canvas: MatLike, face: Face) -> None:
    box = face.box
    colour = _COASTING_BGR if face.landmarks is None else _TRACKED_BGR
    stroke = max(1, round(box.width / 200))
    corners = _fixed(np.array([[box.x, box.y], [box.x + box.width, box.y + box.height]]))
    cv2.rectangle(canvas, corners[0], corners[1], colour, stroke, cv2.LINE_AA, _FRACTION_BITS)

    label = f"{face.id} {face.state}" if face.landmarks is None else str(face.id)
    _draw_label(canvas, label, round(box.x), round(box.y), colour, stroke)
    if face.landmarks is None or face.visibility is None:
        return

    points = _fixed(face.landmarks)
    for parts, closed in ((_LINES, False), (_LOOPS, True)):
        outlines = [np.array(points[part], np.int32) for part in parts]
        cv2.polylines(canvas, outlines, closed, colour, stroke, cv2.LINE_AA, _FRACTION_BITS)
    radius = round(box.width / 110 * 2**_FRACTION_BITS)
    for point, visibility in zip(points, face.visibility, strict=True):
        fill = (255, 255, 255) if visibility >= 0.5 else _HIDDEN_BGR
        cv2.circle(canvas, point, radius, fill, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def _draw_label(
    canvas: MatLike, text: str, x: int, y: int, colour: tuple[int, int, int], stroke: int
) -> None:
    font, scale, margin = cv2.FONT_HERSHEY_SIMPLEX, 0.5 * stroke, 3 * stroke
    (width, height), _ = cv2.getTextSize(text, font, scale, stroke)
    x, y = max(x, 0), max(y, height + margin)
    cv2.rectangle(canvas, (x, y - height - margin), (x + width + 2 * margin, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + margin, y - margin), font, scale, (0, 0, 0), stroke, cv2.LINE_AA)


def _fixed(points: Doubles) -> list[list[int]]:
    rows: list[list[int]] = np.rint(points * 2**_FRACTION_BITS).astype(int).tolist()
    return rows
