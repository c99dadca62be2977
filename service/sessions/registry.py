"""The sessions of one process: finding, creating, changing and ending them."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from service import metrics
from service.problems import ProblemError, unknown_session
from service.sessions.callers import Caller, new_token
from service.sessions.session import Ending, Name, Progress, Session, Stream
from service.sessions.workers import Lane, Workers
from service.settings import Settings
from tracker import Models, Options, Tracker

logger = logging.getLogger(__name__)

_MAX_STREAMS_PER_SESSION = 32
_EXPIRY_PERIOD_S = 1.0


class Summary(NamedTuple):
    id: str
    options: Options
    progress: Progress


class Registry:
    def __init__(self, settings: Settings, models: Models, workers: Workers) -> None:
        self.sessions: dict[Name, Session] = {}
        self.on_source: Callable[[Session], None] = lambda session: None
        """Called when a session's `source` changes, or comes with it from another replica."""
        self._settings = settings
        self._models = models
        self._workers = workers
        self._stream_count = 0

    async def find(self, caller: Caller, session_id: str) -> Session:
        session = self._live(Name(caller.owner, session_id))
        if session is None:
            raise unknown_session()
        caller.must_match(session.token)
        session.used_at = time.monotonic()
        return session

    async def create(self, name: Name, options: Options) -> Session | None:
        """None if the name is taken."""
        if self._live(name):
            return None
        self._check_room()
        return self._add(name, new_token(name.owner), Tracker(options, self._models), "created")

    async def change(self, session: Session, changes: Mapping[str, Any]) -> None:
        async with session.lane:
            options = replace(session.options, **changes)
            await self._before_change(session, options=options)
            session.tracker.options = options

    async def set_source(self, session: Session, url: str | None) -> None:
        await self._before_change(session, source=url)
        session.source = url
        self.on_source(session)

    async def follow(self, session: Session, box: tuple[float, float, float, float]) -> None:
        await session.follow(box)

    async def delete(self, session: Session) -> None:
        self._remove(session, Ending.DELETED)

    async def summaries(self, owner: str) -> list[Summary]:
        return [
            Summary(name.id, session.options, session.progress)
            for name, session in list(self.sessions.items())
            if name.owner == owner and self._live(name)
        ]

    @contextmanager
    def attach(self, session: Session, stream: Stream) -> Iterator[None]:
        """Count a stream against the limits, and keep its session alive, while it is open."""
        self.check_room_for_stream(session)
        session.streams.add(stream)
        self._stream_count += 1
        try:
            with metrics.STREAMS[stream.kind].track_inprogress():
                if session.ending:
                    stream.close(session.ending)
                yield
        finally:
            session.streams.remove(stream)
            session.used_at = time.monotonic()
            self._stream_count -= 1

    def check_room_for_stream(self, session: Session) -> None:
        if len(session.streams) >= _MAX_STREAMS_PER_SESSION:
            raise ProblemError(
                429, f"this session has {len(session.streams)} open streams; close one first"
            )
        if self._stream_count >= self._settings.max_streams:
            raise ProblemError(503, "the server has all the streams it may; retry later")

    def close_streams(self) -> None:
        """Send every client away to reconnect, as the server stops."""
        for session in self.sessions.values():
            session.end(Ending.MOVED)

    async def maintain(self) -> None:
        """Runs for as long as the server does."""
        while True:
            await asyncio.sleep(_EXPIRY_PERIOD_S)
            for name in list(self.sessions):
                self._live(name)

    async def close(self) -> None:
        """The last step before the process exits."""

    async def _before_change(self, session: Session, **changes: Any) -> None:
        """The last chance to refuse new options or a new source."""

    def _live(self, name: Name) -> Session | None:
        session = self.sessions.get(name)
        if session and session.idle_s > self._settings.idle_timeout_s:
            self._remove(session, Ending.EXPIRED)
            return None
        return session

    def _check_room(self) -> None:
        if len(self.sessions) >= self._settings.max_sessions:
            raise ProblemError(
                503,
                f"the server holds its limit of {self._settings.max_sessions} sessions; "
                "delete those that are done, or retry later",
            )

    def _add(self, name: Name, token: str, tracker: Tracker, event: str) -> Session:
        lane = Lane(self._workers, width=1, max_waiting=self._settings.max_waiting_per_session)
        self.sessions[name] = Session(name, token, tracker, self._models, self._workers, lane)
        logger.info("session %s", event, extra={"session": name.id})
        return self.sessions[name]

    def _remove(self, session: Session, ending: Ending) -> None:
        if self.sessions.get(session.name) is session:
            del self.sessions[session.name]
            session.end(ending)
            facts = {"session": session.name.id, "frames": session.progress.frames}
            logger.info("session %s", ending.value, extra=facts)
