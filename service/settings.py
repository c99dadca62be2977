"""Every setting of `steadyface serve`. Each is both a flag and a STEADYFACE_* variable."""

import argparse
import re
from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    DirectoryPath,
    Field,
    FilePath,
    IPvAnyAddress,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from service.cameras.addresses import AllowedSource
from service.cpus import usable_cpus
from service.sessions.budget import BYTES_PER_PIXEL, LARGE_SHARE

MEGA = 1_000_000
# One thread must be free of costly work. A frame holds the GIL for about a third of its time,
# and the event loop needs it too, so threads past the third would only wait for it.
_FEWEST_THREADS, _MOST_THREADS = 2, 3


def _default_threads() -> int:
    return min(max(usable_cpus(), _FEWEST_THREADS), _MOST_THREADS)


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


_COMMAS = BeforeValidator(_split_at_commas)
_Origin = Annotated[str, StringConstraints(pattern=r"^(\*|[a-z-]+://[^/\s]+)$", to_lower=True)]
_ApiKey = Annotated[str, StringConstraints(pattern=r"^([\w.@-]+:)?[!-9;-~]+$")]
_AllowedSource = Annotated[AllowedSource, PlainValidator(AllowedSource.parse)]
_IceUrl = Annotated[str, StringConstraints(pattern=r"^(stun|turns?):[^/\s]+$")]
_RedisUrl = Annotated[
    str,
    StringConstraints(pattern=r"^(unix://|rediss?://([^/]*@)?([\w.-]+|\[.+\])(:\d{1,5})?([/?]|$))"),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="STEADYFACE_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    host: str = "127.0.0.1"
    """Address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """Port to listen on; 0 takes a free one."""
    models: DirectoryPath | None = None
    """Folder of model files to use in place of the shipped ones."""
    threads: PositiveInt = Field(default_factory=_default_threads)
    """Tracking threads. By default 3, or 2 with fewer than three CPUs."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """One of debug, info, warning and error."""
    redis_url: _RedisUrl | None = Field(None, repr=False)
    """Redis that joins replicas, as redis://host:6379."""
    drain_s: int | None = Field(None, ge=0)
    """Seconds to go on serving, unready, after SIGTERM. By default 3 with Redis, else 0."""

    api_keys: Annotated[list[_ApiKey], NoDecode, _COMMAS] = Field([], repr=False)
    """Keys, as owner:key,owner:key. A key with no owner is its own."""
    open: bool = False
    """Serve anyone who can reach the address, with no key."""
    cors_origins: Annotated[list[_Origin], NoDecode, _COMMAS] = Field([])
    """Other web origins whose pages may call, as https://a.example,https://b.example."""
    allowed_sources: Annotated[list[_AllowedSource], NoDecode, _COMMAS] = Field([])
    """Cameras that may be read, as camera.example:554,10.1.0.0/16:554."""
    tls_certificate: FilePath | None = None
    """PEM certificate chain, to serve HTTPS."""
    tls_key: FilePath | None = None
    """PEM private key, unless the certificate's file holds it."""

    max_body_mb: PositiveFloat = 64
    """Largest request body or WebSocket message."""
    max_megapixels: PositiveFloat = 64
    """Largest image."""
    max_video_megapixels: PositiveFloat = 10
    """Largest frame of WebRTC, a camera or an uploaded video."""
    max_buffered_mb: PositiveFloat = 256
    """Memory for all bodies and messages that are arriving or waiting."""
    max_decode_mb: PositiveFloat = 1024
    """Memory for all frames that are being decoded and tracked."""
    max_sessions: PositiveInt = 2000
    """Sessions in this process."""
    max_waiting: PositiveInt = 256
    """Frames that may wait or be tracked at once, in all."""
    max_waiting_per_session: PositiveInt = 16
    """Frames of one session that may wait or be tracked at once."""
    max_streams: PositiveInt = 1000
    """WebSockets, event streams, WebRTC connections and cameras, in all."""
    max_cameras: PositiveInt = 64
    """RTSP cameras that are read."""
    max_videos: PositiveInt = 8
    """Uploaded videos that are arriving or being tracked."""
    idle_timeout_s: PositiveFloat = 300
    """A session with no request and no open stream for this long ends."""
    slow_timeout_s: PositiveFloat = 20
    """Time to send a request, plus a second for each 100 kB, or to take a reply."""

    udp_ports: Annotated[tuple[int, int] | None, NoDecode] = None
    """UDP ports for WebRTC, as 20000-20019. Each connection takes one. By default any."""
    announced_address: IPvAnyAddress | None = None
    """The IP address at which WebRTC peers reach this server through NAT."""
    ice_servers: Annotated[list[_IceUrl], NoDecode, _COMMAS] = Field([])
    """STUN and TURN servers, as stun:host:3478,turn:host:3478."""
    turn_username: str | None = None
    """User name for the TURN server."""
    turn_password: str | None = Field(None, repr=False)
    """Password for the TURN server."""
    max_webrtc: PositiveInt = 64
    """WebRTC connections."""
    webrtc_timeout_s: PositiveFloat = 10
    """A WebRTC connection that brings no video for this long, from its offer on, is closed."""

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_mb * MEGA)

    @property
    def max_video_pixels(self) -> int:
        return int(min(self.max_video_megapixels, self.max_megapixels) * MEGA)

    @field_validator("udp_ports", mode="before")
    @classmethod
    def _parse_range(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", value)
        low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= low <= high <= 65535:
            raise ValueError("give the lowest and the highest port, as 20000-20019")
        return low, high

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.open and self.api_keys:
            raise ValueError("--open and --api-keys contradict each other; keep one")
        if self.redis_url and not (self.api_keys or self.open or self.on_loopback):
            raise ValueError("replicas cannot each make up a key; set STEADYFACE_API_KEYS")
        keys = [entry.rpartition(":")[2] for entry in self.api_keys]
        if len(set(keys)) < len(keys):
            raise ValueError("a key stands twice in --api-keys; give each owner its own")
        if self.tls_key and not self.tls_certificate:
            raise ValueError("--tls-key needs --tls-certificate")
        for name, needed_mb in [
            ("max_buffered_mb", self.max_body_mb / LARGE_SHARE),
            ("max_decode_mb", self.max_megapixels * BYTES_PER_PIXEL / LARGE_SHARE),
        ]:
            if getattr(self, name) < needed_mb:
                raise ValueError(
                    f"the largest frame allowed needs {_flag(name)} {needed_mb + 0.5:.0f}; "
                    "raise that, or lower --max-body-mb and --max-megapixels"
                )
        return self


class SettingsError(ValueError):
    """Settings that the server cannot start with."""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each flag is also a variable: --max-sessions is STEADYFACE_MAX_SESSIONS."
    for name, field in Settings.model_fields.items():
        is_switch = field.annotation is bool
        shows_default = not is_switch and isinstance(field.default, int | float | str)
        parser.add_argument(
            _flag(name),
            action=argparse.BooleanOptionalAction if is_switch else "store",
            default=argparse.SUPPRESS,
            help=f"{field.description} [{field.default}]" if shows_default else field.description,
        )


def read_settings(arguments: argparse.Namespace | None = None) -> Settings:
    """Flags win over variables. Errors never repeat a value, which may be a secret."""
    flags = {
        k: v
        for k, v in vars(arguments or argparse.Namespace()).items()
        if k in Settings.model_fields
    }
    try:
        return Settings(**flags)
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["loc"]:
            name = str(fault["loc"][0])
            meaning = Settings.model_fields[name].description
            message = f"{_flag(name)} (STEADYFACE_{name.upper()}): {message}. {meaning}"
        raise SettingsError(message) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
