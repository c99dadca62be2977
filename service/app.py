"""The web application: plain ASGI, which any server can run and any application can mount."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.api import (
    demo,
    events,
    frames,
    health,
    mesh,
    sessions,
    sources,
    videos,
    websocket,
    whip,
)
from service.api.errors import HANDLERS
from service.api.origins import OriginCheck
from service.kernels import load_kernels
from service.runtime import Runtime
from service.settings import Settings, read_settings
from tracker import load_models


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service, with its models warm. By default, STEADYFACE_* variables give the settings."""
    settings = settings or read_settings()
    models = load_models(settings.models)
    load_kernels(models)
    app = FastAPIOffline(
        title="Steadyface",
        summary="Face tracking: 68 landmarks, head pose and a stable id for each face.",
        version=version("steadyface"),
        lifespan=_lifespan,
        exception_handlers=HANDLERS,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call a third party
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.runtime = Runtime(settings, models)
    for module in (frames, videos, mesh, sessions, websocket, events, whip, sources, health, demo):
        app.include_router(module.router)
    is_unguarded = not (settings.api_keys or settings.open)
    app.add_middleware(OriginCheck, settings.cors_origins, loopback_only=is_unguarded)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.runtime.start()
    yield
    await app.state.runtime.stop()
