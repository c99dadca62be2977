"""Who is calling: keys, session tokens, and the checks that keep other web sites out."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from service.problems import ProblemError
from service.settings import is_loopback

_TOKEN = re.compile(r"([0-9a-f]{16})\.[\w-]{32}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Caller:
    owner: str
    """An opaque name. Each owner has sessions, and names for them, of its own."""
    token: str | None = None
    """Set if the caller showed a session's token instead of a key."""

    def must_match(self, session_token: str) -> None:
        if self.token is not None and not secrets.compare_digest(self.token, session_token):
            raise ProblemError(401, "this token opens another session; use this session's own")


def new_token(owner: str) -> str:
    """A token begins with its owner, which is how its session is found without a key."""
    return f"{owner}.{secrets.token_urlsafe(24)}"


class Keys:
    """With no key at all, every caller is let in as the same owner."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._callers = {}
        for entry in entries:
            name, _, key = entry.rpartition(":")
            self._callers[_digest(key)] = Caller(_opaque(name or f":{key}"))
        self._owners = {caller.owner for caller in self._callers.values()}
        self._anyone = None if self._callers else Caller(_opaque(""))

    def caller(self, connection: HTTPConnection, *, token_in_query: bool = False) -> Caller:
        """The holder of a key or a token. The token is checked when its session is found."""
        if self._anyone:
            return self._anyone
        scheme, _, credential = connection.headers.get("authorization", "").partition(" ")
        credential = credential.strip() if scheme.lower() == "bearer" else ""
        # Looking up a digest tells an observer of the timing nothing about the key.
        if caller := self._callers.get(_digest(credential)):
            return caller
        mend = "send Authorization: Bearer with a key of this server or the session's token"
        if token_in_query:
            credential = credential or connection.query_params.get("token", "")
            mend += "; ?token= takes the token, never a key"
        if (token := _TOKEN.fullmatch(credential)) and token[1] in self._owners:
            return Caller(token[1], credential)
        raise ProblemError(401, f"the credential is {'wrong' if credential else 'missing'}; {mend}")

    def owner(self, connection: HTTPConnection) -> str:
        """The holder of a key."""
        caller = self.caller(connection)
        if caller.token is not None:
            raise ProblemError(401, "a token opens one session alone; this request needs a key")
        return caller.owner


class OriginCheck:
    """Refuses pages of other origins and, where nothing else guards the server, foreign Host
    names, under which such a page could pass as our own (DNS rebinding)."""

    def __init__(self, app: ASGIApp, origins: Iterable[str], loopback_only: bool) -> None:
        self._app = app
        self._origins = frozenset(origins)
        self._loopback_only = loopback_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if self._loopback_only and not _names_loopback(host):
            refusal = (
                "with no key set, the Host must be localhost or a loopback address; "
                "set STEADYFACE_API_KEYS to serve under another name"
            )
        elif origin and origin.partition("://")[2] != host and not self._origins & {origin, "*"}:
            refusal = "pages of this origin may not call; add it to STEADYFACE_CORS_ORIGINS"
        else:
            return await self._app(scope, receive, send)
        return await ProblemError(403, refusal).response()(scope, receive, send)


@lru_cache(maxsize=16)
def _names_loopback(host_header: str) -> bool:
    return is_loopback(re.sub(r":\d+$", "", host_header).strip("[]"))


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _opaque(name: str) -> str:
    # Browsers see this in tokens, and a key with no owner is its own name: so a slow hash.
    return hashlib.pbkdf2_hmac("sha256", name.encode(), b"steadyface owner", 20_000, 8).hex()
