"""Faces drawn on a frame: green with their points while tracked, an amber box while coasting."""

from functools import cache

import cv2
import numpy as np
from cv2.typing import MatLike

from tracker import Face, Gaze, mesh_triangles
from tracker.imaging.points import Doubles, Indices

_TRACKED_BGR, _COASTING_BGR, _HIDDEN_BGR = (160, 230, 60), (40, 180, 255), (140, 140, 140)
_GAZE_BGR = (255, 225, 90)

# The jaw, brows and nose, then the closed outlines of the eyes and lips.
_LINES = [slice(0, 17), slice(17, 22), slice(22, 27), slice(27, 31), slice(31, 36)]
_LOOPS = [slice(36, 42), slice(42, 48), slice(48, 60), slice(60, 68)]
_EYES = _LOOPS[:2]
# In the mesh, each pupil is followed by four points on its iris.
_PUPILS = [468, 473]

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

    if face.mesh is None:
        _draw_points(canvas, face.landmarks, face.visibility, box.width, stroke)
    else:
        _draw_mesh(canvas, face.mesh[:, :2], stroke)
    if face.gaze:
        eyes = np.array([face.landmarks[eye].mean(axis=0) for eye in _EYES])
        pupils = eyes if face.mesh is None else face.mesh[_PUPILS, :2]
        _draw_gaze(canvas, pupils, face.gaze, 0.6 * box.width, stroke)


def _draw_points(
    canvas: MatLike, landmarks: Doubles, visibilities: Doubles, face_px: float, stroke: int
) -> None:
    points = _fixed(landmarks)
    for parts, closed in ((_LINES, False), (_LOOPS, True)):
        outlines = [np.array(points[part], np.int32) for part in parts]
        cv2.polylines(canvas, outlines, closed, _TRACKED_BGR, stroke, cv2.LINE_AA, _FRACTION_BITS)
    radius = round(face_px / 110 * 2**_FRACTION_BITS)
    for point, visibility in zip(points, visibilities, strict=True):
        fill = (255, 255, 255) if visibility >= 0.5 else _HIDDEN_BGR
        cv2.circle(canvas, point, radius, fill, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def _draw_mesh(canvas: MatLike, mesh: Doubles, stroke: int) -> None:
    points, bare = np.array(_fixed(mesh), np.int32), canvas.copy()
    edges = list(points[_mesh_edges()])
    cv2.polylines(canvas, edges, False, _TRACKED_BGR, 1, cv2.LINE_AA, _FRACTION_BITS)
    cv2.addWeighted(canvas, 0.45, bare, 0.55, 0, canvas)  # Solid lines would hide the face.
    for pupil in _PUPILS:
        centre, rim = points[pupil], points[pupil + 1 : pupil + 5]
        radius = round(np.linalg.norm(rim - centre, axis=1).mean())
        cv2.circle(
            canvas, centre.tolist(), radius, (255, 255, 255), stroke, cv2.LINE_AA, _FRACTION_BITS
        )


@cache
def _mesh_edges() -> Indices:
    sides = mesh_triangles()[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(sides), axis=0)


def _draw_gaze(canvas: MatLike, pupils: Doubles, gaze: Gaze, length: float, stroke: int) -> None:
    yaw, pitch = np.radians([gaze.yaw, gaze.pitch])
    ends = pupils + length * np.array([np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    for start, end in zip(_fixed(pupils), _fixed(ends), strict=True):
        cv2.line(canvas, start, end, _GAZE_BGR, 2 * stroke, cv2.LINE_AA, _FRACTION_BITS)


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
