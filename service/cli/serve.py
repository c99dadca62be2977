"""`steadyface serve`: from settings to a listening server, and its orderly end."""

import argparse
import asyncio
import ctypes
import gc
import logging
import platform
import secrets
import signal
import socket
import sys
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from service.app import create_app
from service.cli.connections import HttpConnection, WebSocketConnection
from service.logs import configure_logs
from service.runtime import Runtime
from service.settings import Settings, SettingsError, add_flags, read_settings
from tracker import ModelError

logger = logging.getLogger(__name__)

add_arguments = add_flags

_KEEP_ALIVE_S = 75  # longer than proxies keep theirs, so that they close first
_DRAIN_WITH_REDIS_S = 3
_FINISH_REQUESTS_S = 10
_SWITCH_INTERVAL_S = 0.0005
_M_ARENA_MAX = -8
_DESCRIPTORS = 10_240  # where the hard limit is endless, as on macOS, which allows this many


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

    _allow_many_descriptors()
    # A frame gives the interpreter up dozens of times, and waits this long to get it back.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    if platform.libc_ver()[0] == "glibc":
        # Or each thread would keep the memory of its largest frame, outside of any budget.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    app = create_app(settings)
    config = _configure(app, settings)
    gc.freeze()  # what exists by now lives for ever, and scanning it would stall frames
    _Server(config, app.state.runtime, made_up_key).run()


def _allow_many_descriptors() -> None:
    """Containers start with 1,024, which is fewer than the connections that the limits allow."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _configure(app: FastAPI, settings: Settings) -> uvicorn.Config:
    default_drain_s = _DRAIN_WITH_REDIS_S if settings.redis_url else 0
    config = uvicorn.Config(
        app,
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
    def __init__(self, config: uvicorn.Config, runtime: Runtime, made_up_key: str | None) -> None:
        super().__init__(config)
        self._runtime = runtime
        self._made_up_key = made_up_key

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.config.host, self.servers[0].sockets[0].getsockname()[1]
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = f"{'https' if self.config.ssl else 'http'}://{host}:{port}/"
        logger.info("ready", extra={"url": url, "threads": self._runtime.settings.threads})
        # The key goes in the fragment, which browsers send to no server, and to no log.
        fragment = f"#key={self._made_up_key}" if self._made_up_key else ""
        print(f"Steadyface is ready at {url}{fragment}", flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("draining", extra={"seconds": self.config.timeout_lame_duck})
        self._runtime.is_draining = True
        # Streams stay until the proxy has stopped sending clients here, or they would come back.
        asyncio.get_running_loop().call_later(
            self.config.timeout_lame_duck, self._runtime.registry.close_streams
        )
        await super().shutdown(sockets)
        logger.info("stopped")
