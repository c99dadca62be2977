"""A result as JSON, in the one shape that every interface gives."""

import numpy as np
import orjson

from tracker.imaging.points import Doubles
from tracker.results import Box, Face, Openness, Pose, Result


def result_json(result: Result) -> bytes:
    """One line of JSON. Coordinates and angles are rounded to 0.01."""
    document = {
        "frame": result.frame,
        "timestamp_ms": result.timestamp_ms,
        "width": result.width,
        "height": result.height,
        "faces": [_face_document(face) for face in result.faces],
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _face_document(face: Face) -> dict[str, object]:
    return {
        "id": face.id,
        "state": face.state,
        "confidence": round(float(face.confidence), 3),
        "box": _rounded_fields(face.box, 2),
        "landmarks": _rounded_array(face.landmarks),
        "visibility": _rounded_array(face.visibility),
        "pose": face.pose and _rounded_fields(face.pose, 2),
        "openness": face.openness and _rounded_fields(face.openness, 3),
    }


def _rounded_fields(record: Box | Pose | Openness, digits: int) -> dict[str, float | None]:
    values = {name: getattr(record, name) for name in record.__match_args__}
    return {name: None if v is None else round(float(v), digits) for name, v in values.items()}


def _rounded_array(values: Doubles | None) -> Doubles | None:
    # orjson writes an array without making Python floats of it, but only in C order.
    return None if values is None else np.ascontiguousarray(values).round(2)
