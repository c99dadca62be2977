"""WebRTC signalling by WHIP (RFC 9725)."""

from fastapi import Request, Response

from service.parts import parts_of, session_of
from service.problems import ProblemError
from service.routes.bodies import read_text
from service.routes.openapi import SESSION_PATH, TEXT, plain_router

router = plain_router("streams")

_SDP = "application/sdp"
_MEND = f"send the SDP text of an offer as the body, with Content-Type: {_SDP}"


@router.post(
    SESSION_PATH + "/webrtc",
    status_code=201,
    response_class=Response,
    responses={201: {"description": "The SDP answer.", "content": {_SDP: TEXT}}},
    openapi_extra={"requestBody": {"required": True, "content": {_SDP: TEXT}}},
)
async def publish_video(request: Request) -> Response:
    """Answer an offer of VP8 or H.264 video, which replaces the session's earlier publisher.

    Results return on a data channel named `results`, if the offer has one.
    """
    session = await session_of(request)
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _SDP:
        raise ProblemError(415, f"WHIP needs its own Content-Type; {_MEND}")
    offer = await read_text(request, _MEND)
    local_address = request.scope["server"][0]
    connection_id, answer = await parts_of(request).peers.answer(session, offer, local_address)
    location = f"{SESSION_PATH.format(id=session.name.id)}/webrtc/{connection_id}"
    return Response(answer, 201, {"Location": location}, _SDP)


@router.get(SESSION_PATH + "/webrtc", status_code=204)
async def probe_endpoint(request: Request) -> Response:
    """WHIP asks for an empty success here."""
    await session_of(request)
    return Response(status_code=204)


@router.get(SESSION_PATH + "/webrtc/{connection}", status_code=204)
async def probe_connection(request: Request) -> Response:
    """An empty success while the connection is open."""
    session = await session_of(request)
    parts_of(request).peers.check_open(session, request.path_params["connection"])
    return Response(status_code=204)


@router.delete(SESSION_PATH + "/webrtc/{connection}", response_class=Response)
async def stop_publishing(request: Request) -> Response:
    """Close the connection. The session stays."""
    session = await session_of(request)
    await parts_of(request).peers.hang_up(session, request.path_params["connection"])
    return Response()  # 200, since OBS takes 204 for a failure
