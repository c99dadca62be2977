"""Request bodies, counted as they arrive. Their Content-Type is not held against them."""

import io
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from service.budget import Claim
from service.parts import parts_of
from service.problems import ProblemError, invalid

Model = TypeVar("Model", bound=BaseModel)

MAX_TEXT_BYTES = 64_000  # JSON and SDP; a browser's offer is under 10 kB


async def read_body(request: Request, claim: Claim, max_bytes: int, mend: str) -> bytes:
    """The body, whose size is added to `claim`."""
    # Joining chunks at the end would hold the body twice, and fault all that memory in anew.
    body = io.BytesIO()
    size_bytes = int(request.headers.get("content-length", 0))
    while max(size_bytes, claim.size_bytes) <= max_bytes:
        message = await request.receive()
        if message["type"] != "http.request":
            raise ProblemError(400, "the connection closed before the body ended")
        claim.grow(body.write(message["body"]))
        if not message["more_body"] and claim.size_bytes <= max_bytes:
            return body.getvalue()
    raise ProblemError(413, f"the body is over the limit of {max_bytes:,} bytes; {mend}")


async def read_text(request: Request, mend: str) -> bytes:
    with Claim(parts_of(request).buffers) as claim:
        return await read_body(request, claim, MAX_TEXT_BYTES, mend)


async def read_json(request: Request, model: type[Model], mend: str) -> Model:
    """No body counts as an empty object."""
    body = await read_text(request, mend)
    try:
        return model.model_validate_json(body.strip() or b"{}")
    except ValidationError as error:
        raise invalid(error, "the body", mend) from None
