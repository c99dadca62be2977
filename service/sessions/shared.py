"""Sessions that replicas share through Redis: whichever is asked for one adopts it.

A deleted session must stay deleted, though its earlier holder may be frozen and Redis may forget.
So a deletion waits until any earlier holder has either heard of the adoption or been frozen for
long enough to notice. And a replica that was frozen keeps only what Redis then confirms.
"""

import asyncio
import logging
import math
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from redis.exceptions import OutOfMemoryError, RedisError, ResponseError

from service import metrics
from service.problems import ProblemError, unknown_session
from service.sessions.callers import Caller, new_token
from service.sessions.lease import Lease
from service.sessions.registry import Registry, Summary
from service.sessions.session import ID_PATTERN, Ending, Name, Progress, Session
from service.sessions.store import Copy, Record, Store
from service.sessions.workers import Workers
from service.settings import Settings
from tracker import Models, Options, SnapshotError, Tracker

logger = logging.getLogger(__name__)

_SAVE_PERIOD_S = 0.2
_MIN_SAVE_GAP_S = 0.02
_SAVE_BATCH = 50  # a few milliseconds of the event loop
# Redis announces every adoption, but a replica that was frozen or cut off may have missed one.
# So a lease that Redis has not confirmed for this long is checked before it is used.
_LEASE_S = 0.5
_FREEZE_S = 1.0
_HANDOVER_S = _FREEZE_S + _SAVE_PERIOD_S
_FULL_WARNING_GAP_S = 60
# A camera keeps its session alive, so the session outlives its replica until someone next asks.
_ORPHANED_CAMERA_S = 7 * 24 * 3600


