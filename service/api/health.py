"""Liveness, readiness and metrics."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service import metrics
from service.api.access import needs_key, runtime_of
from service.api.errors import problems
from service.api.schemas import Health
from service.problems import ProblemError

router = APIRouter(tags=["operation"], responses=problems(403))


@router.get("/healthz")
async def liveness() -> Health:
    """The process answers."""
    return Health(status="ok")


@router.get("/readyz", responses=problems(503))
async def readiness(request: Request) -> Health:
    """The server wants traffic. An outage of Redis does not change that."""
    if runtime_of(request).is_draining:
        raise ProblemError(503, "this server is shutting down; use another replica")
    return Health(status="ok")


@router.get(
    "/metrics", response_class=PlainTextResponse, dependencies=[needs_key], responses=problems(401)
)
async def read_metrics() -> Response:
    """Prometheus metrics."""
    metrics.TASKS.set(len(asyncio.all_tasks()))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
