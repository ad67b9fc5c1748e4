"""Tells other processes, through Redis, that a project changed. The data itself is only ever in the database."""

import asyncio
from collections.abc import Callable

from redis import RedisError
from redis.asyncio import Redis
from redis.asyncio.client import PubSub

from factkeep import logs
from factkeep.store.db.redis_url import checked
from factkeep.store.db.timeouts import detached, finishes

_CHANNEL = "factkeep:changed"
_RETRY_S = 1
_PING_EVERY_S = 0.5
# A Redis that hangs keeps its connections open, so only unanswered pings show that signals have stopped.
_MOST_UNANSWERED = 3


class Signals:
    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(checked(url), socket_connect_timeout=1, socket_timeout=2)
        self.listening = False

    async def announce(self, project: str) -> None:
        """Never fails and hardly waits: the others' own polling makes up for a lost signal."""
        if self.listening:
            await finishes(detached(self._redis.publish(_CHANNEL, project)), 0.5)  # type: ignore[arg-type]

    async def listen(self, on_change: Callable[[str | None], None]) -> None:
        """`on_change` gets a project's name, or None where signals for any project may have been missed."""
        failing = False
        while True:
            try:
                async with self._redis.pubsub() as channel:
                    await channel.subscribe(_CHANNEL)
                    await self._receive(channel, on_change)
            except (RedisError, OSError) as error:
                if self.listening or not failing:
                    logs.failure("redis_failed", error)
                failing = True
            finally:
                self.listening = False
            await asyncio.sleep(_RETRY_S)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _receive(self, channel: PubSub, on_change: Callable[[str | None], None]) -> None:
        unanswered = 0
        while unanswered < _MOST_UNANSWERED:
            message = await channel.get_message(timeout=_PING_EVERY_S)
            unanswered = 0 if message else unanswered + 1
            if not message:
                await channel.ping()
            elif message["type"] == "subscribe":
                on_change(None)
                self.listening = True
                logs.info("redis_listening")
            elif message["type"] == "message":
                on_change(message["data"].decode(errors="replace"))
        raise TimeoutError("Redis stopped answering.")
