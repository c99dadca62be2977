"""A result as messages of a data channel, whose peer says how large one may be."""

import orjson

from service.problems import ProblemError


def result_messages(result: bytes, rtp_timestamp: int, max_bytes: int) -> list[bytes]:
    """One message if it fits, or if `max_bytes` is 0, which RFC 8841 reads as no limit.

    Otherwise the faces are shared out, in order, among results numbered by `part` and `parts`.
    """
    whole = b'%s,"rtp_timestamp":%d}' % (result[:-1], rtp_timestamp)
    if not max_bytes or len(whole) <= max_bytes:
        return [whole]
    document = orjson.loads(whole)
    faces = [orjson.dumps(face) for face in document["faces"]]

    def message(share: list[bytes], part: int, parts: int) -> bytes:
        written = [orjson.Fragment(face) for face in share]
        return orjson.dumps(document | {"faces": written, "part": part, "parts": parts})

    room = max_bytes - len(message([], len(faces), len(faces)))
    per_part = room // (max(map(len, faces), default=max_bytes) + len(b","))
    if per_part < 1:
        raise ProblemError(
            413,
            f"a face does not fit the offer's max-message-size of {max_bytes} bytes; "
            "raise it, or read the session's events",
        )
    shares = [faces[start : start + per_part] for start in range(0, len(faces), per_part)]
    return [message(share, part, len(shares)) for part, share in enumerate(shares)]
