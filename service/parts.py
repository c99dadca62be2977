"""The parts of a running service, built once from the settings and reached by every route."""

from typing import TYPE_CHECKING

from starlette.requests import HTTPConnection

from service.access import Keys
from service.sessions.registry import Registry
from service.sessions.session import Session
from service.settings import Settings
from service.stills import Stills
from service.workers import Workers
from tracker import Models

if TYPE_CHECKING:
    from service.webrtc.peers import Peers


class Parts:
    def __init__(self, settings: Settings, models: Models) -> None:
        self.settings = settings
        self.keys = Keys(settings.api_keys)
        self.workers = Workers(settings)
        self.stills = Stills(settings, models, self.workers)
        self.registry = _registry(settings, models, self.workers)
        self.is_draining = False
        self._peers: Peers | None = None

    @property
    def peers(self) -> "Peers":
        """Loaded at the first offer: aiortc is a tenth of the start-up time and idle memory."""
        if self._peers is None:
            from service.webrtc.peers import Peers

            self._peers = Peers(self.settings, self.registry)
        return self._peers

    async def close(self) -> None:
        if self._peers:
            await self._peers.close()
        await self.registry.close()


def parts_of(connection: HTTPConnection) -> Parts:
    parts: Parts = connection.scope["state"]["parts"]
    return parts


async def session_of(connection: HTTPConnection, *, token_in_query: bool = False) -> Session:
    """The session that the path names, if the caller may use it."""
    parts = parts_of(connection)
    caller = parts.keys.caller(connection, token_in_query=token_in_query)
    return await parts.registry.find(caller, connection.path_params["id"])


def _registry(settings: Settings, models: Models, workers: Workers) -> Registry:
    if settings.redis_url is None:
        return Registry(settings, models, workers)
    from service.sessions.shared import SharedRegistry  # a lone server never loads the client

    return SharedRegistry(settings, models, workers, settings.redis_url)
