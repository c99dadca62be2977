"""The camera that the server reads into a session."""

from fastapi import APIRouter, Request

from service.api.access import SESSION_PATH, OpenSession, needs_key, runtime_of
from service.api.bodies import JsonRoute
from service.api.errors import problems
from service.api.schemas import Source, SourceState
from service.media.video import without_password

router = APIRouter(
    prefix=SESSION_PATH + "/source",
    tags=["streams"],
    route_class=JsonRoute,
    dependencies=[needs_key],
    responses=problems(400, 401, 403, 404, 413, 422, 429, 503),
)


@router.put("")
async def connect_camera(request: Request, session: OpenSession, source: Source) -> SourceState:
    """Read this RTSP camera into the session. Results come on the session's events."""
    await runtime_of(request).cameras.connect(session, source.url)
    return await get_camera(request, session)


@router.get("")
async def get_camera(request: Request, session: OpenSession) -> SourceState:
    """How the camera is doing."""
    camera = runtime_of(request).cameras.of(session)
    return SourceState(
        url=without_password(camera.url.text), state=camera.state, error=camera.error
    )


@router.delete("", status_code=204)
async def disconnect_camera(request: Request, session: OpenSession) -> None:
    """Stop reading the camera. The session stays."""
    await runtime_of(request).registry.set_source(session, None)
