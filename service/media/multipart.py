"""The file in a multipart form, whatever its field is called. Nothing touches the disk."""

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from service.media.errors import DecodeError

_MAX_PARTS = 32
_MEND = "send the file as the bare body, or as one part of a form (with curl, -F file=@FILE)"


def uploaded_file(body: bytes, content_type: str) -> bytes:
    """The largest part of a form, or the body itself if it is no form."""
    if not (content_type.lower().startswith("multipart/") and body.startswith((b"--", b"\r\n"))):
        return body
    boundary = parse_options_header(content_type)[1].get(b"boundary")
    if not boundary:
        raise DecodeError(f"the multipart Content-Type names no boundary; {_MEND}")
    # The parser steps through whatever looks like a boundary byte by byte, in Python.
    if body.count(b"--" + boundary) > _MAX_PARTS + 1:
        raise DecodeError(f"the form has over {_MAX_PARTS} parts; {_MEND}")

    parts: list[bytearray] = []
    finished: list[bytearray] = []
    try:
        MultipartParser(
            boundary,
            {
                "on_part_begin": lambda: parts.append(bytearray()),
                "on_part_data": lambda data, start, end: parts[-1].extend(data[start:end]),
                "on_part_end": lambda: finished.append(parts[-1]),
            },
        ).write(body)
    except FormParserError as error:
        raise DecodeError(f"the multipart form is malformed; {_MEND}") from error
    if not finished or len(finished) < len(parts):
        raise DecodeError(f"the multipart form is empty or truncated; {_MEND}")
    return bytes(max(finished, key=len))
