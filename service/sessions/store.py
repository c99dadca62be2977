"""Sessions as Redis holds them: one hash each, changed only by the scripts below.

The replica that last raised a session's epoch holds it. Epochs start from Redis's clock, so
they go on rising when Redis restarts empty. A deleted session leaves its epoch behind.

A hash counts only in the run of Redis that wrote it. A dump or a promoted replica of Redis may
have missed a deletion, so after a restart only a session's holder can vouch for it.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import chain
from typing import NamedTuple

import orjson
from redis.asyncio import Redis
from redis.asyncio.client import PubSub
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError

from service.sessions.session import Ending, Name, Progress
from tracker import Options

# A replica reserves this many face ids ahead of those it has used, and whoever adopts the
# session goes on from the end of the reserve.
ID_BLOCK = 10_000

_PREFIX = "steadyface:v1:"
_TIMEOUT_S = 1.0
_QUIET_CHECK_S = 5
_TOMBSTONE_MS = 3_600_000

# Every script starts with this. Version 0.1.0 wrote no run into its hashes.
_PRELUDE = """
local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
local stored = redis.call('HMGET', KEYS[1], 'token', 'run', 'epoch')
local token = (stored[2] or run) == run and stored[1]
local epoch = tonumber(stored[3] or 0)
local function raise_epoch(ending)
    local now = redis.call('TIME')
    epoch = math.max(epoch + 1, now[1] * 1000 + math.floor(now[2] / 1000))
    redis.call('HSET', KEYS[1], 'epoch', epoch, 'run', run)
    redis.call('PUBLISH', CHANNEL, string.format('%s %.0f %s', KEYS[1], epoch, ending))
end
"""
# The first argument is the caller's epoch. A caller that no longer holds the session is told why.
_AS_HOLDER = """
if epoch > tonumber(ARGV[1]) then return stored[1] and 'moved' or 'deleted' end
"""
# Arguments: life in milliseconds, then fields and values.
_CREATE = """
if token then return false end
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
redis.call('PEXPIRE', KEYS[1], ARGV[1])
raise_epoch('deleted')
return epoch
"""
# Arguments: life in milliseconds, the token.
_ADOPT = f"""
if token ~= ARGV[2] then return false end
raise_epoch('moved')
local fields = redis.call('HGETALL', KEYS[1])
redis.call('HINCRBY', KEYS[1], 'free_id', {ID_BLOCK})
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return fields
"""
# Further arguments: life in milliseconds, the run that may be refilled, then fields and values.
_SAVE = f"""{_AS_HOLDER}
if not token and ARGV[3] == '' then return 'moved' end
if not token and ARGV[3] ~= run then return redis.error_reply('ERR Redis has restarted') end
redis.call('HSET', KEYS[1], 'epoch', ARGV[1], 'run', run, unpack(ARGV, 4))
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return false
"""
# A full Redis lets a script go on writing if its first write frees memory.
_DELETE = f"""{_AS_HOLDER}
redis.call('DEL', KEYS[1])
epoch = tonumber(ARGV[1])
raise_epoch('deleted')
redis.call('PEXPIRE', KEYS[1], {_TOMBSTONE_MS})
return false
"""


@dataclass(frozen=True, slots=True)
class Record:
    name: Name
    token: str
    options: Options
    progress: Progress
    snapshot: bytes = b""
    free_id: int = 1
    """No replica has used or reserved this face id or any above it."""
    epoch: int = 0
    source: str | None = None


class Copy(NamedTuple):
    """A record on its way from its holder to Redis."""

    record: Record
    life_s: float
    may_refill: bool
    """Whether it may be written though Redis does not know the session."""


class Store:
    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(
            url,
            socket_timeout=_TIMEOUT_S,
            socket_connect_timeout=_TIMEOUT_S,
            retry=Retry(NoBackoff(), 0),  # a quiet second try would hide that news was missed
        )
        # Channels are common to all the databases of a Redis.
        self._channel = (
            f"{_PREFIX}endings:{self._redis.connection_pool.connection_kwargs.get('db', 0):d}"
        )
        self._run = b"unknown"
        self._read_run, self._token, self._create, self._adopt, self._save, self._delete = (
            self._redis.register_script(f"local CHANNEL = '{self._channel}'{_PRELUDE}{script}")
            for script in ("return run", "return token", _CREATE, _ADOPT, _SAVE, _DELETE)
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[AsyncIterator[tuple[Name, int, Ending]]]:
        """Gives each raised epoch, with what it means for those who hold a lower one.

        Afterwards every connection is closed, so that the next ones look the address up anew.
        """
        try:
            await self._redis.delete(_PREFIX)  # a demoted Redis answers a ping, but refuses this
            async with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
                await subscription.subscribe(self._channel)
                self._run = await self._read_run([_PREFIX])
                yield _endings(subscription)
        finally:
            await self._redis.connection_pool.disconnect()

    async def create(self, record: Record, life_s: float) -> int | None:
        """The new session's epoch, or None if the name is taken."""
        arguments = [_milliseconds(life_s), *_fields(record)]
        epoch: int | None = await self._create([_key(record.name)], arguments)
        return epoch

    async def token_of(self, name: Name) -> str | None:
        token = await self._token([_key(name)])
        return token.decode() if isinstance(token, bytes) else None

    async def adopt(self, name: Name, token: str, life_s: float) -> Record | None:
        """Take the session over, and reserve a block of ids from its `free_id` on."""
        flat = await self._adopt([_key(name)], [_milliseconds(life_s), token])
        return _record(name, dict(zip(flat[::2], flat[1::2], strict=True))) if flat else None

    async def save(self, copies: Sequence[Copy]) -> list[Ending | OutOfMemoryError | None]:
        """For each copy, why it was not written. An ending marks one that is outdated."""
        async with self._redis.pipeline(transaction=False) as pipeline:
            for record, life_s, may_refill in copies:
                terms: list[int | bytes] = [
                    record.epoch,
                    _milliseconds(life_s),
                    self._run if may_refill else b"",
                ]
                await self._save([_key(record.name)], [*terms, *_fields(record)], pipeline)
            replies = await pipeline.execute(raise_on_error=False)
        for reply in replies:
            if isinstance(reply, Exception) and not isinstance(reply, OutOfMemoryError):
                raise reply
        return [Ending(each.decode()) if isinstance(each, bytes) else each for each in replies]

    async def delete(self, name: Name, epoch: int) -> Ending | None:
        """An ending says that the session had left this holder before."""
        reply = await self._delete([_key(name)], [epoch])
        return Ending(reply.decode()) if reply else None

    async def records_of(self, owner: str) -> list[Record]:
        keys = {key async for key in self._redis.scan_iter(_key(Name(owner, "*")), count=1000)}
        async with self._redis.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.hgetall(key)
            hashes = zip(keys, await pipeline.execute(), strict=True)
        run = await self._read_run([_PREFIX])
        return [
            _record(_name(key), fields)
            for key, fields in hashes
            if b"token" in fields and fields.get(b"run", run) == run
        ]

    async def close(self) -> None:
        await self._redis.aclose()


