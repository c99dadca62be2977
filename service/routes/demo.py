"""The demo page and its files. They hold no secret, so they need no key."""

from importlib.resources import files

from fastapi import Request, Response

from service.problems import ProblemError
from service.routes.openapi import plain_router

router = plain_router("demo")

_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
        "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@router.get("/", include_in_schema=False)
async def page(request: Request) -> Response:
    return _serve("index.html", "text/html")


@router.get("/static/{name}", include_in_schema=False)
async def static_file(request: Request) -> Response:
    name = request.path_params["name"]
    return _serve(name, _MEDIA_TYPES.get(name.rpartition(".")[2]))


def _serve(name: str, media_type: str | None) -> Response:
    # The name is compared with the folder's listing, and never made into a path.
    for file in files("service.demo").iterdir():
        if media_type and file.name == name:
            return Response(file.read_bytes(), headers=_HEADERS, media_type=media_type)
    raise ProblemError(404, "the demo has no such file")
