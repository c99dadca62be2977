"""Results as text: a line of JSON for each frame, or a row of CSV for each face."""

from service.fields import FaceField, Named, Points, fields_for
from service.wire import plain_value, result_json
from tracker import Face, Options, Result

_FRAME_COLUMNS = ["frame", "timestamp_ms", "width", "height"]


class JsonLines:
    header = b""

    def __init__(self, options: Options) -> None:
        self._options = options

    def encode(self, result: Result) -> bytes:
        return result_json(result, self._options) + b"\n"


class Csv:
    """No cell holds a user's text, so none needs quoting."""

    def __init__(self, options: Options) -> None:
        fields = sorted(fields_for(options), key=_place)
        self._widths = [(field, len(field.columns)) for field in fields]
        columns = [column for field in fields for column in field.columns]
        self._no_face = "," * len(columns)
        self.header = ",".join(_FRAME_COLUMNS + columns).encode() + b"\n"

    def encode(self, result: Result) -> bytes:
        """A frame with no face keeps a row, with the face's cells empty."""
        frame = f"{result.frame},{result.timestamp_ms:.3f},{result.width},{result.height}"
        rows = [
            "".join(_cells(face, field, width) for field, width in self._widths)
            for face in result.faces
        ]
        return "".join(f"{frame}{cells}\n" for cells in rows or [self._no_face]).encode()


RECORD_FORMATS: dict[str, type[JsonLines | Csv]] = {".jsonl": JsonLines, ".csv": Csv}


def _place(field: FaceField) -> tuple[bool, bool]:
    """An option moves none of the usual columns, and long runs of points follow the rest."""
    return field.option is not None, isinstance(field.kind, Points)


def _cells(face: Face, field: FaceField, width: int) -> str:
    value, number = plain_value(face, field), f",%.{field.digits}f"
    if value is None:
        return "," * width
    if isinstance(field.kind, Points):  # One format call is the quickest way to many cells.
        return number * width % tuple(value.ravel().tolist())
    if isinstance(value, dict):
        names = field.kind.names if isinstance(field.kind, Named) else value
        return "".join("," if value[name] is None else number % value[name] for name in names)
    return number % value if field.kind is float else f",{value}"
