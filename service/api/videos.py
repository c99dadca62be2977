"""An uploaded video, whose results are streamed as they are made."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from service.api.access import needs_key, runtime_of
from service.api.bodies import read_body, refuse_if_abandoned, takes_a_file
from service.api.errors import problems
from service.api.schemas import EMPTY_RESULT, VideoOptions
from service.problems import ProblemError, internal_fault
from service.sessions.budget import Claim
from tracker import Options

logger = logging.getLogger(__name__)

router = APIRouter(tags=["frames"], responses=problems(400, 401, 403, 408, 413, 415, 422, 429, 503))

_MEDIA_TYPE = "application/jsonl"


@router.post(
    "/v1/videos",
    response_class=Response,
    responses={200: {"content": {_MEDIA_TYPE: {"example": f"{EMPTY_RESULT}\n"}}}},
    dependencies=[needs_key],
    openapi_extra=takes_a_file("video", "A video file."),
)
async def track_video(request: Request, options: Annotated[VideoOptions, Query()]) -> Response:
    """Track a whole video, with no session. Each line of the reply is one frame's result.

    If the video turns out to be damaged, the last line is a problem document.
    """
    results = _results(request, Options(**options.model_dump()))
    # Until there is a first result, a problem can still be told by the status.
    return _Lines(await anext(results), results)


async def _results(request: Request, options: Options) -> AsyncGenerator[bytes]:
    runtime, mend = runtime_of(request), "cut the video, or give it to `steadyface track`"
    with runtime.videos.slot(), Claim(runtime.stills.lane.buffers) as claim:
        body = await read_body(request, claim, runtime.settings.max_body_bytes, mend)
        content_type = request.headers.get("content-type", "")
        check = partial(refuse_if_abandoned, request)
        async with aclosing(runtime.videos.track(body, content_type, options, check)) as results:
            async for result in results:
                yield result


class _Lines(StreamingResponse):
    def __init__(self, first: bytes, rest: AsyncGenerator[bytes]) -> None:
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(self._lines(first), headers=headers, media_type=_MEDIA_TYPE)
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The results look for a hang-up themselves. Starlette would cancel them in mid-frame.
        async with aclosing(self._rest):
            await self.stream_response(send)

    async def _lines(self, first: bytes) -> AsyncGenerator[bytes]:
        yield first + b"\n"
        try:
            async for result in self._rest:
                yield result + b"\n"
        except ProblemError as problem:
            yield problem.report() + b"\n"
        except Exception:
            logger.exception("tracking a video failed")
            yield internal_fault().report() + b"\n"
