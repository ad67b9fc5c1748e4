from types import SimpleNamespace

import pytest

from factkeep.settings import Settings
from factkeep.store.access import rates


async def test_a_bucket_refills_evenly_and_holds_one_minutes_worth(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rates, "time", clock)
    buckets = rates.Rates(Settings(redis_url=None))

    async def waits(count):
        return [await buckets.take("key", 3) for _ in range(count)]

    assert await waits(5) == [0, 0, 0, 20, 20]
    clock.now += 25
    assert await waits(2) == [0, pytest.approx(15)]
    clock.now += 3600
    assert await waits(4) == [0, 0, 0, 20]
