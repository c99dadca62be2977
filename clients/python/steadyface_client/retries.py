"""Which failures are worth another try and when, and what the others mean."""

import random
import time

import httpx

from steadyface_client.errors import (
    SessionExpiredError,
    SteadyfaceError,
    UnavailableError,
    error_for,
)

# Too busy, or a proxy whose replica has just gone.
_PASSING_STATUSES = {408, 429, 502, 503, 504}
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 1.0

# Between one event stream's end and the next one's start.
RECONNECT_PAUSE_S = 0.1


class Retries:
    """The tries of one call."""

    def __init__(self, session_id: str | None, patience_s: float, *, ever_answered: bool) -> None:
        self._session_id = session_id
        self._patience_s = patience_s
        self._ever_answered = ever_answered
        self._deadline: float | None = None
        self._backoff_s = _FIRST_PAUSE_S

    def pause_after(self, failure: httpx.Response | httpx.TransportError) -> float:
        """Seconds to wait before the next try. Raises if there should be none."""
        # At random, so that the callers of a lost replica do not all return at once.
        pause_s = self._backoff_s * random.uniform(0.5, 1)
        self._backoff_s = min(2 * self._backoff_s, _LONGEST_PAUSE_S)
        if isinstance(failure, httpx.Response):
            error = self._meaning(failure)
            asked = failure.headers.get("Retry-After", "")
            pause_s += int(asked) if asked.isdecimal() else 0
            passing = failure.status_code in _PASSING_STATUSES
        else:
            address = failure.request.url.netloc.decode()
            error = UnavailableError(
                f"no reply from {address} ({failure!r}); check the URL, and that the service runs"
            )
            error.__cause__ = failure
            # An address that has never answered is more likely wrong than restarting.
            passing = self._ever_answered or not isinstance(failure, httpx.ConnectError)
        now = time.monotonic()
        self._deadline = self._deadline or now + self._patience_s
        if not passing or now + pause_s > self._deadline:
            raise error
        return pause_s

    def _meaning(self, response: httpx.Response) -> SteadyfaceError:
        status = response.status_code
        is_problem = response.headers.get("Content-Type", "").startswith("application/problem+json")
        unexplained = f"{response.request.url} answered {status} {response.reason_phrase}"
        detail = response.json()["detail"] if is_problem else unexplained
        if status == 404 and self._session_id is not None:
            return SessionExpiredError(
                f"session {self._session_id!r} has expired or was deleted; open a new one", status
            )
        return error_for(status, detail)
