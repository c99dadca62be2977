"""The demo page and its files. They hold no secret, so they need no key."""

from importlib.resources import files

from fastapi import APIRouter, Response

from service.problems import ProblemError

router = APIRouter(include_in_schema=False)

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


@router.get("/")
async def page() -> Response:
    return _serve("index.html", "text/html")


@router.get("/static/{name}")
async def static_file(name: str) -> Response:
    return _serve(name, _MEDIA_TYPES.get(name.rpartition(".")[2]))


def _serve(name: str, media_type: str | None) -> Response:
    # The name is compared with the folder's listing, and never made into a path.
    for file in files("service.demo").iterdir():
        if media_type and file.name == name:
            return Response(file.read_bytes(), headers=_HEADERS, media_type=media_type)
    raise ProblemError(404, "the demo has no such file")
