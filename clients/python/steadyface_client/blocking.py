"""The client for plain, blocking code. One client may be shared by many threads."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Any, Self, Unpack

import httpx

from steadyface_client import calls
from steadyface_client.errors import SessionExpiredError, breaks_as_unavailable
from steadyface_client.frames import File, Frame, PixelFormat
from steadyface_client.results import Options, Result, SessionInfo, SourceInfo, StillOptions
from steadyface_client.retries import RECONNECT_PAUSE_S, Retries


class Client:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        key: str | None = None,
        *,
        timeout_s: float = 30,
        retry_for_s: float = 15,
        verify: SSLContext | bool = True,
    ) -> None:
        """`key` is an API key, or one session's token. `timeout_s` limits each try, and
        `retry_for_s` how long after its first failure a call is still tried again."""
        self._http = httpx.Client(**calls.http_settings(url, key, timeout_s), verify=verify)
        self._retry_for_s = retry_for_s
        self._ever_answered = False

    def session(self, name: str | None = None, **options: Unpack[Options]) -> Session:
        """Open a session. If one has this name already, it carries on with these options."""
        return Session(self, *self._call(calls.open_session(name, options)))

    def attach(self, session_id: str) -> Session:
        """A session that someone else opened. Leaving its `with` block does not delete it."""
        return Session(self, session_id)

    def sessions(self) -> list[SessionInfo]:
        return self._call(calls.list_sessions())

    def find_faces(
        self, image: Frame, *, pixels: PixelFormat | None = None, **options: Unpack[StillOptions]
    ) -> Result:
        """Every face in a still image."""
        return self._call(calls.find_faces(image, pixels, options))

    def mesh_triangles(self) -> list[tuple[int, int, int]]:
        """The corners of each triangle, as indices into a face's `mesh`."""
        return self._call(calls.mesh_triangles())

    def track_video(self, video: File, **options: Unpack[Options]) -> Generator[Result]:
        """Each frame's result, as it is made. `video` is a video file's bytes or path."""
        response = self._send(calls.track_video(video, options), stream=True)
        with closing(response), breaks_as_unavailable():
            yield from map(calls.video_result, response.iter_lines())

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call[Reply](self, call: calls.Call[Reply]) -> Reply:
        return call.read(self._send(call))

    def _send(self, call: calls.Call[Any], *, stream: bool = False) -> httpx.Response:
        retries = Retries(call.session_id, self._retry_for_s, ever_answered=self._ever_answered)
        while True:
            try:
                response = self._http.send(call.build(self._http), stream=stream)
                self._ever_answered = True
                if response.is_success:
                    return response
                response.read()
                pause_s = retries.pause_after(response)
            except httpx.TransportError as error:
                pause_s = retries.pause_after(error)
            time.sleep(pause_s)


@dataclass(frozen=True, slots=True)
class Session:
    """One video's faces. Send its frames in order, each after the last one's result."""

    _client: Client = field(repr=False)
    id: str
    token: str | None = field(default=None, repr=False)
    """Opens this session alone, so it can be handed to a browser. None when attached."""

    def track(
        self, frame: Frame, timestamp_ms: float | None = None, *, pixels: PixelFormat | None = None
    ) -> Result:
        """`frame` is an image's bytes or path, or a uint8 array: BGR, grey or as `pixels` says."""
        return self._client._call(calls.track(self.id, frame, timestamp_ms, pixels))

    def follow(self, box: Sequence[float]) -> None:
        """Follow the face at (x, y, width, height) from the next frame."""
        self._client._call(calls.follow(self.id, box))

    def configure(self, **options: Unpack[Options]) -> None:
        """Change these options and keep the rest."""
        self._client._call(calls.configure(self.id, options))

    def info(self) -> SessionInfo:
        return self._client._call(calls.describe(self.id))

    def connect_source(self, url: str) -> SourceInfo:
        """Have the service read this RTSP camera. The results come from `events`."""
        return self._client._call(calls.connect_source(self.id, url))

    def source(self) -> SourceInfo:
        return self._client._call(calls.describe_source(self.id))

    def disconnect_source(self) -> None:
        self._client._call(calls.disconnect_source(self.id))

    def events(self) -> Generator[Result]:
        """Each result from now on, whoever sends the frames, until the session ends."""
        response = self._client._send(calls.events(self.id), stream=True)
        with suppress(SessionExpiredError):
            while True:
                with closing(response), suppress(httpx.TransportError):
                    for line in response.iter_lines():
                        yield from calls.results_in(line)
                time.sleep(RECONNECT_PAUSE_S)
                response = self._client._send(calls.events(self.id), stream=True)

    def delete(self) -> None:
        with suppress(SessionExpiredError):
            self._client._call(calls.delete(self.id))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.token is not None:
            self.delete()
