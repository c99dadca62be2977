"""The client for asyncio. Each method does what its namesake in `blocking` does."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Any, Self, Unpack

import httpx

from steadyface_client import calls
from steadyface_client.errors import SessionExpiredError, breaks_as_unavailable
from steadyface_client.frames import File, Frame, PixelFormat
from steadyface_client.results import Options, Result, SessionInfo, SourceInfo, StillOptions
from steadyface_client.retries import RECONNECT_PAUSE_S, Retries


class AsyncClient:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        key: str | None = None,
        *,
        timeout_s: float = 30,
        retry_for_s: float = 15,
        verify: SSLContext | bool = True,
    ) -> None:
        self._http = httpx.AsyncClient(**calls.http_settings(url, key, timeout_s), verify=verify)
        self._retry_for_s = retry_for_s
        self._ever_answered = False

    async def session(self, name: str | None = None, **options: Unpack[Options]) -> AsyncSession:
        return AsyncSession(self, *await self._call(calls.open_session(name, options)))

    def attach(self, session_id: str) -> AsyncSession:
        return AsyncSession(self, session_id)

    async def sessions(self) -> list[SessionInfo]:
        return await self._call(calls.list_sessions())

    async def find_faces(
        self, image: Frame, *, pixels: PixelFormat | None = None, **options: Unpack[StillOptions]
    ) -> Result:
        return await self._call(calls.find_faces(image, pixels, options))

    async def mesh_triangles(self) -> list[tuple[int, int, int]]:
        return await self._call(calls.mesh_triangles())

    async def track_video(self, video: File, **options: Unpack[Options]) -> AsyncGenerator[Result]:
        response = await self._send(calls.track_video(video, options), stream=True)
        async with aclosing(response):
            with breaks_as_unavailable():
                async for line in response.aiter_lines():
                    yield calls.video_result(line)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call[Reply](self, call: calls.Call[Reply]) -> Reply:
        return call.read(await self._send(call))

    async def _send(self, call: calls.Call[Any], *, stream: bool = False) -> httpx.Response:
        retries = Retries(call.session_id, self._retry_for_s, ever_answered=self._ever_answered)
        while True:
            try:
                response = await self._http.send(call.build(self._http), stream=stream)
                self._ever_answered = True
                if response.is_success:
                    return response
                await response.aread()
                pause_s = retries.pause_after(response)
            except httpx.TransportError as error:
                pause_s = retries.pause_after(error)
            await asyncio.sleep(pause_s)


@dataclass(frozen=True, slots=True)
class AsyncSession:
    _client: AsyncClient = field(repr=False)
    id: str
    token: str | None = field(default=None, repr=False)

    async def track(
        self, frame: Frame, timestamp_ms: float | None = None, *, pixels: PixelFormat | None = None
    ) -> Result:
        return await self._client._call(calls.track(self.id, frame, timestamp_ms, pixels))

    async def follow(self, box: Sequence[float]) -> None:
        await self._client._call(calls.follow(self.id, box))

    async def configure(self, **options: Unpack[Options]) -> None:
        await self._client._call(calls.configure(self.id, options))

    async def info(self) -> SessionInfo:
        return await self._client._call(calls.describe(self.id))

    async def connect_source(self, url: str) -> SourceInfo:
        return await self._client._call(calls.connect_source(self.id, url))

    async def source(self) -> SourceInfo:
        return await self._client._call(calls.describe_source(self.id))

    async def disconnect_source(self) -> None:
        await self._client._call(calls.disconnect_source(self.id))

    async def events(self) -> AsyncGenerator[Result]:
        response = await self._client._send(calls.events(self.id), stream=True)
        with suppress(SessionExpiredError):
            while True:
                async with aclosing(response):
                    with suppress(httpx.TransportError):
                        async for line in response.aiter_lines():
                            for result in calls.results_in(line):
                                yield result
                await asyncio.sleep(RECONNECT_PAUSE_S)
                response = await self._client._send(calls.events(self.id), stream=True)

    async def delete(self) -> None:
        with suppress(SessionExpiredError):
            await self._client._call(calls.delete(self.id))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self.token is not None:
            await self.delete()
