"""The WebRTC publishers of this process: at most one for each session."""

import asyncio
import gc
from contextlib import AsyncExitStack
from ipaddress import ip_address
from typing import NamedTuple

from aioice.ice import get_host_addresses

from service.problems import ProblemError
from service.sessions.registry import Registry
from service.sessions.session import Session, Stream
from service.settings import Settings
from service.webrtc import workarounds
from service.webrtc.descriptions import checked_offer
from service.webrtc.peer import REPLACED, Peer

# aiortc leaves a closed connection as a cycle of old objects. Left to itself, Python lets hundreds
# of them pile up before it collects any.
_CLOSED_PER_COLLECTION = 20


class _Publisher(NamedTuple):
    session: Session
    peer: Peer


class Peers:
    def __init__(self, settings: Settings, registry: Registry) -> None:
        self._settings = settings
        self._registry = registry
        self._publishers: dict[asyncio.Task[None], _Publisher] = {}
        self._answering = self._closed = 0
        if ports := settings.udp_ports:
            workarounds.use_udp_ports(range(ports[0], ports[1] + 1))

    async def answer(self, session: Session, body: bytes, local_address: str) -> tuple[str, str]:
        """The new connection's id and its answer. A refused offer disturbs no publisher."""
        settings = self._settings
        offer = checked_offer(body, keep_public_candidates=bool(settings.ice_servers))
        others = sum(each.session is not session for each in self._publishers.values())
        if others + self._answering >= settings.max_webrtc:
            raise ProblemError(
                503, "the server has all the WebRTC connections it may; retry, or use WebSocket"
            )
        self._answering += 1
        try:
            async with AsyncExitStack() as resources:
                peer = Peer(session, settings)
                stream = Stream("webrtc", lambda ending: peer.stop(f"session {ending.value}"))
                resources.push_async_callback(peer.close)
                resources.enter_context(self._registry.attach(session, stream))
                await peer.accept(offer)
                await self._until_closed(self._displace(session))  # which frees its port
                answer = await peer.answer(self._addresses(local_address))
                self._run(session, peer, resources.pop_all())
        finally:
            self._answering -= 1
        return peer.id, answer

    def find(self, session: Session, peer_id: str) -> Peer:
        peers = {peer.id: peer for each, peer in self._publishers.values() if each is session}
        if not peers:
            raise ProblemError(404, "there is no such WebRTC connection; it has already closed")
        if peer_id not in peers:
            raise ProblemError(404, REPLACED)
        return peers[peer_id]

    async def hang_up(self, session: Session, peer_id: str) -> None:
        peer = self.find(session, peer_id)
        await peer.catch_up()
        peer.stop("the publisher hung up")
        await self._until_closed([peer])

    async def close(self) -> None:
        peers = [peer for _, peer in self._publishers.values()]
        for peer in peers:
            peer.stop("the server is stopping")
        await self._until_closed(peers)

    def _run(self, session: Session, peer: Peer, resources: AsyncExitStack) -> None:
        async def run() -> None:
            async with resources:
                await peer.track()

        self._displace(session)  # of two offers at once, the later one stays
        task = asyncio.create_task(run())
        self._publishers[task] = _Publisher(session, peer)
        task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._publishers[task]
        self._closed += 1
        if self._closed % _CLOSED_PER_COLLECTION == 0:
            gc.collect()

    def _displace(self, session: Session) -> list[Peer]:
        peers = [peer for each, peer in self._publishers.values() if each is session]
        for peer in peers:
            peer.stop(REPLACED)
        return peers

    async def _until_closed(self, peers: list[Peer]) -> None:
        if tasks := [task for task, (_, peer) in self._publishers.items() if peer in peers]:
            await asyncio.wait(tasks)

    def _addresses(self, local_address: str) -> list[str]:
        """Where to listen. The address that the offer reached is first: ffmpeg tries no other."""
        if announced := self._settings.announced_address:
            return ["0.0.0.0" if announced.version == 4 else "::"]
        if self._settings.host not in ("0.0.0.0", "::"):
            return [local_address]
        local = ip_address(local_address)
        first = str(getattr(local, "ipv4_mapped", None) or local)
        return list(dict.fromkeys([first, *get_host_addresses(use_ipv4=True, use_ipv6=True)]))
