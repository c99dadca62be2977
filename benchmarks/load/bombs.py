"""Pixel bombs and endless bodies, sent to a server whose memory is capped."""

import asyncio
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from benchmarks.load.client import connected
from benchmarks.load.footage import Image, as_jpegs
from benchmarks.load.server import running_server
from benchmarks.load.targets import Figure
from service.settings import Settings

_CAP = ("prlimit", "--data=2000000000")  # all private writable memory, touched or not
_AT_ONCE = 8


def pixel_bomb(side: int) -> bytes:
    """A JPEG of a few hundred bytes that claims `side` by `side` pixels."""
    (data,) = as_jpegs([np.zeros((8, 8, 3), np.uint8)])
    size_at = data.index(b"\xff\xc0") + 5
    return data[:size_at] + side.to_bytes(2) * 2 + data[size_at + 4 :]


async def bombs(frames: Sequence[Image]) -> list[Figure]:
    # The costliest image that the limits let through, in a file of a few kB.
    largest = cv2.imencode(".webp", np.zeros((6190, 6190, 3), np.uint8))[1].tobytes()
    with running_server(prefix=_CAP) as server:

        async def post(body: bytes) -> tuple[int, float]:
            async with connected(server.port) as connection:
                started_at = time.monotonic()
                status, _ = await connection.request("POST", "/v1/faces", body)
                return status, 1000 * (time.monotonic() - started_at)

        refusals = [await post(pixel_bomb(side)) for side in (8001, 12_000, 30_000, 65_000) * 5]
        endless_ms = [_send_endless_body(server.port) for _ in range(5)]
        together = await asyncio.gather(
            *(post(largest) for _ in range(_AT_ONCE)),
            *(asyncio.to_thread(_send_endless_body, server.port) for _ in range(_AT_ONCE)),
        )
        afterwards = await post(as_jpegs(frames[:1])[0])
        peak_mb = server.peak_mb
    wrong = sum(status != 413 for status, _ in refusals) + (afterwards[0] != 200)
    wrong += sum(each[0] not in (200, 429, 503) for each in together if isinstance(each, tuple))
    return [
        Figure("pixel bomb refused, worst ms", max(ms for _, ms in refusals), at_most=100),
        Figure("endless body refused after the limit, worst ms", max(endless_ms), at_most=100),
        Figure("peak memory, 8 largest images and 8 endless bodies, MB", peak_mb, at_most=2000),
        Figure("wrong replies", wrong, at_most=0),
    ]


def _send_endless_body(port: int) -> float:
    """Milliseconds from the byte that passes the limit to the refusal."""
    size, limit = 1 << 16, Settings.model_construct().max_body_bytes
    chunk = b"%x\r\n%s\r\n" % (size, bytes(size))
    sent, passed_at = 0, time.monotonic()
    with socket.create_connection(("127.0.0.1", port), 60) as connection:
        connection.sendall(
            b"POST /v1/faces HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        with suppress(ConnectionError):
            while True:
                if sent <= limit:
                    passed_at = time.monotonic()
                connection.sendall(chunk)
                sent += size
        if (status := connection.recv(12)[9:]) not in (b"413", b"429", b"503"):
            raise RuntimeError(f"an endless body got {status!r}")
    return 1000 * (time.monotonic() - passed_at)
