"""Each thing that can be asked of the service, as a request that is safe to send twice."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

from steadyface_client.errors import error_for
from steadyface_client.frames import File, Frame, PixelFormat, encode_frame, read_file
from steadyface_client.results import (
    Box,
    Options,
    Result,
    SessionInfo,
    SourceInfo,
    StillOptions,
    parse_result,
    parse_session,
    parse_source,
    parse_triangles,
)

# The service sends a comment on a quiet event stream, so longer silence is a dead connection.
_EVENT_SILENCE_S = 45


@dataclass(frozen=True, slots=True)
class Call[Reply]:
    method: str
    path: str
    parse: Callable[[Any], Reply]
    request: dict[str, Any] = field(default_factory=dict)
    """More arguments for httpx's `build_request`."""
    session_id: str | None = None
    """The session that must exist already."""

    def build(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        return http.build_request(self.method, self.path, **self.request)

    def read(self, response: httpx.Response) -> Reply:
        return self.parse(response.json() if response.content else None)


def http_settings(url: str, key: str | None, timeout_s: float) -> dict[str, Any]:
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"the service's URL must start with http:// or https://; got {url!r}")
    return {
        "base_url": url,
        "headers": {"Authorization": f"Bearer {key.strip()}"} if key else {},
        "timeout": timeout_s,
        # Each event stream holds a connection, and must not keep frames waiting for one.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=100),
    }


def open_session(name: str | None, options: Options) -> Call[tuple[str, str]]:
    """Gives the id and token. The id is picked here, so that a retry makes no second session."""
    path = _session_path(secrets.token_hex(16) if name is None else name)
    return Call("PUT", path, lambda reply: (reply["id"], reply["token"]), {"json": options})


def list_sessions() -> Call[list[SessionInfo]]:
    return Call("GET", "/v1/sessions", lambda reply: list(map(parse_session, reply["sessions"])))


def find_faces(image: Frame, pixels: PixelFormat | None, options: StillOptions) -> Call[Result]:
    body, query = encode_frame(image, pixels)
    query |= {name: value for name, value in options.items() if value is not None}
    return Call("POST", "/v1/faces", parse_result, {"content": body, "params": query})


def mesh_triangles() -> Call[list[tuple[int, int, int]]]:
    return Call("GET", "/v1/mesh", parse_triangles)


def track_video(video: File, options: Options) -> Call[None]:
    return Call("POST", "/v1/videos", _nothing, {"content": read_file(video), "params": options})


def video_result(line: str) -> Result:
    """Raises the problem that ends the results of a damaged video."""
    document = json.loads(line)
    if "detail" in document:
        raise error_for(document["status"], document["detail"])
    return parse_result(document)


def track(
    session_id: str, frame: Frame, timestamp_ms: float | None, pixels: PixelFormat | None
) -> Call[Result]:
    body, query = encode_frame(frame, pixels)
    if timestamp_ms is not None:
        query["timestamp_ms"] = float(timestamp_ms)
    once = {"Idempotency-Key": secrets.token_hex(16)}
    return _on(session_id, "POST /frames", parse_result, content=body, params=query, headers=once)


def follow(session_id: str, box: Sequence[float]) -> Call[None]:
    return _on(session_id, "POST /follow", _nothing, json=Box(*map(float, box))._asdict())


def configure(session_id: str, options: Options) -> Call[None]:
    return _on(session_id, "PATCH", _nothing, json=options)


def connect_source(session_id: str, url: str) -> Call[SourceInfo]:
    return _on(session_id, "PUT /source", parse_source, json={"url": url})


def describe_source(session_id: str) -> Call[SourceInfo]:
    """Its 404 may mean only that there is no camera, and so is left to explain itself."""
    return Call("GET", f"{_session_path(session_id)}/source", parse_source)


def disconnect_source(session_id: str) -> Call[None]:
    return _on(session_id, "DELETE /source", _nothing)


def describe(session_id: str) -> Call[SessionInfo]:
    return _on(session_id, "GET", parse_session)


def delete(session_id: str) -> Call[None]:
    return _on(session_id, "DELETE", _nothing)


def events(session_id: str) -> Call[None]:
    return _on(session_id, "GET /events", _nothing, timeout=_EVENT_SILENCE_S)


def results_in(event_line: str) -> list[Result]:
    """The result on one line of an event stream, if it holds one."""
    name, _, value = event_line.partition(":")
    return [parse_result(json.loads(value))] if name == "data" else []


def _on[Reply](
    session_id: str, route: str, parse: Callable[[Any], Reply], **request: Any
) -> Call[Reply]:
    method, _, suffix = route.partition(" ")
    return Call(method, _session_path(session_id) + suffix, parse, request, session_id)


def _session_path(session_id: str) -> str:
    return f"/v1/sessions/{quote(session_id, safe='')}"


def _nothing(_: object) -> None:
    return None
