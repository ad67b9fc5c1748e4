"""A bucket of requests for each key: in Redis, or in this process where there is no Redis or it is lost."""

import asyncio
import time

from cachetools import LRUCache
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from factkeep import logs
from factkeep.settings import Settings

_MINUTE_S = 60
_PATIENCE_S = 0.5
_RETRY_S = 2
# `_take_locally`, on Redis's clock. Lua's numbers reach the client as integers, hence the strings.
_TAKE = """
local limit, minute, clock = tonumber(ARGV[1]), tonumber(ARGV[2]), redis.call('TIME')
local now, was = clock[1] + clock[2] / 1e6, redis.call('HMGET', KEYS[1], 'left', 'at')
local passed = math.max(0, now - (tonumber(was[2]) or now))
local left = math.min(limit, (tonumber(was[1]) or limit) + passed * limit / minute)
if left < 1 then return tostring((1 - left) * minute / limit) end
redis.call('HSET', KEYS[1], 'left', left - 1, 'at', now)
redis.call('EXPIRE', KEYS[1], minute)
return '0'
"""


class Rates:
    def __init__(self, settings: Settings) -> None:
        self._redis = None
        if settings.redis_url:
            # The usual pool raises when it is full, so that a flood would be counted locally.
            pool = BlockingConnectionPool.from_url(settings.redis_url.get_secret_value(), max_connections=32)
            self._redis = Redis.from_pool(pool)
        self._script = self._redis.register_script(_TAKE) if self._redis else None
        self._retry_at = 0.0
        # key: (requests left, when that was so)
        self._buckets: LRUCache[str, tuple[float, float]] = LRUCache(100_000)

    async def take(self, key_id: str, per_minute: int) -> float:
        """Counts a request and answers 0, or else the seconds until one would be let through."""
        if self._script and time.monotonic() >= self._retry_at:
            if self._retry_at:
                # One request finds out whether it is back. The others do not wait for that.
                self._retry_at = time.monotonic() + _RETRY_S
            try:
                async with asyncio.timeout(_PATIENCE_S):
                    wait_s = float(await self._script([f"factkeep:rate:{key_id}"], [per_minute, _MINUTE_S]))
            except (RedisError, OSError) as error:
                if not self._retry_at:
                    logs.failure("rate_limits_are_local", error)
                self._retry_at = time.monotonic() + _RETRY_S
            else:
                self._retry_at = 0.0
                if not wait_s:
                    # Kept in step, so that losing Redis does not hand every key a full bucket.
                    self._take_locally(key_id, per_minute)
                return wait_s
        return self._take_locally(key_id, per_minute)

    def _take_locally(self, key_id: str, per_minute: int) -> float:
        now = time.monotonic()
        left, at = self._buckets.get(key_id, (per_minute, now))
        left = min(per_minute, left + (now - at) * per_minute / _MINUTE_S)
        if left < 1:
            return (1 - left) * _MINUTE_S / per_minute
        self._buckets[key_id] = (left - 1, now)
        return 0

    async def close(self) -> None:
        if self._redis:
            await self._redis.aclose()
