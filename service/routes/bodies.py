"""Request bodies, counted as they arrive. Their Content-Type is not held against them."""

import io
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from service.budget import Claim
from service.connections.http import HttpConnection
from service.frames import Body
from service.parts import parts_of
from service.problems import ProblemError, invalid

Model = TypeVar("Model", bound=BaseModel)

MAX_TEXT_BYTES = 64_000  # JSON and SDP; a browser's offer is under 10 kB


async def read_body(request: Request, claim: Claim, max_bytes: int, mend: str) -> bytes:
    """The body, whose size is added to `claim`."""
    # Joining chunks at the end would hold the body twice, and fault all that memory in anew.
    body, has_more = io.BytesIO(), True
    _check_size(_declared_size(request), max_bytes, mend)
    while has_more:
        chunk, has_more = await _next_chunk(request)
        _check_size(claim.size_bytes + len(chunk), max_bytes, mend)
        claim.grow(body.write(chunk))
    return body.getvalue()


async def read_pixels(request: Request, claim: Claim, max_bytes: int, mend: str) -> Body:
    """As `read_body`, but with no copy: raw frames are so large that copies rival tracking."""
    size_bytes = _declared_size(request)
    if not size_bytes:
        return await read_body(request, claim, max_bytes, mend)
    _check_size(size_bytes, max_bytes, mend)
    claim.grow(size_bytes)
    start, has_more = await _next_chunk(request)
    if not has_more:
        return start
    body = np.empty(size_bytes, np.uint8).data  # unlike a bytearray, it is not cleared first
    body[: len(start)] = start
    connection: HttpConnection = request.state.connection
    connection.read_rest_into(body[len(start) :])
    await _next_chunk(request)
    return body


async def read_text(request: Request, mend: str) -> bytes:
    with Claim(parts_of(request).workers.buffers) as claim:
        return await read_body(request, claim, MAX_TEXT_BYTES, mend)


async def read_json(request: Request, model: type[Model], mend: str) -> Model:
    """No body counts as an empty object."""
    body = await read_text(request, mend)
    try:
        return model.model_validate_json(body.strip() or b"{}")
    except ValidationError as error:
        raise invalid(error, "the body", mend) from None


async def _next_chunk(request: Request) -> tuple[bytes, bool]:
    message = await request.receive()
    if message["type"] != "http.request":
        raise ProblemError(400, "the connection closed before the body ended")
    return message["body"], message["more_body"]


def _declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


def _check_size(size_bytes: int, max_bytes: int, mend: str) -> None:
    if size_bytes > max_bytes:
        raise ProblemError(413, f"the body is over the limit of {max_bytes:,} bytes; {mend}")
