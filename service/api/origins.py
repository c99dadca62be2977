"""Keeping the pages of other web sites out, in a way that tells their authors why."""

import logging
import re
from collections.abc import Iterable
from functools import lru_cache

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from service.api.whip import ACCEPT_POST
from service.problems import ProblemError
from service.settings import is_loopback

logger = logging.getLogger(__name__)

_MAX_LOGGED_ORIGINS = 100
_MAX_ORIGIN_LENGTH = 200
_WHIP_PATH = re.compile(r"/v1/sessions/[^/]+/webrtc")


class OriginCheck:
    """Refuses pages of other origins and, where nothing else guards the server, foreign Host
    names, under which such a page could pass as our own (DNS rebinding).

    CORS is granted to every origin, since a browser would otherwise hide the refusal from the
    page. The refusal, and the browser module's files, are all that an unlisted origin gets.
    """

    def __init__(self, app: ASGIApp, origins: Iterable[str], loopback_only: bool) -> None:
        self._app = app
        self._origins = frozenset(origins)
        self._loopback_only = loopback_only
        self._logged: set[str] = set()
        self._cors, self._whip_cors = _with_cors(self._check), _with_cors(self._check)
        self._whip_cors.preflight_headers.update(ACCEPT_POST)  # WHIP wants it of every OPTIONS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_whip = scope.get("method") == "OPTIONS" and _WHIP_PATH.fullmatch(_own_path(scope))
        await (self._whip_cors if is_whip else self._cors)(scope, receive, send)

    async def _check(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if self._loopback_only and not _names_loopback(host):
            refusal = (
                "with no key set, the Host must be localhost or a loopback address; "
                "set STEADYFACE_API_KEYS to serve under another name"
            )
        elif origin and not self._allows(origin, host) and not _is_for_the_module(scope):
            origin = origin[:_MAX_ORIGIN_LENGTH]
            refusal = f"the origin {origin} may not call; add it to STEADYFACE_CORS_ORIGINS"
            if origin not in self._logged and len(self._logged) < _MAX_LOGGED_ORIGINS:
                self._logged.add(origin)
                logger.warning(refusal, extra={"origin": origin})
        else:
            return await self._app(scope, receive, send)
        return await ProblemError(403, refusal).response()(scope, receive, send)

    def _allows(self, origin: str, host: str) -> bool:
        return origin.partition("://")[2] == host or bool(self._origins & {origin, "*"})


def _with_cors(app: ASGIApp) -> CORSMiddleware:
    return CORSMiddleware(
        app,
        allow_origin_regex=".*",
        allow_methods=["*"],
        allow_headers=["Authorization", "Content-Type", "Idempotency-Key"],
        expose_headers=["Accept-Post", "Link", "Location", "Retry-After"],
        allow_private_network=True,
    )


def _is_for_the_module(scope: Scope) -> bool:
    return _own_path(scope).startswith("/static/")


def _own_path(scope: Scope) -> str:
    """Less the part at which the application is mounted."""
    return str(scope["path"].removeprefix(scope.get("root_path", "")))


@lru_cache(maxsize=16)
def _names_loopback(host_header: str) -> bool:
    # No page can have the name that Starlette's TestClient uses: it is in nobody's DNS.
    name = re.sub(r":\d+$", "", host_header).strip("[]")
    return is_loopback(name) or name == "testserver"
