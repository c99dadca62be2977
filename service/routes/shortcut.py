"""A way past the framework's layers for the one route that is called thirty times a second."""

import logging
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from service.problems import ProblemError, internal_fault

logger = logging.getLogger(__name__)


class Shortcut:
    def __init__(
        self, app: ASGIApp, path: str, on_post: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app = app
        self._path = compile_path(path)[0]
        self._on_post = on_post

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = scope.get("method") == "POST" and self._path.fullmatch(scope["path"])
        if not match:
            return await self._app(scope, receive, send)
        scope["path_params"] = match.groupdict()
        try:
            response = await self._on_post(Request(scope, receive))
        except ProblemError as problem:
            response = problem.response()
        except Exception:
            logger.exception("a request failed")
            response = internal_fault().response()
        await response(scope, receive, send)
        return None
