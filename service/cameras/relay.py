"""The connection to a camera, which FFmpeg reaches only through a port of ours on loopback.

Left to dial by itself, FFmpeg would look the name up again and follow redirects to any address,
and nothing could end its wait for a silent camera.
"""

import asyncio
import re
import ssl
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import cache, partial

from service.cameras.addresses import CameraUrl

_CONNECT_S = 5
_CHUNK_BYTES = 256_000
_REDIRECT = re.compile(rb"RTSP/\S+ 3\d\d")


class CameraError(Exception):
    """Why a camera gives no video. The message holds no password."""


class Relay:
    def __init__(self, camera: tuple[StreamReader, StreamWriter]) -> None:
        self.port = 0
        self.was_redirected = False
        self._from_camera, self._to_camera = camera
        self._is_playing = False

    async def carry(self, from_ffmpeg: StreamReader, to_ffmpeg: StreamWriter) -> None:
        await asyncio.gather(
            _pump(partial(self._next_request, from_ffmpeg), self._to_camera),
            _pump(self._next_reply, to_ffmpeg),
        )

    async def _next_request(self, from_ffmpeg: StreamReader) -> bytes:
        data = await from_ffmpeg.read(_CHUNK_BYTES)
        # From here on FFmpeg follows no redirect, and the replies are mostly video.
        self._is_playing |= data.startswith(b"PLAY ")
        return data

    async def _next_reply(self) -> bytes:
        if self._is_playing:
            return await self._from_camera.read(_CHUNK_BYTES)
        line = await self._from_camera.readline()
        self.was_redirected |= bool(_REDIRECT.match(line))
        if not self._is_playing and b"location:" in line.replace(b"\r", b"").lower():
            return line.replace(b":", b"_")  # of the same length, in case it is part of a body
        return line


@asynccontextmanager
async def relayed(url: CameraUrl, addresses: Sequence[str]) -> AsyncIterator[Relay]:
    """Leaving the block hangs up on both sides."""
    camera = await _dial(url, addresses)
    relay = Relay(camera)

    async def on_connection(reader: StreamReader, writer: StreamWriter) -> None:
        listener.close()
        await relay.carry(reader, writer)

    try:
        listener = await asyncio.start_server(on_connection, "127.0.0.1", 0)
        with closing(listener):
            relay.port = listener.sockets[0].getsockname()[1]
            yield relay
    finally:
        camera[1].transport.abort()


async def _pump(read: Callable[[], Awaitable[bytes]], writer: StreamWriter) -> None:
    with closing(writer), suppress(OSError, ValueError):  # the latter for an endless line
        while (data := await read()) and not writer.is_closing():
            writer.write(data)
            await writer.drain()


async def _dial(url: CameraUrl, addresses: Sequence[str]) -> tuple[StreamReader, StreamWriter]:
    tls, name = (_trust(), url.host) if url.is_secure else (None, None)
    for address in addresses:
        try:
            async with asyncio.timeout(_CONNECT_S):
                return await asyncio.open_connection(
                    address, url.port, ssl=tls, server_hostname=name
                )
        except ssl.SSLCertVerificationError as error:
            cause = f"{error.verify_message}; to trust its certificate, name it in SSL_CERT_FILE"
        except OSError as error:
            cause = error.strerror or f"no answer in {_CONNECT_S} s"
    raise CameraError(f"the camera cannot be reached ({cause})")


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()
