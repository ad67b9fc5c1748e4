"""Times the console's queries on a store with many exchanges.

python -m benchmarks.overview [--exchanges 1000000] [--database-url postgresql://...]

The exchanges are synthetic, and spread over 29 days. A PostgreSQL database must be an empty one: they are left in it.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import insert

from factkeep.settings import Settings
from factkeep.store import queries
from factkeep.store.exchanges.exchange_filters import first_id_at
from factkeep.store.exchanges.overview import PERIODS, Overviews
from factkeep.store.schema import tables
from factkeep.store.store import DEFAULT_PROJECT, Store

_SHARES = {"passed": 90, "annotated": 4, "blocked": 3, "unchecked": 2, "failed": 1}
_CHECKS = ("contradiction", "citation", "figure", "action", "no_evidence")
_FILTERS: dict[str, dict[str, Any]] = {
    "newest": {},
    "blocked": {"verdict": "blocked"},
    "all but passed": {"flagged": True},
    "one user's": {"user": "user-7"},
    "a common check": {"check": "figure"},
    "a check that never fired": {"check": "drift"},
    "not marked yet": {"mark": "none"},
    "marked wrong": {"mark": "wrong"},
}
_BATCH = 5000


def exchange(at: datetime, chance: random.Random) -> dict[str, Any]:
    (verdict,) = chance.choices(list(_SHARES), list(_SHARES.values()))
    finding = {"check": chance.choice(_CHECKS), "belief_id": f"bel_{chance.randrange(200)}", "reason": "word " * 120}
    detail = {"route": "/chat/completions", "status": 200, "error": None, "grounded": "none", "unchecked": []}
    detail |= {
        "findings": [finding] if verdict in ("annotated", "blocked") else [],
        "added_ms": chance.expovariate(0.2),
    }
    return {
        "id": first_id_at(at) + chance.randbytes(10).hex(),
        "project": DEFAULT_PROJECT,
        "at": at,
        "user_name": f"user-{chance.randrange(5000)}",
        "verdict": verdict,
        "detail": detail,
        **dict.fromkeys(("conversation", "caller", "link", "injected_set", "weighed_set"), ""),
    }


async def fill(store: Store, count: int, now: datetime) -> None:
    chance, gap = random.Random(1), timedelta(days=29) / count
    for start in range(0, count, _BATCH):
        rows = [exchange(now - (count - each) * gap, chance) for each in range(start, min(count, start + _BATCH))]
        async with store.database.writing() as connection:
            await connection.execute(insert(tables.exchanges), rows)
    if not store.database.is_sqlite:
        # As autovacuum would have done by the time that this many had arrived.
        async with store.database.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
            await connection.exec_driver_sql("VACUUM ANALYZE exchanges")


async def timed(label: str, query: Callable[[], Awaitable[object]]) -> None:
    times = []
    for _ in range(2):
        began = time.perf_counter()
        await query()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{label:36}{times[0]:8.0f}{times[1]:8.0f}")


async def run(count: int, settings: Settings) -> None:
    store, now = Store(settings), datetime.now(UTC)
    await store.prepare()
    await fill(store, count, now)
    print(f"{f'{count:,} exchanges, in ms':36}{'first':>8}{'again':>8}")
    async with store.database.reading() as connection:
        for period in PERIODS:
            await timed(f"overview, {period}", partial(Overviews().of, connection, DEFAULT_PROJECT, period, now))
        page = queries.Page(limit=50, newest_first=True)
        for label, wanted in _FILTERS.items():
            await timed(f"list, {label}", partial(queries.list_exchanges, connection, DEFAULT_PROJECT, page, **wanted))
    await store.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exchanges", type=int, default=1_000_000)
    parser.add_argument("--database-url")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(given.exchanges, Settings(data_dir=Path(folder), database_url=given.database_url)))
