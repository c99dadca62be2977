"""What the client raises."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx


class SteadyfaceError(Exception):
    """Base of all failures. `status` is the HTTP status, or None where no reply came."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status


class RequestError(SteadyfaceError):
    """The service refused a frame, a box or an option. The session is as it was."""


class AccessError(SteadyfaceError):
    """The key or token is missing, wrong, or not enough for this call."""


class SessionExpiredError(SteadyfaceError):
    """The session sat idle too long, was deleted, or never existed. Open a new one."""


class UnavailableError(SteadyfaceError):
    """The service could not be reached, or was still busy when the time for retries ran out."""


def error_for(status: int, detail: str) -> SteadyfaceError:
    if status in (401, 403):
        return AccessError(detail, status)
    if status in (408, 429) or status >= 500:
        return UnavailableError(detail, status)
    return RequestError(detail, status)


@contextmanager
def breaks_as_unavailable() -> Iterator[None]:
    """For a reply that cannot be asked for again from where it broke off."""
    try:
        yield
    except httpx.TransportError as error:
        raise UnavailableError(f"the reply broke off ({error!r}); send the video again") from error
