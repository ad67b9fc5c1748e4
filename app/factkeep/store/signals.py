"""Tells other processes, through Redis, that a project changed. The data itself is only ever in the database."""

import asyncio
from collections.abc import Callable

from redis import RedisError
from redis.asyncio import Redis

from factkeep import logs
from factkeep.errors import StartupError

_CHANNEL = "factkeep:changed"
_RETRY_S = 1


class Signals:
    def __init__(self, url: str) -> None:
        try:
            self._redis = Redis.from_url(url, socket_connect_timeout=1)
        except ValueError:
            raise StartupError("FACTKEEP_REDIS_URL must look like redis://host:6379/0.") from None
        self.listening = False

    async def announce(self, project: str) -> None:
        try:
            async with asyncio.timeout(1):
                await self._redis.publish(_CHANNEL, project)
        except (RedisError, OSError) as error:
            logs.failure("redis_failed", error)

    async def listen(self, on_change: Callable[[str | None], None]) -> None:
        """`on_change` gets a project's name, or None where signals for any project may have been missed."""
        failing = False
        while True:
            try:
                async with self._redis.pubsub() as channel:
                    await channel.subscribe(_CHANNEL)
                    while True:
                        message = await channel.get_message(timeout=_RETRY_S)
                        if message and message["type"] == "subscribe":
                            on_change(None)
                            self.listening, failing = True, False
                            logs.info("redis_listening")
                        elif message and message["type"] == "message":
                            on_change(message["data"].decode(errors="replace"))
            except (RedisError, OSError) as error:
                if not failing:
                    logs.failure("redis_failed", error)
                failing = True
            finally:
                self.listening = False
            await asyncio.sleep(_RETRY_S)

    async def close(self) -> None:
        await self._redis.aclose()
