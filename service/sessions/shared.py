"""Sessions that replicas share through Redis: whichever is asked for one adopts it."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from redis.exceptions import RedisError

from service import metrics
from service.access import Caller, new_token
from service.problems import ProblemError
from service.sessions.holding import Holding
from service.sessions.registry import Registry, Summary
from service.sessions.session import ID_PATTERN, Ending, Name, Progress, Session
from service.sessions.store import Record, Store
from service.settings import Settings
from service.workers import Workers
from tracker import Models, Options, SnapshotError, Tracker

logger = logging.getLogger(__name__)

_SAVE_PERIOD_S = 0.2
_MIN_SAVE_GAP_S = 0.02
_SAVE_BATCH = 50  # a few milliseconds of the event loop
# Redis announces every adoption, but a replica that was paused or cut off may have missed one.
# So a hold that Redis has not confirmed for this long is checked before it is used.
_LEASE_S = 0.5


class SharedRegistry(Registry):
    def __init__(self, settings: Settings, models: Models, workers: Workers, url: str) -> None:
        super().__init__(settings, models, workers)
        self._store = Store(url)
        self._holdings: dict[Name, Holding] = {}
        self._turn = asyncio.Lock()
        self._has_news = asyncio.Event()
        self._redis_is_up = True
        metrics.REDIS_UP.set_function(lambda: self._redis_is_up)

    async def find(self, caller: Caller, session_id: str) -> Session:
        name = Name(caller.owner, session_id)
        holding = self._holdings[name] if self._live(name) else None
        if holding and time.monotonic() - holding.confirmed_at > _LEASE_S:
            holding.reserves_ids = True
            with suppress(ProblemError):  # without Redis, running sessions go on
                await self._save([holding])
        if name not in self.sessions and re.fullmatch(ID_PATTERN, session_id):
            await self._adopt(name, caller)
        return await super().find(caller, session_id)

    async def create(self, name: Name, options: Options) -> Session | None:
        if self._live(name):
            return None
        record = Record(name, new_token(name.owner), options, Progress())
        async with self._redis():
            if name in self.sessions or await self._store.token_of(name):
                return None
            self._check_room()
            epoch = await self._store.create(record, self._settings.idle_timeout_s)
            if epoch is None:
                return None
            tracker = Tracker(options, self._models)
            return self._hold(replace(record, epoch=epoch), tracker, "created").session

    async def follow(self, session: Session, box: tuple[float, float, float, float]) -> None:
        await super().follow(session, box)
        if holding := self._holdings.get(session.name):
            with suppress(ProblemError):  # like a frame, a box needs no Redis
                await self._save([holding])

    async def delete(self, session: Session) -> None:
        async with self._redis():
            await self._store.delete(session.name)
            await super().delete(session)

    async def summaries(self, owner: str) -> list[Summary]:
        async with self._redis():
            records = await self._store.records_of(owner)
        stored = [Summary(record.name.id, record.options, record.progress) for record in records]
        return list({each.id: each for each in stored + await super().summaries(owner)}.values())

    async def maintain(self) -> None:
        await asyncio.gather(super().maintain(), self._keep_saving(), self._keep_listening())

    async def close(self) -> None:
        with suppress(ProblemError):
            await self._save(self._holdings.values())
        await self._store.close()

    async def _before_change(self, session: Session, options: Options) -> None:
        async with self._redis():
            if not session.ending:
                record = replace(self._holdings[session.name].record_to_save(), options=options)
                (ending,) = await self._store.save([(record, self._settings.idle_timeout_s)])
                if ending:
                    self._remove(session, ending)
        if session.ending:
            raise ProblemError(503, "the session left this replica meanwhile; send this again")

    def _remove(self, session: Session, ending: Ending) -> None:
        super()._remove(session, ending)
        if session.name not in self.sessions:
            self._holdings.pop(session.name, None)

    def _hold(self, record: Record, tracker: Tracker, event: str) -> Holding:
        session = self._add(record.name, record.token, tracker, event)
        session.progress = replace(record.progress)
        self._holdings[record.name] = Holding(session, record, self._has_news.set)
        return self._holdings[record.name]

    async def _adopt(self, name: Name, caller: Caller) -> None:
        async with self._redis():
            if name in self.sessions or not (token := await self._store.token_of(name)):
                return
            caller.must_match(token)  # before the holder is disturbed
            self._check_room()
            record = await self._store.adopt(name, token, self._settings.idle_timeout_s)
            if record:
                holding = self._hold(record, self._restored(record), "adopted")
                holding.reserves_ids, holding.confirmed_at = True, time.monotonic()
                metrics.ADOPTIONS.inc()

    def _restored(self, record: Record) -> Tracker:
        rest = (record.options, self._models, record.free_id)
        try:
            return Tracker.restore(record.snapshot or None, *rest)
        except SnapshotError as error:
            facts = {"session": record.name.id, "cause": str(error)}
            logger.warning("snapshot unreadable; faces get new ids", extra=facts)
            return Tracker.restore(None, *rest)

    async def _save(self, holdings: Iterable[Holding]) -> None:
        waiting = list(holdings)
        for start in range(0, len(waiting), _SAVE_BATCH):
            async with self._redis():
                batch = [
                    holding
                    for holding in waiting[start : start + _SAVE_BATCH]
                    if self._holdings.get(holding.session.name) is holding
                ]
                reserving = [holding for holding in batch if holding.reserves_ids]
                asked_at, life_s = time.monotonic(), self._settings.idle_timeout_s
                endings = await self._store.save(
                    [(each.record_to_save(), life_s - each.session.idle_s) for each in batch]
                )
                for holding in reserving:
                    holding.confirmed_at = asked_at
                for holding, ending in zip(batch, endings, strict=True):
                    if ending:
                        self._remove(holding.session, ending)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_MIN_SAVE_GAP_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), _SAVE_PERIOD_S - _MIN_SAVE_GAP_S)
            self._has_news.clear()
            with suppress(ProblemError, RedisError):
                if self._redis_is_up:
                    await self._save(each for each in self._holdings.values() if each.is_due)
                else:
                    await self._store.ping()
                    self._redis_is_up = True
                    await self._save(self._holdings.values())
                    logger.info("Redis is back")

    async def _keep_listening(self) -> None:
        while True:
            try:
                async for name, epoch, ending in self._store.endings():
                    if (holding := self._holdings.get(name)) and holding.epoch < epoch:
                        self._remove(holding.session, ending)
            except RedisError as error:
                self._note_outage(error)
            await asyncio.sleep(_SAVE_PERIOD_S)

    @asynccontextmanager
    async def _redis(self) -> AsyncIterator[None]:
        """One exchange at a time, so none overtakes another. In an outage nobody waits."""
        async with self._turn:
            if self._redis_is_up:
                try:
                    yield
                    return
                except RedisError as error:
                    self._note_outage(error)
        raise ProblemError(
            503, "Redis, which holds the sessions, does not answer; retry shortly, or restore it"
        )

    def _note_outage(self, error: RedisError) -> None:
        if self._redis_is_up:
            logger.warning("Redis is down; running sessions go on", extra={"cause": str(error)})
        self._redis_is_up = False
