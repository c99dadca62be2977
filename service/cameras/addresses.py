"""A camera's URL, and whether the operator lets the server dial it."""

import asyncio
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from service.problems import ProblemError

_DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322}
_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z_][a-z0-9_-]{0,62}")


@dataclass(frozen=True, slots=True)
class AllowedSource:
    hosts: str | IPv4Network | IPv6Network
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        hosts, _, port = text.lower().rpartition(":")
        if port.isdecimal() and 0 < int(port) < 65536:
            if _HOST_NAME.fullmatch(hosts):
                return cls(hosts, int(port))
            with suppress(ValueError):
                return cls(ip_network(re.sub(r"[][]", "", hosts)), int(port))
        raise ValueError("each entry needs a host or a network, and a port")


@dataclass(frozen=True, slots=True)
class CameraUrl:
    text: str = field(repr=False)
    host: str
    port: int
    is_secure: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        with suppress(ValueError):
            url = urlsplit(text)
            # An @ further on means that a password held a slash, and was taken for the host.
            is_plain = re.fullmatch(r"[!-~]+", text) and text.count("@") == ("@" in url.netloc)
            if is_plain and url.scheme in _DEFAULT_PORTS and url.hostname:
                port = url.port or _DEFAULT_PORTS[url.scheme]
                return cls(text, url.hostname, port, url.scheme == "rtsps")
        raise ProblemError(
            422,
            "the url must be like rtsp://user:password@host:554/path, or rtsps://; percent-encode "
            "spaces, any further @, and in a password also / ? # and %",
        )

    def by_way_of(self, local_port: int) -> str:
        url = urlsplit(self.text)
        login = "".join(url.netloc.rpartition("@")[:2])
        return url._replace(scheme="rtsp", netloc=f"{login}127.0.0.1:{local_port}").geturl()


async def allowed_addresses(url: CameraUrl, allowed: Sequence[AllowedSource]) -> list[str]:
    """Where the camera may be dialled: at its name if that is listed, or else at the very
    addresses that were checked, since a second look-up might give others."""
    listed = [source.hosts for source in allowed if source.port == url.port]
    if url.host in listed:
        return [url.host]
    networks = [hosts for hosts in listed if not isinstance(hosts, str)]
    found = await _look_up(url.host) if networks else []
    if inside := [each for each in found if any(ip_address(each) in n for n in networks)]:
        return inside
    raise ProblemError(
        403,
        f"the server may not read port {url.port} of {url.host}; "
        "add the host or its network, with the port, to STEADYFACE_ALLOWED_SOURCES",
    )


async def _look_up(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return [str(address[0]) for *_, address in found]
