"""`steadyface serve`: from settings to a listening server, and its orderly end."""

import argparse
import asyncio
import gc
import logging
import secrets
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import cast

import uvicorn

from service.app import build_app
from service.connections.http import HttpConnection
from service.connections.paced import PacedConnection
from service.connections.websocket import WebSocketConnection
from service.kernels import load_kernels
from service.logs import configure_logs
from service.parts import Parts
from service.settings import Settings, SettingsError, add_flags, read_settings
from tracker import ModelError, load_models

logger = logging.getLogger(__name__)

add_arguments = add_flags

_KEEP_ALIVE_S = 75  # longer than proxies keep theirs, so that they close first
_DRAIN_WITH_REDIS_S = 3
_FINISH_REQUESTS_S = 10
_TICKS_PER_S = 10


def run(arguments: argparse.Namespace) -> int:
    # uvicorn handles the signal while it serves, and raises it again once it has drained.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with suppress(KeyboardInterrupt):
            _serve(read_settings(arguments))
    except (SettingsError, ModelError) as error:
        print(f"steadyface serve: {error}", file=sys.stderr)
        return 2
    return 0


def _serve(settings: Settings) -> None:
    configure_logs(settings.log_level)
    made_up_key = None
    if not (settings.api_keys or settings.open or settings.on_loopback):
        made_up_key = secrets.token_urlsafe(24)
        settings = settings.model_copy(update={"api_keys": [made_up_key]})
    if settings.open:
        logger.warning("running open: anyone who can reach this address may use it")

    models = load_models(settings.models)
    parts = Parts(settings, models)
    config = _configure(parts)
    load_kernels(models)
    gc.freeze()  # what exists by now lives for ever, and scanning it would stall frames
    _Server(config, parts, made_up_key).run()


def _configure(parts: Parts) -> uvicorn.Config:
    settings = parts.settings
    default_drain_s = _DRAIN_WITH_REDIS_S if settings.redis_url else 0
    config = uvicorn.Config(
        build_app(parts),
        settings.host,
        settings.port,
        http=HttpConnection,
        ws=WebSocketConnection,
        ws_max_size=settings.max_body_bytes,
        ws_per_message_deflate=False,  # images are compressed already
        lifespan="on",
        log_config=None,
        log_level=logging.WARNING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_lame_duck=default_drain_s if settings.drain_s is None else settings.drain_s,
        timeout_graceful_shutdown=_FINISH_REQUESTS_S,
        ssl_certfile=settings.tls_certificate,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise SettingsError(
            f"the TLS certificate and key must be a matching pair of PEM files ({error})"
        ) from None
    return config


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, parts: Parts, made_up_key: str | None) -> None:
        super().__init__(config)
        self._parts = parts
        self._made_up_key = made_up_key

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.config.host, self.servers[0].sockets[0].getsockname()[1]
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = f"{'https' if self.config.ssl else 'http'}://{host}:{port}/"
        logger.info("ready", extra={"url": url, "threads": self._parts.settings.threads})
        # The key goes in the fragment, which browsers send to no server, and to no log.
        fragment = f"#key={self._made_up_key}" if self._made_up_key else ""
        print(f"Steadyface is ready at {url}{fragment}", flush=True)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_S == 0:
            now = time.monotonic()
            for connection in list(self.server_state.connections):
                cast(PacedConnection, connection).enforce_deadlines(now)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("draining", extra={"seconds": self.config.timeout_lame_duck})
        self._parts.is_draining = True
        # Streams stay until the proxy has stopped sending clients here, or they would come back.
        asyncio.get_running_loop().call_later(
            self.config.timeout_lame_duck, self._parts.registry.close_streams
        )
        await super().shutdown(sockets)
        logger.info("stopped")
