"""Creating, reading, changing and deleting sessions."""

import re
import secrets
from dataclasses import asdict
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Request, Response

from service.api.access import (
    SESSION_PATH,
    KeyHolder,
    OpenSession,
    SessionId,
    runtime_of,
    session_url,
)
from service.api.bodies import JsonRoute
from service.api.errors import problems
from service.api.schemas import (
    FollowBox,
    OpenedSession,
    SessionList,
    SessionOptions,
    SessionState,
    SessionSummary,
)
from service.problems import ProblemError
from service.sessions.registry import Summary
from service.sessions.session import ID_PATTERN, Name, Session
from tracker import Options

router = APIRouter(
    tags=["sessions"], route_class=JsonRoute, responses=problems(400, 401, 403, 413, 422, 503)
)

_GivenOptions = Annotated[SessionOptions, Body(default_factory=SessionOptions)]
_NO_STORE = {"Cache-Control": "no-store"}
# The latest result must not gain nulls for the fields that nobody asked for.
_AS_SENT: dict[str, Any] = {"response_model_exclude_unset": True}


@router.post("/v1/sessions", status_code=201, **_AS_SENT)
async def create_session(
    request: Request, response: Response, caller: KeyHolder, options: _GivenOptions
) -> OpenedSession:
    """Create a session. Its token opens this session alone, and may be given to a browser."""
    return await put_session(request, response, caller, secrets.token_hex(12), options)


@router.put(SESSION_PATH, responses={201: {"model": OpenedSession}, **problems(429)}, **_AS_SENT)
async def put_session(
    request: Request,
    response: Response,
    caller: KeyHolder,
    session_id: SessionId,
    options: _GivenOptions,
) -> OpenedSession:
    """Create a session under this name or, if it exists, put these options in force."""
    if not re.fullmatch(ID_PATTERN, session_id):
        raise ProblemError(
            422,
            "a session's name is up to 64 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or digit",
        )
    registry, values = runtime_of(request).registry, options.model_dump()
    if session := await registry.create(Name(caller.owner, session_id), Options(**values)):
        response.status_code = 201
        response.headers["Location"] = session_url(request, session)
    else:
        session = await registry.find(caller, session_id)
        await registry.change(session, values)
    return OpenedSession(**dict(_state(session, response)), token=session.token)


@router.get("/v1/sessions")
async def list_sessions(request: Request, caller: KeyHolder) -> SessionList:
    """The sessions of the key's owner."""
    summaries = await runtime_of(request).registry.summaries(caller.owner)
    return SessionList(sessions=[_describe(each) for each in sorted(summaries)])


@router.get(SESSION_PATH, responses=problems(404), **_AS_SENT)
async def get_session(response: Response, session: OpenSession) -> SessionState:
    """Options, counters and the latest result."""
    return _state(session, response)


@router.patch(SESSION_PATH, responses=problems(404, 429), **_AS_SENT)
async def change_session(
    request: Request, response: Response, session: OpenSession, changes: _GivenOptions
) -> SessionState:
    """Change the options that are named, from the next frame on."""
    await runtime_of(request).registry.change(session, changes.model_dump(exclude_unset=True))
    return _state(session, response)


@router.delete(SESSION_PATH, status_code=204, responses=problems(404))
async def delete_session(request: Request, session: OpenSession) -> None:
    """End the session, its streams and its token."""
    await runtime_of(request).registry.delete(session)


@router.post(SESSION_PATH + "/follow", status_code=204, responses=problems(404, 429))
async def follow_face(request: Request, session: OpenSession, box: FollowBox) -> None:
    """Follow the face in this box from the next frame on, whichever way that frame comes."""
    await runtime_of(request).registry.follow(session, (box.x, box.y, box.width, box.height))


def _describe(summary: Summary) -> SessionSummary:
    return SessionSummary.model_validate(
        {"id": summary.id, "options": asdict(summary.options), "counters": asdict(summary.progress)}
    )


def _state(session: Session, response: Response) -> SessionState:
    response.headers.update(_NO_STORE)
    summary = _describe(Summary(session.name.id, session.options, session.progress))
    latest = session.progress.result
    return SessionState(**dict(summary), result=orjson.loads(latest) if latest else None)
