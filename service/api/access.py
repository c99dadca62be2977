"""What a route depends on: the running service, its caller, and the session in its path."""

from typing import Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from service.problems import ProblemError
from service.runtime import Runtime
from service.sessions.callers import Caller
from service.sessions.session import Session

SESSION_PATH = "/v1/sessions/{id}"
SessionId = Annotated[str, Path(alias="id", examples=["door-camera"])]


def runtime_of(connection: HTTPConnection) -> Runtime:
    runtime: Runtime = connection.app.state.runtime
    runtime.start()  # a mounted application is told of no start-up
    return runtime


async def session_of(connection: HTTPConnection, query_token: str | None = None) -> Session:
    """The session that the path names, if the caller may use it."""
    runtime = runtime_of(connection)
    caller = runtime.keys.caller(connection, query_token)
    return await runtime.registry.find(caller, connection.path_params["id"])


def session_url(request: Request, session: Session) -> str:
    """Its path as callers see it, wherever the application is mounted."""
    return f"{request.scope.get('root_path', '')}{SESSION_PATH.format(id=session.name.id)}"


class _KeyHolder(HTTPBearer):
    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        caller = runtime_of(request).keys.caller(request)
        if caller.token is not None:
            raise ProblemError(401, "a token opens one session alone; this request needs a key")
        return caller


class _SessionUser(HTTPBearer):
    async def __call__(self, request: Request, _: SessionId) -> Session:  # type: ignore[override]
        return await session_of(request)


class _FrameSender(HTTPBearer):
    async def __call__(self, request: Request, _: SessionId) -> Session:  # type: ignore[override]
        # Any problem from here on is counted as a refused frame of this session.
        request.state.sender = session = await session_of(request)
        session.lane.check_room()  # before the query and the body, so that refusing is cheap
        return session


_SCHEME: dict[str, Any] = {"scheme_name": "bearer", "description": "A key, or a session's token."}
may_show_key = Depends(HTTPBearer(**_SCHEME, auto_error=False))
needs_key = Depends(_KeyHolder(**_SCHEME))
KeyHolder = Annotated[Caller, needs_key]
OpenSession = Annotated[Session, Depends(_SessionUser(**_SCHEME))]
SessionWithRoom = Annotated[Session, Depends(_FrameSender(**_SCHEME))]
