"""Liveness, readiness and metrics."""

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service.parts import parts_of
from service.problems import ProblemError
from service.routes.openapi import JSON, TEXT, plain_router
from service.routes.schemas import Health

router = plain_router("operation")

_OK = b'{"status":"ok"}'


@router.get("/healthz", response_model=Health, openapi_extra={"security": []})
async def liveness(request: Request) -> Response:
    """The process answers."""
    return Response(_OK, media_type=JSON)


@router.get("/readyz", response_model=Health, openapi_extra={"security": []})
async def readiness(request: Request) -> Response:
    """The server wants traffic. An outage of Redis does not change that."""
    if parts_of(request).is_draining:
        raise ProblemError(503, "this server is shutting down; use another replica")
    return Response(_OK, media_type=JSON)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": TEXT}}})
async def read_metrics(request: Request) -> Response:
    """Prometheus metrics."""
    parts_of(request).keys.owner(request)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
