"""Frames and still images over HTTP."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response

from service.api.access import SESSION_PATH, SessionWithRoom, needs_key, runtime_of
from service.api.bodies import read_body, refuse_if_abandoned, refuse_if_stale, takes_a_file
from service.api.errors import problems
from service.api.schemas import JSON, Result, StillFacts
from service.metrics import Transport
from service.problems import ProblemError
from service.sessions.budget import Claim
from service.sessions.frames import FrameFacts, Upload

router = APIRouter(tags=["frames"], responses=problems(400, 401, 403, 408, 413, 415, 422, 429, 503))

# A frame this soon after the last one cannot have lain in the socket of a frozen process.
_STEADY_GAP_S = 0.25
_TAKES_AN_IMAGE = takes_a_file("image", "An image file, or raw pixels.")
_REPEAT = "A repeat of the last key gives its result again, without tracking."


@router.post(
    SESSION_PATH + "/frames",
    response_model=Result,
    responses=problems(404),
    openapi_extra=_TAKES_AN_IMAGE,
)
async def track_frame(
    request: Request,
    session: SessionWithRoom,
    facts: Annotated[FrameFacts, Query()],
    key: Annotated[str, Header(alias="Idempotency-Key", max_length=255, description=_REPEAT)] = "",
) -> Response:
    """Track the session's next frame."""
    with Claim(session.lane.buffers) as claim:
        frame = await _read_upload(request, claim, facts, "http")
        if session.since_last_frame_s > _STEADY_GAP_S:
            await refuse_if_stale(request)
        # An empty body is a repeat of nothing, whatever its key.
        key = key if claim.size_bytes else ""
        result = await session.take(frame, partial(refuse_if_abandoned, request), key or None)
    return Response(result, media_type=JSON)


@router.post(
    "/v1/faces", response_model=Result, dependencies=[needs_key], openapi_extra=_TAKES_AN_IMAGE
)
async def find_faces(request: Request, facts: Annotated[StillFacts, Query()]) -> Response:
    """Find every face in one still image, with no session."""
    stills = runtime_of(request).stills
    stills.lane.check_room()
    with Claim(stills.lane.buffers) as claim:
        result = await stills.take(
            await _read_upload(request, claim, facts, "still"),
            partial(refuse_if_abandoned, request),
            facts.options,
            facts.max_faces,
        )
    return Response(result, media_type=JSON)


async def _read_upload(
    request: Request, claim: Claim, facts: FrameFacts, transport: Transport
) -> Upload:
    if len(request.query_params) < len(request.query_params.multi_items()):
        raise ProblemError(422, "the query names a parameter twice; give each once")
    max_bytes = runtime_of(request).settings.max_body_bytes
    body = await read_body(request, claim, max_bytes, "scale the image down, or send it as JPEG")
    return Upload(body, facts, transport, request.headers.get("content-type", ""))
