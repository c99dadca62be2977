"""Creating, reading, changing and deleting sessions."""

import re
import secrets

import orjson
from fastapi import Request, Response

from service.access import Caller
from service.parts import parts_of, session_of
from service.problems import ProblemError
from service.routes.bodies import read_json
from service.routes.openapi import JSON, SESSION_PATH, json_body, plain_router
from service.routes.schemas import (
    BOX_MEND,
    OPTIONS_MEND,
    FollowBox,
    OpenedSession,
    SessionList,
    SessionOptions,
    SessionState,
)
from service.sessions.registry import Summary
from service.sessions.session import ID_PATTERN, Name, Session
from tracker import Options

router = plain_router("sessions")

_TAKES_OPTIONS = json_body(SessionOptions)


@router.post(
    "/v1/sessions", status_code=201, response_model=OpenedSession, openapi_extra=_TAKES_OPTIONS
)
async def create_session(request: Request) -> Response:
    """Create a session. Its token opens this session alone, and may be given to a browser."""
    return await _open(request, secrets.token_hex(12))


@router.put(
    SESSION_PATH,
    response_model=OpenedSession,
    responses={201: {"model": OpenedSession}},
    openapi_extra=_TAKES_OPTIONS,
)
async def put_session(request: Request) -> Response:
    """Create a session under this name or, if it exists, put these options in force."""
    return await _open(request, request.path_params["id"])


@router.get("/v1/sessions", response_model=SessionList)
async def list_sessions(request: Request) -> Response:
    """The sessions of the key's owner."""
    parts = parts_of(request)
    summaries = await parts.registry.summaries(parts.keys.owner(request))
    sessions = [_describe(summary) for summary in sorted(summaries, key=lambda each: each.id)]
    return Response(orjson.dumps({"sessions": sessions}), media_type=JSON)


@router.get(SESSION_PATH, response_model=SessionState)
async def get_session(request: Request) -> Response:
    """Options, counters and the latest result."""
    return _state(await session_of(request))


@router.patch(SESSION_PATH, response_model=SessionState, openapi_extra=_TAKES_OPTIONS)
async def change_session(request: Request) -> Response:
    """Change the options that are named, from the next frame on."""
    session = await session_of(request)
    changes = await read_json(request, SessionOptions, OPTIONS_MEND)
    await parts_of(request).registry.change(session, changes.model_dump(exclude_unset=True))
    return _state(session)


@router.delete(SESSION_PATH, status_code=204)
async def delete_session(request: Request) -> Response:
    """End the session, its streams and its token."""
    await parts_of(request).registry.delete(await session_of(request))
    return Response(status_code=204)


@router.post(
    SESSION_PATH + "/follow", status_code=204, openapi_extra=json_body(FollowBox, required=True)
)
async def follow_face(request: Request) -> Response:
    """Follow the face in this box from the next frame on, whichever way that frame comes."""
    session = await session_of(request)
    box = await read_json(request, FollowBox, BOX_MEND)
    await parts_of(request).registry.follow(session, (box.x, box.y, box.width, box.height))
    return Response(status_code=204)


async def _open(request: Request, session_id: str) -> Response:
    parts = parts_of(request)
    owner = parts.keys.owner(request)
    if not re.fullmatch(ID_PATTERN, session_id):
        raise ProblemError(
            422,
            "a session's name is up to 64 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or digit",
        )
    options = (await read_json(request, SessionOptions, OPTIONS_MEND)).model_dump()
    if session := await parts.registry.create(Name(owner, session_id), Options(**options)):
        response = _state(session, status=201, token=session.token)
        response.headers["Location"] = SESSION_PATH.format(id=session_id)
        return response
    session = await parts.registry.find(Caller(owner), session_id)
    await parts.registry.change(session, options)
    return _state(session, token=session.token)


def _describe(summary: Summary) -> dict[str, object]:
    done = summary.progress
    counters = {"frames": done.frames, "dropped": done.dropped, "rejected": done.rejected}
    return {"id": summary.id, "options": summary.options, "counters": counters}


def _state(session: Session, status: int = 200, **more: str) -> Response:
    summary = Summary(session.name.id, session.options, session.progress)
    result = orjson.Fragment(session.progress.result or b"null")
    document = {"id": summary.id, **more, **_describe(summary), "result": result}
    return Response(orjson.dumps(document), status, {"Cache-Control": "no-store"}, JSON)
