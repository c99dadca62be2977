"""Every failure of a request as a problem document, and how /docs describes them."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.routing import Match

from service.api.schemas import Problem
from service.problems import MEDIA_TYPE, ProblemError, internal_fault, invalid, unknown_session

# What each status means, and a `detail` that goes with it.
_MEANINGS = {
    400: ("The body is empty, malformed or damaged.", "the JPEG image is truncated or damaged"),
    401: ("The key or token is missing or wrong.", "the credential is missing"),
    403: ("The origin or Host is not allowed.", "the origin https://a.example may not call"),
    404: ("It was deleted, has expired, or is another owner's.", unknown_session().detail),
    408: ("The body came too slowly.", "the data came too slowly"),
    413: ("Too many bytes or pixels.", "the body is over the limit of 64,000,000 bytes"),
    415: ("The body is of a kind that is not read.", "this is a PDF document"),
    422: ("A value is unknown or out of range.", "max_faces: Input should be a valid integer"),
    429: ("Too much of this caller's is waiting.", "16 frames are already waiting in this queue"),
    503: ("The server is full or stopping, or Redis is down.", "the server is full; retry shortly"),
}
_METHODS = ("DELETE", "GET", "OPTIONS", "PATCH", "POST", "PUT")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route or a router that may fail in these ways."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in statuses:
        meaning, detail = _MEANINGS[status]
        example = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
        content = {"schema": Problem.model_json_schema(), "example": example.model_dump()}
        responses[status] = {"description": meaning, "content": {MEDIA_TYPE: content}}
    return responses


async def _tell_problem(request: Request, problem: ProblemError) -> Response:
    if session := getattr(request.state, "sender", None):
        session.count_refusal(problem, "http")
    return problem.response()


async def _tell_fault(request: Request, error: Exception) -> Response:
    return internal_fault().response()


async def _tell_invalid(request: Request, error: RequestValidationError) -> Response:
    fault = error.errors()[0]
    place, *name = fault["loc"]
    problem = invalid({**fault, "loc": name}, f"the {place}", _mend(request.scope["route"], place))
    return await _tell_problem(request, problem)


def _mend(route: APIRoute, place: str) -> str:
    fields = {"body": route.dependant.body_params, "query": route.dependant.query_params}
    models = [field.field_info.annotation for field in fields.get(place, [])]
    names = [name for model in models for name in getattr(model, "model_fields", ())]
    if not names:
        return "/docs describes this request"
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"{'send a JSON object with' if place == 'body' else 'the query takes'} {listed}"


async def _tell_refusal(request: Request, error: HTTPException) -> Response:
    """What FastAPI refuses by itself."""
    if error.status_code == 400:
        return ProblemError(400, "the body cannot be read as JSON; send UTF-8").response()
    if error.status_code != 405:
        detail = "nothing is served at this path; /docs lists the routes"
        return ProblemError(error.status_code, detail).response()
    # The router names only the methods of the first route that matched.
    scopes = ({**request.scope, "method": method} for method in _METHODS)
    allowed = ", ".join(
        scope["method"]
        for scope in scopes
        if any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)
    )
    return ProblemError(405, f"this path takes only {allowed}").response({"Allow": allowed})


HANDLERS: dict[Any, Any] = {
    ProblemError: _tell_problem,
    RequestValidationError: _tell_invalid,
    HTTPException: _tell_refusal,
    Exception: _tell_fault,
}
