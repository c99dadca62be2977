"""WebRTC signalling by WHIP (RFC 9725)."""

from contextlib import suppress
from email.utils import quote
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from service.api.access import (
    SESSION_PATH,
    OpenSession,
    SessionId,
    runtime_of,
    session_of,
    session_url,
)
from service.api.bodies import read_text
from service.api.errors import problems
from service.problems import ProblemError
from service.settings import Settings

router = APIRouter(
    prefix=SESSION_PATH + "/webrtc", tags=["streams"], responses=problems(401, 403, 404, 422, 503)
)

_SDP = "application/sdp"
ACCEPT_POST = {"Accept-Post": _SDP}
_SDP_TEXT = {_SDP: {"schema": {"type": "string"}, "example": "v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\n"}}
_MEND = f"send the SDP text of an offer as the body, with Content-Type: {_SDP}"
_ConnectionId = Annotated[str, Path(description="From the answer's `Location`.")]


@router.post(
    "",
    status_code=201,
    response_class=Response,
    responses={
        201: {"description": "The SDP answer.", "content": _SDP_TEXT},
        **problems(400, 408, 413, 415, 429),
    },
    openapi_extra={"requestBody": {"required": True, "content": _SDP_TEXT}},
)
async def publish_video(request: Request, session: OpenSession) -> Response:
    """Answer an offer of VP8 or H.264 video, which replaces the session's earlier publisher.

    Results return on a data channel named `results`, if the offer has one.
    """
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _SDP:
        raise ProblemError(415, f"WHIP needs its own Content-Type; {_MEND}")
    offer, runtime = await read_text(request, _MEND), runtime_of(request)
    connection_id, answer = await runtime.peers.answer(session, offer, request.scope["server"][0])
    location = f"{session_url(request, session)}/webrtc/{connection_id}"
    response = Response(answer, 201, {"Location": location}, _SDP)
    _link_ice_servers(response, runtime.settings)
    return response


@router.options("", response_class=Response)
async def describe_endpoint(request: Request, _: SessionId) -> Response:
    """Those who may use the session also get the STUN and TURN servers, in `Link` headers."""
    response = Response(headers={**ACCEPT_POST, "Allow": "GET, OPTIONS, POST"})
    with suppress(ProblemError):
        await session_of(request)
        _link_ice_servers(response, runtime_of(request).settings)
    return response


@router.get("", status_code=204)
async def probe_endpoint(_: OpenSession) -> None:
    """WHIP asks for an empty success here."""


@router.get("/{connection}", status_code=204)
async def probe_connection(
    request: Request, session: OpenSession, connection: _ConnectionId
) -> None:
    """An empty success while the connection is open."""
    runtime_of(request).peers.find(session, connection)


@router.delete("/{connection}", response_class=Response)
async def stop_publishing(
    request: Request, session: OpenSession, connection: _ConnectionId
) -> Response:
    """Close the connection. The session stays."""
    await runtime_of(request).peers.hang_up(session, connection)
    return Response()  # 200, since OBS takes 204 for a failure


def _link_ice_servers(response: Response, settings: Settings) -> None:
    login = {"username": settings.turn_username, "credential": settings.turn_password}
    for url in settings.ice_servers:
        values = {"rel": "ice-server", **(login if url.startswith("turn") else {})}
        parameters = [f'{name}="{quote(value)}"' for name, value in values.items() if value]
        response.headers.append("Link", "; ".join([f"<{url}>", *parameters]))
