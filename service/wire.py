"""A result as JSON, in the one shape that every interface gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from service.fields import FaceField, fields_for
from tracker import Face, Options, Result


def result_json(result: Result, options: Options) -> bytes:
    """One line of JSON, with the fields that these options ask for."""
    fields = fields_for(options)
    document = {
        "frame": result.frame,
        "timestamp_ms": result.timestamp_ms,
        "width": result.width,
        "height": result.height,
        "faces": [{each.name: plain_value(face, each) for each in fields} for face in result.faces],
    }
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def plain_value(face: Face, field: FaceField) -> Any:
    """The field, rounded: None, a number, text, an array, or a dict of numbers and None."""
    value, digits = getattr(face, field.name), field.digits
    if value is None or isinstance(value, int | str):
        return value
    if field.kind is float:
        return round(float(value), digits)
    if isinstance(value, np.ndarray):
        # orjson writes an array without making Python floats of it, but only in C order.
        return np.ascontiguousarray(value).round(digits)
    if not isinstance(value, Mapping):
        value = {name: getattr(value, name) for name in value.__match_args__}
    return {name: None if v is None else round(float(v), digits) for name, v in value.items()}
