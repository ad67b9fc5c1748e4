"""Threads that serve callers in turn, however much each has asked for."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

_T = TypeVar("_T")

# The key and the user that the running task works for. Keys take turns, and so do the users of one key.
CALLER: ContextVar[tuple[Hashable, str]] = ContextVar("caller", default=(None, ""))


class _Job(NamedTuple):
    future: Future[Any]
    work: Callable[[], Any]


class FairQueue:
    def __init__(self, threads: int, name: str) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._lock = threading.Lock()
        # By key and user, whoever is next first.
        self._lines: dict[Hashable, dict[str, deque[_Job]]] = {}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def submit(self, work: Callable[[], _T]) -> Future[_T]:
        """Cancelling the future takes work that has not started out of the queue."""
        job, (key, user) = _Job(Future(), work), CALLER.get()
        with self._lock:
            self._lines.setdefault(key, {}).setdefault(user, deque()).append(job)
        job.future.add_done_callback(lambda future: self._withdraw(key, user, job) if future.cancelled() else None)
        self._threads.submit(self._serve)
        return job.future

    async def run(self, work: Callable[[], _T]) -> _T:
        return await asyncio.wrap_future(self.submit(work))

    def make_room(self, refusal: Exception) -> bool:
        """Fails the newest job of whoever has the most waiting, if they would still have as many as this caller."""
        key, user = CALLER.get()
        with self._lock:
            sizes = {each: sum(map(len, users.values())) for each, users in self._lines.items()}
            is_other_key = max(sizes.values(), default=0) > sizes.get(key, 0) + 1
            key = max(sizes, key=sizes.__getitem__) if is_other_key else key
            users = self._lines.get(key, {})
            longest = max(users, key=lambda each: len(users[each]), default=user)
            if not is_other_key and len(users.get(longest, ())) <= len(users.get(user, ())) + 1:
                return False
            job = users[longest].pop()
            self._tidy(key, longest)
        if job.future.set_running_or_notify_cancel():
            job.future.set_exception(refusal)
        return True

    def _withdraw(self, key: Hashable, user: str, job: _Job) -> None:
        with self._lock:
            if job in (line := self._lines.get(key, {}).get(user, deque())):
                line.remove(job)
                self._tidy(key, user)

    def _tidy(self, key: Hashable, user: str) -> None:
        if not self._lines[key][user]:
            del self._lines[key][user]
        if not self._lines[key]:
            del self._lines[key]

    def _serve(self) -> None:
        with self._lock:
            if not self._lines:
                return
            key, users = next(iter(self._lines.items()))
            user, line = next(iter(users.items()))
            job = line.popleft()
            self._lines[key], users[user] = self._lines.pop(key), users.pop(user)
            self._tidy(key, user)
        if job.future.set_running_or_notify_cancel():
            try:
                job.future.set_result(job.work())
            except BaseException as error:
                job.future.set_exception(error)
