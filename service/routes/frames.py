"""Frames and still images over HTTP."""

from typing import TypeVar
from urllib.parse import parse_qsl

from fastapi import Request, Response
from pydantic import ValidationError

from service.budget import Claim
from service.frames import FACTS_MEND, FrameFacts, Upload
from service.metrics import Transport
from service.parts import parts_of, session_of
from service.problems import ProblemError, invalid
from service.routes.bodies import read_body, read_pixels
from service.routes.openapi import IMAGE_BODY, JSON, SESSION_PATH, plain_router, query_parameters
from service.routes.schemas import Result, StillFacts

Facts = TypeVar("Facts", bound=FrameFacts)

router = plain_router("frames")

FRAMES_PATH = SESSION_PATH + "/frames"
_MAX_KEY_LENGTH = 255
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat of the last key gives its result again, without tracking.",
    "schema": {"type": "string", "maxLength": _MAX_KEY_LENGTH},
}


@router.post(
    FRAMES_PATH,
    response_model=Result,
    openapi_extra={
        "parameters": [*query_parameters(FrameFacts), _IDEMPOTENCY_KEY],
        "requestBody": IMAGE_BODY,
    },
)
async def track_frame(request: Request) -> Response:
    """Track the session's next frame."""
    session = await session_of(request)
    try:
        facts = _read_query(request, FrameFacts, FACTS_MEND)
        key = request.headers.get("idempotency-key")
        if key and len(key) > _MAX_KEY_LENGTH:
            detail = f"the Idempotency-Key is over {_MAX_KEY_LENGTH} characters; use a UUID"
            raise ProblemError(422, detail)
        session.lane.check_room()  # before the body is held, so that refusing is cheap
        with Claim(session.lane.buffers) as claim:
            frame = await _read_upload(request, claim, facts, "http")
            # An empty body is a repeat of nothing, whatever its key.
            result = await session.take(frame, key if claim.size_bytes else None)
            return Response(result, media_type=JSON)
    except ProblemError as problem:
        session.count_refusal(problem, "http")
        raise


@router.post(
    "/v1/faces",
    response_model=Result,
    openapi_extra={"parameters": query_parameters(StillFacts), "requestBody": IMAGE_BODY},
)
async def find_faces(request: Request) -> Response:
    """Find every face in one still image, with no session."""
    parts = parts_of(request)
    parts.keys.owner(request)
    facts = _read_query(request, StillFacts, f"besides min_face_px and max_faces, {FACTS_MEND}")
    parts.stills.lane.check_room()
    with Claim(parts.stills.lane.buffers) as claim:
        frame = await _read_upload(request, claim, facts, "still")
        result = await parts.stills.take(
            frame, min_face_px=facts.min_face_px, max_faces=facts.max_faces
        )
    return Response(result, media_type=JSON)


def _read_query(request: Request, model: type[Facts], mend: str) -> Facts:
    query = parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if len(values := dict(query)) < len(query):
        raise ProblemError(422, f"the query names a parameter twice; {mend}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise invalid(error, "the query", mend) from None


async def _read_upload(
    request: Request, claim: Claim, facts: FrameFacts, transport: Transport
) -> Upload:
    max_bytes = parts_of(request).settings.max_body_bytes
    read = read_pixels if facts.pixels else read_body
    body = await read(request, claim, max_bytes, "scale the image down, or send it as JPEG")
    return Upload(body, facts, transport, request.headers.get("content-type", ""))
