"""Errors as RFC 9457 problem documents, whose `detail` names the cause and the mend."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import orjson
from starlette.responses import Response

from service import metrics
from service.media.errors import TooManyPixelsError, UnsupportedFormatError

MEDIA_TYPE = "application/problem+json"
_RETRY_AFTER = {"Retry-After": "1"}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: _RETRY_AFTER,
    503: _RETRY_AFTER,
}
_STATUSES: dict[type, int] = {TooManyPixelsError: 413, UnsupportedFormatError: 415}
_MAX_QUOTED_CHARACTERS = 40


class ProblemError(Exception):
    """Something to tell the caller, over any transport."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail

    @property
    def is_overload(self) -> bool:
        """Whether the same request may succeed a moment later."""
        return self.status in (429, 503)

    def report(self) -> bytes:
        """The document to send. Each one is counted."""
        metrics.PROBLEMS.labels(self.status).inc()
        title = HTTPStatus(self.status).phrase
        return orjson.dumps(
            {"type": "about:blank", "title": title, "status": self.status, "detail": self.detail}
        )

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        return Response(
            self.report(), self.status, headers or _HEADERS.get(self.status), MEDIA_TYPE
        )


def invalid(fault: Mapping[str, Any], subject: str, mend: str) -> ProblemError:
    """Something that pydantic found wrong with a caller's values."""
    name = ".".join(map(str, fault["loc"]))[:_MAX_QUOTED_CHARACTERS] or subject
    status = 400 if fault["type"] == "json_invalid" else 422
    return ProblemError(status, f"{name}: {fault['msg'].removeprefix('Value error, ')}; {mend}")


def bad_input(error: Exception) -> ProblemError:
    """A picture or a video that gave no frame."""
    return ProblemError(_STATUSES.get(type(error), 400), str(error))


def abandoned() -> ProblemError:
    """Nobody reads this one. As an overload, it counts its frame as dropped."""
    return ProblemError(503, "the caller left before its request was done")


def unknown_session() -> ProblemError:
    return ProblemError(
        404,
        "there is no such session: it was deleted, expired while idle, or never existed; "
        "create one with POST /v1/sessions",
    )


def internal_fault() -> ProblemError:
    return ProblemError(500, "the server failed on this request; its log has the cause")