async def _endings(subscription: PubSub) -> AsyncIterator[tuple[Name, int, Ending]]:
    while True:
        message = await subscription.get_message(timeout=_QUIET_CHECK_S)
        if message is None:
            await subscription.ping()  # a dead link is as quiet as an idle one
        elif message["type"] == "message":
            key, epoch, ending = message["data"].split()
            yield _name(key), int(epoch), Ending(ending.decode())


def _key(name: Name) -> str:
    return f"{_PREFIX}{name.owner}:{name.id}"


def _name(key: bytes) -> Name:
    return Name(*key.decode().removeprefix(_PREFIX).split(":"))


def _milliseconds(seconds: float) -> int:
    return max(1, round(1000 * seconds))


def _chosen(options: Options) -> dict[str, object]:
    """Defaults are left out, since an older replica cannot read an option that it lacks."""
    defaults = asdict(Options())
    return {name: value for name, value in asdict(options).items() if value != defaults[name]}


def _fields(record: Record) -> list[str | bytes | int]:
    progress = asdict(record.progress)
    fields = {
        "token": record.token,
        "options": orjson.dumps(_chosen(record.options)),
        "result": progress.pop("result") or b"",
        "progress": orjson.dumps(progress),
        "snapshot": record.snapshot,
        "free_id": record.free_id,
        "source": record.source or "",
    }
    return list(chain.from_iterable(fields.items()))


def _record(name: Name, fields: dict[bytes, bytes]) -> Record:
    return Record(
        name,
        token=fields[b"token"].decode(),
        options=Options(**orjson.loads(fields[b"options"])),
        progress=Progress(**orjson.loads(fields[b"progress"]), result=fields[b"result"] or None),
        snapshot=fields[b"snapshot"],
        free_id=int(fields[b"free_id"]),
        epoch=int(fields[b"epoch"]),
        source=fields.get(b"source", b"").decode() or None,
    )
