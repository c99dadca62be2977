"""The parts of a running service, built once from the settings and reached by every route."""

import asyncio
from typing import TYPE_CHECKING

from service import metrics
from service.cameras.cameras import Cameras
from service.sessions.callers import Keys
from service.sessions.registry import Registry
from service.sessions.stills import Stills
from service.sessions.videos import Videos
from service.sessions.workers import Workers
from service.settings import Settings
from tracker import Models

if TYPE_CHECKING:
    from service.webrtc.peers import Peers


class Runtime:
    def __init__(self, settings: Settings, models: Models) -> None:
        self.settings = settings
        self.models = models
        self.keys = Keys(settings.api_keys)
        self.workers = Workers(settings)
        self.stills = Stills(settings, models, self.workers)
        self.registry = _registry(settings, models, self.workers)
        self.videos = Videos(settings, models, self.workers)
        self.cameras = Cameras(settings, self.registry)
        self.is_draining = False
        self._peers: Peers | None = None
        self._running: asyncio.Task[None] | None = None
        metrics.SESSIONS.set_function(lambda: len(self.registry.sessions))
        metrics.WAITING.set_function(lambda: self.workers.waiting)
        metrics.BUFFERED.set_function(lambda: self.workers.buffers.used_bytes)

    @property
    def peers(self) -> Peers:
        """Loaded at the first offer: aiortc is a tenth of the start-up time and idle memory."""
        if self._peers is None:
            from service.webrtc.peers import Peers

            self._peers = Peers(self.settings, self.registry)
        return self._peers

    def start(self) -> None:
        """Begin the work in the background, unless it is under way. It ends with the event loop."""
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())

    async def stop(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])

    async def _run(self) -> None:
        try:
            await self.registry.maintain()
        finally:
            if self._peers:
                await self._peers.close()
            await self.cameras.close()
            await self.registry.close()


def _registry(settings: Settings, models: Models, workers: Workers) -> Registry:
    if settings.redis_url is None:
        return Registry(settings, models, workers)
    from service.sessions.shared import SharedRegistry  # a lone server never loads the client

    return SharedRegistry(settings, models, workers, settings.redis_url)
