"""Results as text: a line of JSON for each frame, or a row of CSV for each face."""

from service.wire import result_json
from tracker import Face, Result
from tracker.imaging.points import POINT_COUNT

_FRAME_COLUMNS = ["frame", "timestamp_ms", "width", "height"]
_FACE_COLUMNS = ["id", "state", "confidence", "box_x", "box_y", "box_width", "box_height"]
_TRACKED_COLUMNS = [
    *("yaw", "pitch", "roll", "left_eye", "right_eye", "mouth"),
    *(f"{axis}_{point}" for point in range(POINT_COUNT) for axis in "xy"),
    *(f"visibility_{point}" for point in range(POINT_COUNT)),
]
_CSV_HEADER = ",".join(_FRAME_COLUMNS + _FACE_COLUMNS + _TRACKED_COLUMNS).encode() + b"\n"

# No cell holds a user's text, so none needs quoting. One format call is the quickest way to a row.
_POINT_CELLS = ",%.2f" * (3 * POINT_COUNT)


def json_line(result: Result) -> bytes:
    return result_json(result) + b"\n"


def csv_rows(result: Result) -> bytes:
    """A frame with no face keeps a row, with the face's cells empty."""
    frame = f"{result.frame},{result.timestamp_ms:.3f},{result.width},{result.height}"
    no_face = "," * (len(_FACE_COLUMNS) + len(_TRACKED_COLUMNS))
    rows = [_face_cells(face) for face in result.faces] or [no_face]
    return "".join(f"{frame}{cells}\n" for cells in rows).encode()


# For each suffix, how a file starts and how a result is written.
RECORD_FORMATS = {".jsonl": (b"", json_line), ".csv": (_CSV_HEADER, csv_rows)}


def _face_cells(face: Face) -> str:
    box, pose, openness = face.box, face.pose, face.openness
    cells = (
        f",{face.id},{face.state},{face.confidence:.3f}"
        f",{box.x:.2f},{box.y:.2f},{box.width:.2f},{box.height:.2f}"
    )
    if face.landmarks is None or face.visibility is None or pose is None or openness is None:
        return cells + "," * len(_TRACKED_COLUMNS)
    cells += f",{pose.yaw:.2f},{pose.pitch:.2f},{pose.roll:.2f}"
    for share in (openness.left_eye, openness.right_eye, openness.mouth):
        cells += "," if share is None else f",{share:.3f}"
    return cells + _POINT_CELLS % (*face.landmarks.ravel().tolist(), *face.visibility.tolist())
