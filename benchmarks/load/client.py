"""An HTTP client that costs far less than the server it measures."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

_LENGTH = re.compile(rb"content-length: (\d+)")


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, port: int) -> Connection:
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def request(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        self._writer.writelines([head.encode(), body])
        reply = await self._reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(reply)
        return int(reply[9:12]), await self._reader.readexactly(int(length[1]) if length else 0)

    async def post(self, path: str, body: bytes = b"") -> bytes:
        status, reply = await self.request("POST", path, body)
        if status >= 300:
            raise RuntimeError(f"{path} gave {status}: {reply!r}")
        return reply

    def close(self) -> None:
        self._writer.close()


@asynccontextmanager
async def sessions(port: int, count: int, max_faces: int = 1) -> AsyncIterator[list[str]]:
    """The paths of new sessions, which are deleted afterwards."""
    options = json.dumps({"max_faces": max_faces}).encode()
    async with connected(port) as connection:
        created = [json.loads(await connection.post("/v1/sessions", options)) for _ in range(count)]
    paths = [f"/v1/sessions/{session['id']}" for session in created]
    yield paths
    async with connected(port) as connection:
        for path in paths:
            await connection.request("DELETE", path)


@asynccontextmanager
async def connected(port: int) -> AsyncIterator[Connection]:
    connection = await Connection.open(port)
    try:
        yield connection
    finally:
        connection.close()


def metric(client: httpx.Client, name: str) -> float:
    (value,) = re.findall(rf"^{re.escape(name)} (\S+)$", client.get("/metrics").text, re.M)
    return float(value)
