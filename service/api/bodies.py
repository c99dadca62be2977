"""Request bodies, counted and timed as they arrive. Their Content-Type is not held against them."""

import asyncio
import io
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from service.api.access import runtime_of
from service.pace import TOO_SLOW, pushed_back
from service.problems import ProblemError, abandoned
from service.sessions.budget import Claim

MAX_TEXT_BYTES = 64_000  # JSON and SDP; a browser's offer is under 10 kB
_ONE_POLL_S = 0.001
_TIMER_SLACK_S = 0.05  # moving the timer for every chunk would cost more than copying the chunk


def takes_a_file(field: str, description: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its body with `read_body`."""
    binary = {"type": "string", "format": "binary"}
    content = {
        "application/octet-stream": {"schema": binary},
        "multipart/form-data": {"schema": {"type": "object", "properties": {field: binary}}},
    }
    description += " In a form, any field name will do."
    return {"requestBody": {"description": description, "required": True, "content": content}}


async def read_body(request: Request, claim: Claim, max_bytes: int, mend: str) -> bytes:
    """The body, whose size is added to `claim`."""

    def check_size(size_bytes: int) -> None:
        if size_bytes > max_bytes:
            raise ProblemError(413, f"the body is over the limit of {max_bytes:,} bytes; {mend}")

    check_size(int(request.headers.get("content-length", 0)))
    loop, timeout_s = asyncio.get_running_loop(), runtime_of(request).settings.slow_timeout_s
    # Joining chunks at the end would hold the body twice, and fault all that memory in anew.
    body = io.BytesIO()
    due_at = timer_at = loop.time() + timeout_s
    try:
        async with asyncio.timeout_at(timer_at) as timer:
            async for chunk in request.stream():
                check_size(claim.size_bytes + len(chunk))
                claim.grow(body.write(chunk))
                due_at = pushed_back(due_at, len(chunk), loop.time(), timeout_s)
                if due_at > timer_at + _TIMER_SLACK_S:
                    timer.reschedule(timer_at := due_at)
    except TimeoutError:
        raise ProblemError(408, TOO_SLOW) from None
    except ClientDisconnect:
        raise ProblemError(400, "the connection closed before the body ended") from None
    return body.getvalue()


async def read_text(request: Request, mend: str) -> bytes:
    with Claim(runtime_of(request).workers.buffers) as claim:
        text = await read_body(request, claim, MAX_TEXT_BYTES, mend)
    await refuse_if_stale(request)
    return text


async def refuse_if_abandoned(request: Request) -> None:
    """Call it only once the body has been read."""
    if await request.is_disconnected():
        raise abandoned()


async def refuse_if_stale(request: Request) -> None:
    """A process that was frozen wakes to requests whose callers gave up long ago.

    The hang-up lies in the socket behind such a request, so the server is given time to read on.
    """
    await refuse_if_abandoned(request)
    await asyncio.sleep(_ONE_POLL_S)
    await refuse_if_abandoned(request)


class JsonRoute(APIRoute):
    """FastAPI would read a body of any size from anyone, and as JSON only if it is labelled so."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_and_handle(request: Request) -> Response:
            runtime_of(request).keys.caller(request)
            text = await read_text(request, "send only the fields that /docs lists")
            return await handle(_JsonRequest(request, text))

        return read_and_handle


class _JsonRequest(Request):
    def __init__(self, request: Request, text: bytes) -> None:
        headers = [(b"content-type", b"application/json"), *request.scope["headers"]]
        super().__init__({**request.scope, "headers": headers}, request.receive)
        self._text = text

    async def body(self) -> bytes:
        return self._text.strip() or b"{}"
