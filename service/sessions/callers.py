"""Who is calling: keys, and session tokens."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from service.problems import ProblemError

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

    def caller(self, connection: HTTPConnection, query_token: str | None = None) -> Caller:
        """The holder of a key or a token. The token is checked when its session is found."""
        if self._anyone:
            return self._anyone
        scheme, _, credential = connection.headers.get("authorization", "").partition(" ")
        credential = credential.strip() if scheme.lower() == "bearer" else ""
        # Looking up a digest tells an observer of the timing nothing about the key.
        if caller := self._callers.get(_digest(credential)):
            return caller
        mend = "send Authorization: Bearer with a key of this server or the session's token"
        if query_token is not None:
            credential = credential or query_token
            mend += "; ?token= takes the token, never a key"
        if (token := _TOKEN.fullmatch(credential)) and token[1] in self._owners:
            return Caller(token[1], credential)
        raise ProblemError(401, f"the credential is {'wrong' if credential else 'missing'}; {mend}")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _opaque(name: str) -> str:
    # Browsers see this in tokens, and a key with no owner is its own name: so a slow hash.
    return hashlib.pbkdf2_hmac("sha256", name.encode(), b"steadyface owner", 20_000, 8).hex()
