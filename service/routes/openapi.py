"""Routes that read their own requests, and how the OpenAPI document still describes them.

A route here is a function from a request to a response. FastAPI's parameter injection would
read whole bodies before any limit or key is checked, and cost a tenth of a frame's time.
"""

from collections.abc import Callable, Coroutine
from typing import Any, TypeAlias

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from service.problems import MEDIA_TYPE
from service.routes.schemas import Problem
from service.sessions.session import ID_PATTERN

Json: TypeAlias = dict[str, Any]

SESSION_PATH = "/v1/sessions/{id}"
JSON = "application/json"
TEXT: Json = {"schema": {"type": "string"}}

_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"image": _BINARY}}
IMAGE_BODY: Json = {
    "description": "A JPEG, PNG, WebP, BMP or TIFF image, or raw pixels. Any field name will do.",
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _BINARY},
        "multipart/form-data": {"schema": _FORM},
    },
}


class _PlainRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def plain_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag], route_class=_PlainRoute, generate_unique_id_function=lambda route: route.name
    )


def json_body(model: type[BaseModel], *, required: bool = False) -> Json:
    content = {JSON: {"schema": model.model_json_schema()}}
    return {"requestBody": {"required": required, "content": content}}


def query_parameters(model: type[BaseModel]) -> list[Json]:
    parameters = []
    for name, schema in model.model_json_schema()["properties"].items():
        description = schema.pop("description", "")
        without_null = schema.get("anyOf", [schema])[0]
        parameters.append(
            {"name": name, "in": "query", "description": description, "schema": without_null}
        )
    return parameters


def complete_document(api: FastAPI, *, needs_key: bool) -> None:
    """Add what all routes share, when the document is first asked for."""
    generate = api.openapi

    def document() -> Json:
        result = generate()
        if "securitySchemes" not in result["components"]:
            _add_shared_parts(result, needs_key)
        return result

    api.openapi = document  # type: ignore[method-assign]


def _add_shared_parts(document: Json, needs_key: bool) -> None:
    bearer = {"type": "http", "scheme": "bearer", "description": "A key, or a session's token."}
    document["components"]["securitySchemes"] = {"bearer": bearer}
    document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    name = {"type": "string", "pattern": ID_PATTERN}
    for path, operations in document["paths"].items():
        in_path = [
            {"name": part.strip("{}"), "in": "path", "required": True, "schema": name}
            for part in path.split("/")
            if part.startswith("{")
        ]
        for operation in operations.values():
            operation["parameters"] = in_path + operation.get("parameters", [])
            operation.setdefault("security", [{"bearer": []}] if needs_key else [])
            operation["responses"]["4XX"] = {"description": "A bad request.", "content": content}
            operation["responses"]["503"] = {"description": "Retry later.", "content": content}