class SharedRegistry(Registry):
    def __init__(self, settings: Settings, models: Models, workers: Workers, url: str) -> None:
        super().__init__(settings, models, workers)
        self._store = Store(url)
        self._leases: dict[Name, Lease] = {}
        self._turn = asyncio.Lock()
        self._has_news = asyncio.Event()
        self._outage: RedisError | None = None
        self._awake_at = time.monotonic()
        self._thawed_at = self._found_full_at = -math.inf
        metrics.REDIS_UP.set_function(lambda: not self._outage)

    async def find(self, caller: Caller, session_id: str) -> Session:
        name = Name(caller.owner, session_id)
        lease = self._leases[name] if self._live(name) else None
        if lease and (not lease.reserves_ids or time.monotonic() - lease.confirmed_at > _LEASE_S):
            lease.reserves_ids = True
            with suppress(ProblemError):  # without Redis, running sessions go on
                await self._save([lease])
            self._drop_if_in_doubt(lease)
        if name not in self.sessions and re.fullmatch(ID_PATTERN, session_id):
            await self._adopt(name, caller)
        return await super().find(caller, session_id)

    async def create(self, name: Name, options: Options) -> Session | None:
        if self._live(name):
            return None
        record = Record(name, new_token(name.owner), options, Progress())
        async with self._redis() as asked_at:
            if name in self.sessions or await self._store.token_of(name):
                return None
            self._check_room()
            epoch = await self._store.create(record, self._settings.idle_timeout_s)
            if epoch is None:
                return None
            tracker = Tracker(options, self._models)
            return self._hold(replace(record, epoch=epoch), tracker, "created", asked_at).session

    async def follow(self, session: Session, box: tuple[float, float, float, float]) -> None:
        await super().follow(session, box)
        if lease := self._leases.get(session.name):
            with suppress(ProblemError):  # like a frame, a box needs no Redis
                await self._save([lease])

    async def delete(self, session: Session) -> None:
        await asyncio.sleep(self._lease_of(session).adopted_at + _HANDOVER_S - time.monotonic())
        async with self._redis():
            if ending := await self._store.delete(session.name, self._lease_of(session).epoch):
                self._remove(session, ending)
                raise _has_left(session)
            await super().delete(session)

    async def summaries(self, owner: str) -> list[Summary]:
        async with self._redis():
            records = await self._store.records_of(owner)
        stored = [Summary(record.name.id, record.options, record.progress) for record in records]
        return list({each.id: each for each in stored + await super().summaries(owner)}.values())

    async def maintain(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for job in (super().maintain(), self._stay_connected(), self._watch_for_freezes()):
                tasks.create_task(job)

    async def close(self) -> None:
        with suppress(ProblemError):
            await self._save(self._leases.values())
        await self._store.close()

    async def _before_change(self, session: Session, **changes: Any) -> None:
        async with self._redis():
            copy = self._copy(self._lease_of(session))
            (refusal,) = await self._store.save(
                [copy._replace(record=replace(copy.record, **changes))]
            )
            if isinstance(refusal, OutOfMemoryError):
                raise refusal
            if refusal:
                self._remove(session, refusal)
                raise _has_left(session)

    def _remove(self, session: Session, ending: Ending) -> None:
        super()._remove(session, ending)
        if session.name not in self.sessions:
            self._leases.pop(session.name, None)

    def _lease_of(self, session: Session) -> Lease:
        if self.sessions.get(session.name) is not session:
            raise _has_left(session)
        return self._leases[session.name]

    def _hold(self, record: Record, tracker: Tracker, event: str, asked_at: float) -> Lease:
        session = self._add(record.name, record.token, tracker, event)
        session.progress, session.source = replace(record.progress), record.source
        self._leases[record.name] = Lease(session, record, asked_at, self._has_news.set)
        return self._leases[record.name]

    async def _adopt(self, name: Name, caller: Caller) -> None:
        async with self._redis() as asked_at:
            if name in self.sessions or not (token := await self._store.token_of(name)):
                return
            caller.must_match(token)  # before the holder is disturbed
            self._check_room()
            record = await self._store.adopt(name, token, self._settings.idle_timeout_s)
            if record:
                lease = self._hold(record, self._restored(record), "adopted", asked_at)
                lease.reserves_ids, lease.adopted_at = True, time.monotonic()
                metrics.ADOPTIONS.inc()
                self._drop_if_in_doubt(lease)
                try:
                    self.on_source(lease.session)
                except ProblemError as problem:
                    logger.warning(problem.detail, extra={"session": name.id})

    def _restored(self, record: Record) -> Tracker:
        rest = (record.options, self._models, record.free_id)
        try:
            return Tracker.restore(record.snapshot or None, *rest)
        except SnapshotError as error:
            facts = {"session": record.name.id, "cause": str(error)}
            logger.warning("snapshot unreadable; faces get new ids", extra=facts)
            return Tracker.restore(None, *rest)

    def _copy(self, lease: Lease) -> Copy:
        session = lease.session
        life_s = self._settings.idle_timeout_s - session.idle_s
        if session.source:
            life_s = max(life_s, _ORPHANED_CAMERA_S)
        return Copy(lease.record_to_save(), life_s, may_refill=not self._is_in_doubt(lease))

    async def _save(self, leases: Iterable[Lease]) -> None:
        waiting = list(leases)
        for start in range(0, len(waiting), _SAVE_BATCH):
            async with self._redis() as asked_at:
                batch = [
                    lease
                    for lease in waiting[start : start + _SAVE_BATCH]
                    if self._leases.get(lease.session.name) is lease
                ]
                refusals = await self._store.save([self._copy(lease) for lease in batch])
                for lease, refusal in zip(batch, refusals, strict=True):
                    lease.confirmed_at = asked_at
                    if isinstance(refusal, Ending):
                        self._remove(lease.session, refusal)
                    elif refusal:
                        self._note(refusal)

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with self._store.connected() as endings, asyncio.TaskGroup() as tasks:
                    if self._outage:
                        logger.info("Redis is back")
                    self._outage = None
                    tasks.create_task(self._keep_listening(endings))
                    tasks.create_task(self._keep_saving())
            except* RedisError as errors:
                self._note(cast(RedisError, errors.exceptions[0]))
            await asyncio.sleep(_SAVE_PERIOD_S)

    async def _keep_saving(self) -> None:
        due: Iterable[Lease] = self._leases.values()
        while not self._outage:
            with suppress(ProblemError):
                await self._save(due)
            await asyncio.sleep(_MIN_SAVE_GAP_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(_SAVE_PERIOD_S - _MIN_SAVE_GAP_S):
                    await self._has_news.wait()
            self._has_news.clear()
            due = (lease for lease in self._leases.values() if lease.is_due)
        raise self._outage

    async def _keep_listening(self, endings: AsyncIterator[tuple[Name, int, Ending]]) -> None:
        async for name, epoch, ending in endings:
            if (lease := self._leases.get(name)) and lease.epoch < epoch:
                self._remove(lease.session, ending)

    async def _watch_for_freezes(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_PERIOD_S / 2)
            self._note_awake()
            for lease in list(self._leases.values()) if self._outage else ():
                self._drop_if_in_doubt(lease)

    def _note_awake(self) -> None:
        now = time.monotonic()
        if now - self._awake_at > _FREEZE_S:
            self._thawed_at = now
        self._awake_at = now

    def _is_in_doubt(self, lease: Lease) -> bool:
        """Whether the session may have been deleted while this process was frozen."""
        self._note_awake()
        return lease.confirmed_at < self._thawed_at

    def _drop_if_in_doubt(self, lease: Lease) -> None:
        if self._is_in_doubt(lease):
            self._remove(lease.session, Ending.MOVED)

    @asynccontextmanager
    async def _redis(self) -> AsyncIterator[float]:
        """One exchange at a time, so none overtakes another. In an outage nobody waits."""
        async with self._turn:
            try:
                if not (error := self._outage):
                    self._note_awake()
                    yield self._awake_at
                    return
            except RedisError as raised:
                self._note(error := raised)
        raise ProblemError(
            503, f"Redis, which holds the sessions, {_trouble(error)}; retry shortly, or restore it"
        )

    def _note(self, error: RedisError) -> None:
        if isinstance(error, OutOfMemoryError):
            is_news = time.monotonic() - self._found_full_at > _FULL_WARNING_GAP_S
            self._found_full_at = time.monotonic() if is_news else self._found_full_at
        else:
            is_news, self._outage = not self._outage, error
        if is_news:
            logger.warning(
                "Redis %s; running sessions go on", _trouble(error), extra={"cause": error}
            )


def _trouble(error: RedisError) -> str:
    if isinstance(error, OutOfMemoryError):
        return "is out of memory"
    return "refuses our commands" if isinstance(error, ResponseError) else "does not answer"


def _has_left(session: Session) -> ProblemError:
    if session.ending is Ending.MOVED:
        return ProblemError(503, "the session left this replica meanwhile; send this again")
    return unknown_session()
