"""A session's results as server-sent events, whichever way their frames came."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from service.api.access import SESSION_PATH, SessionId, may_show_key, runtime_of, session_of
from service.api.errors import problems
from service.api.schemas import EMPTY_RESULT
from service.sessions.registry import Registry
from service.sessions.session import Session, Stream

router = APIRouter(tags=["streams"], responses=problems(401, 403, 404, 422, 429, 503))

_MEDIA_TYPE = "text/event-stream"
_BACKLOG = 32  # results; a reader that falls further behind loses the oldest
_BACKLOG_BYTES = 2_100_000  # that many results of 32 faces, but fewer if they have meshes
_HEARTBEAT_S = 15  # keeps proxies from closing a quiet stream
_TOKEN = "The session's token, for EventSource, which cannot send headers."


@router.get(
    SESSION_PATH + "/events",
    response_class=Response,
    responses={200: {"content": {_MEDIA_TYPE: {"example": f"data: {EMPTY_RESULT}\n\n"}}}},
    dependencies=[may_show_key],
)
async def follow_results(
    request: Request, _: SessionId, token: Annotated[str, Query(description=_TOKEN)] = ""
) -> Response:
    """Each result from now on, as the data of one event."""
    return _EventResponse(runtime_of(request).registry, await session_of(request, token))


class _EventResponse(StreamingResponse):
    def __init__(self, registry: Registry, session: Session) -> None:
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(self._events(), headers=headers, media_type=_MEDIA_TYPE)
        self._registry = registry
        self._session = session
        self._backlog: deque[bytes] = deque(maxlen=_BACKLOG)
        self._has_news = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Attached before the headers go out: whoever has seen them misses no later result.
        stream = Stream("events", lambda ending: self._has_news.set(), self._add)
        with self._registry.attach(self._session, stream):
            await super().__call__(scope, receive, send)

    def _add(self, result: bytes) -> None:
        self._backlog.append(result)
        while sum(map(len, self._backlog)) > _BACKLOG_BYTES:
            self._backlog.popleft()
        self._has_news.set()

    async def _events(self) -> AsyncIterator[bytes]:
        yield b"retry: 500\n\n"
        while self._backlog or not self._session.ending:
            if self._backlog:
                yield b"data: %s\n\n" % self._backlog.popleft()
                continue
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_S):
                    await self._has_news.wait()
                continue
            yield b": still here\n\n"
