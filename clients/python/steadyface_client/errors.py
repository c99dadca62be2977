"""What the client raises."""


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
