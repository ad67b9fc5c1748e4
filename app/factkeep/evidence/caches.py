"""Caches that the event loop shares with the threads that read large exchanges."""

import itertools
import random
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import Cache, LRUCache, RRCache

_K = TypeVar("_K", bound=Hashable)
_T = TypeVar("_T")

# What an entry costs beside its text.
_OVERHEAD = 50
_DRAWN, _WARY_DROPS = 32, 64


class _Locked(Cache[_K, _T]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._lock = threading.RLock()
        super().__init__(*args, **kwargs)

    def __setitem__(self, key: _K, value: _T) -> None:
        with self._lock:
            super().__setitem__(key, value)

    def get(self, key: _K, default: Any = None) -> Any:
        with self._lock:
            return super().get(key, default)

    def clear(self) -> None:
        with self._lock:
            super().clear()


class SharedLRUCache(_Locked[_K, _T], LRUCache[_K, _T]):
    """Safe for `in`, `get`, assignment and `clear`."""


@dataclass(slots=True)
class _Entry:
    made: Any
    size: int
    used: int = 0


class _Entries(_Locked[Hashable, _Entry], RRCache[Hashable, _Entry]):
    pass


class Memo:
    """What was already read of earlier requests. Clients resend their history, so a turn costs only its new text.

    Of some entries drawn at random, the one used longest ago makes room. Conversations take turns, so where they do not
    all fit, that drops each just before its turn. Once a dropped one is asked for again, only two are drawn for a time.
    """

    def __init__(self, characters: int = 2_000_000) -> None:
        self._kept = _Entries(characters, self._staler, getsizeof=lambda entry: entry.size)
        self._clock, self._random = itertools.count(), random.Random(0)
        self._dropped: SharedLRUCache[int, bool] = SharedLRUCache(4096)
        self._wary_for = 0

    def recall(self, key: Hashable, size: int, make: Callable[[], _T]) -> _T:
        if (entry := self._kept.get(key)) is None:
            if hash(key) in self._dropped:
                self._wary_for = _WARY_DROPS
            entry = _Entry(make(), size + _OVERHEAD)
            if entry.size <= self._kept.maxsize:
                self._kept[key] = entry
        entry.used = next(self._clock)
        made: _T = entry.made
        return made

    def _staler(self, keys: Sequence[Hashable]) -> Hashable:
        self._wary_for -= 1
        drawn = self._random.choices(keys, k=2 if self._wary_for > 0 else _DRAWN)
        key = min(drawn, key=lambda key: self._kept[key].used)
        self._dropped[hash(key)] = True
        return key
