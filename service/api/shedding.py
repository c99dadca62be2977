"""Refusing a frame for which there is no room, before it is routed.

Under overload most requests are such frames. Routing one costs several times what refusing it does,
and all of that time is lost to tracking.
"""

import re
import time

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from service.api.access import SESSION_PATH, own_path
from service.problems import ProblemError
from service.runtime import Runtime
from service.sessions.session import Name, Session

_FRAMES_PATH = re.compile(SESSION_PATH.format(id="([^/]+)") + "/frames")


class LoadShedding:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session = self._session_of_frame(scope) if self._runtime.workers.waiting else None
        if session and (problem := session.lane.refusal()):
            session.used_at = time.monotonic()
            session.count_refusal(problem, "http")
            return await problem.response()(scope, receive, send)
        return await self._app(scope, receive, send)

    def _session_of_frame(self, scope: Scope) -> Session | None:
        """None leaves the request, and whatever is wrong with it, to the routes."""
        if scope.get("method") != "POST" or not (path := _FRAMES_PATH.fullmatch(own_path(scope))):
            return None
        try:
            caller = self._runtime.keys.caller(HTTPConnection(scope))
            if session := self._runtime.registry.sessions.get(Name(caller.owner, path[1])):
                caller.must_match(session.token)
        except ProblemError:
            return None
        return session
