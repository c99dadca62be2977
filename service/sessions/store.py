"""Sessions as Redis holds them: one hash each, changed only by the scripts below.

The replica that last raised a session's epoch holds it. Epochs start from Redis's clock, so
they go on rising when Redis restarts empty. A deleted session leaves its epoch behind.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain

import orjson
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError

from service.sessions.session import Ending, Name, Progress
from tracker import Options

# A replica reserves this many face ids ahead of those it has used, and whoever adopts the
# session goes on from the end of the reserve.
ID_BLOCK = 10_000

_PREFIX = "steadyface:v1:"
_CHANNEL = _PREFIX + "endings"
_TIMEOUT_S = 1.0
_QUIET_CHECK_S = 5
_TOMBSTONE_MS = 3_600_000

_RAISE_EPOCH = f"""
local function raise_epoch(ending)
    local now = redis.call('TIME')
    local old = tonumber(redis.call('HGET', KEYS[1], 'epoch') or 0)
    local epoch = math.max(old + 1, now[1] * 1000 + math.floor(now[2] / 1000))
    redis.call('HSET', KEYS[1], 'epoch', epoch)
    redis.call('PUBLISH', '{_CHANNEL}', string.format('%s %.0f %s', KEYS[1], epoch, ending))
    return epoch
end
"""
# Arguments: life in milliseconds, then fields and values.
_CREATE = f"""{_RAISE_EPOCH}
if redis.call('HEXISTS', KEYS[1], 'token') == 1 then return false end
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return raise_epoch('deleted')
"""
# Arguments: life in milliseconds, the token.
_ADOPT = f"""{_RAISE_EPOCH}
if redis.call('HGET', KEYS[1], 'token') ~= ARGV[2] then return false end
raise_epoch('moved')
local fields = redis.call('HGETALL', KEYS[1])
redis.call('HINCRBY', KEYS[1], 'free_id', {ID_BLOCK})
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return fields
"""
# Arguments: life in milliseconds, the writer's epoch, then fields and values.
_SAVE = """
if tonumber(redis.call('HGET', KEYS[1], 'epoch') or 0) > tonumber(ARGV[2]) then
    return redis.call('HEXISTS', KEYS[1], 'token') == 1 and 'moved' or 'deleted'
end
redis.call('HSET', KEYS[1], 'epoch', ARGV[2], unpack(ARGV, 3))
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return false
"""
_DELETE = f"""{_RAISE_EPOCH}
local epoch = raise_epoch('deleted')
redis.call('DEL', KEYS[1])
redis.call('HSET', KEYS[1], 'epoch', epoch)
redis.call('PEXPIRE', KEYS[1], {_TOMBSTONE_MS})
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


class Store:
    def __init__(self, url: str) -> None:
        # One more try replaces a connection that went stale while Redis restarted.
        self._redis = Redis.from_url(
            url,
            socket_timeout=_TIMEOUT_S,
            socket_connect_timeout=_TIMEOUT_S,
            retry=Retry(NoBackoff(), 1, (RedisConnectionError,)),
        )
        self._create, self._adopt, self._save, self._delete = (
            self._redis.register_script(script) for script in (_CREATE, _ADOPT, _SAVE, _DELETE)
        )

    async def create(self, record: Record, life_s: float) -> int | None:
        """The new session's epoch, or None if the name is taken."""
        arguments = [_milliseconds(life_s), *_fields(record)]
        epoch: int | None = await self._create([_key(record.name)], arguments)
        return epoch

    async def token_of(self, name: Name) -> str | None:
        token = await self._redis.hget(_key(name), "token")
        return token.decode() if isinstance(token, bytes) else None

    async def adopt(self, name: Name, token: str, life_s: float) -> Record | None:
        """Take the session over, and reserve a block of ids from its `free_id` on."""
        flat = await self._adopt([_key(name)], [_milliseconds(life_s), token])
        return _record(name, dict(zip(flat[::2], flat[1::2], strict=True))) if flat else None

    async def save(self, records: Sequence[tuple[Record, float]]) -> list[Ending | None]:
        """Write records, each with its life in seconds. An ending marks one that is outdated."""
        async with self._redis.pipeline(transaction=False) as pipeline:
            for record, life_s in records:
                arguments = [_milliseconds(life_s), record.epoch, *_fields(record)]
                await self._save([_key(record.name)], arguments, pipeline)
            return [Ending(reply.decode()) if reply else None for reply in await pipeline.execute()]

    async def delete(self, name: Name) -> None:
        await self._delete([_key(name)])

    async def records_of(self, owner: str) -> list[Record]:
        keys = {key async for key in self._redis.scan_iter(_key(Name(owner, "*")), count=1000)}
        async with self._redis.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.hgetall(key)
            hashes = zip(keys, await pipeline.execute(), strict=True)
        return [_record(_name(key), fields) for key, fields in hashes if b"token" in fields]

    async def endings(self) -> AsyncIterator[tuple[Name, int, Ending]]:
        """Each raised epoch, with what it means for those who hold a lower one."""
        async with self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(_CHANNEL)
            while True:
                message = await subscription.get_message(timeout=_QUIET_CHECK_S)
                if message is None:
                    await subscription.ping()  # a dead link is as quiet as an idle one
                elif message["type"] == "message":
                    key, epoch, ending = message["data"].split()
                    yield _name(key), int(epoch), Ending(ending.decode())

    async def ping(self) -> None:
        await self._redis.ping()

    async def close(self) -> None:
        await self._redis.aclose()


def _key(name: Name) -> str:
    return f"{_PREFIX}{name.owner}:{name.id}"


def _name(key: bytes) -> Name:
    return Name(*key.decode().removeprefix(_PREFIX).split(":"))


def _milliseconds(seconds: float) -> int:
    return max(1, round(1000 * seconds))


def _fields(record: Record) -> list[str | bytes | int]:
    progress = asdict(record.progress)
    fields = {
        "token": record.token,
        "options": orjson.dumps(record.options),
        "result": progress.pop("result") or b"",
        "progress": orjson.dumps(progress),
        "snapshot": record.snapshot,
        "free_id": record.free_id,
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
    )
