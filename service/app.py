"""The web application: its routes, what stands in front of them, and its life span."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Match
from starlette.types import ASGIApp

from service import metrics
from service.access import OriginCheck
from service.parts import Parts
from service.problems import ProblemError, internal_fault
from service.routes import demo, events, frames, health, sessions, websocket, whip
from service.routes.openapi import complete_document
from service.routes.shortcut import Shortcut

_ROUTERS = (frames, sessions, websocket, events, whip, health, demo)


def build_app(parts: Parts) -> ASGIApp:
    settings = parts.settings
    api = FastAPIOffline(
        title="Steadyface",
        summary="Face tracking: 68 landmarks, head pose and a stable id for each face.",
        version=version("steadyface"),
        routes=[route for module in _ROUTERS for route in module.router.routes],
        lifespan=lambda _: _lifespan(parts),
        exception_handlers={
            ProblemError: _tell_problem,
            HTTPException: _tell_unrouted,
            Exception: _tell_fault,
        },
        redirect_slashes=False,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call a third party
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    complete_document(api, needs_key=bool(settings.api_keys))
    app: ASGIApp = Shortcut(api, frames.FRAMES_PATH, frames.track_frame)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "Idempotency-Key"],
            expose_headers=["Location", "Retry-After"],
            allow_private_network=True,
        )
    is_unguarded = not (settings.api_keys or settings.open)
    return OriginCheck(app, settings.cors_origins, loopback_only=is_unguarded)


@asynccontextmanager
async def _lifespan(parts: Parts) -> AsyncIterator[dict[str, Parts]]:
    metrics.SESSIONS.set_function(lambda: len(parts.registry.sessions))
    metrics.WAITING.set_function(lambda: parts.workers.waiting)
    metrics.BUFFERED.set_function(lambda: parts.workers.buffers.used_bytes)
    metrics.TASKS.set_function(lambda: len(asyncio.all_tasks()))
    maintenance = asyncio.create_task(parts.registry.maintain())
    yield {"parts": parts}
    maintenance.cancel()
    with suppress(asyncio.CancelledError):
        await maintenance
    await parts.close()


async def _tell_problem(request: Request, problem: ProblemError) -> Response:
    return problem.response()


async def _tell_fault(request: Request, error: Exception) -> Response:
    return internal_fault().response()


async def _tell_unrouted(request: Request, error: HTTPException) -> Response:
    if error.status_code != 405:
        detail = "nothing is served at this path; /docs lists the routes"
        return ProblemError(error.status_code, detail).response()
    # The router names only the methods of the first route that matched.
    methods = {
        method
        for route in request.app.routes
        if route.matches(request.scope)[0] is not Match.NONE
        for method in getattr(route, "methods", ())
    }
    allowed = ", ".join(sorted(methods or {"GET"}))
    return ProblemError(405, f"this path takes only {allowed}").response({"Allow": allowed})
