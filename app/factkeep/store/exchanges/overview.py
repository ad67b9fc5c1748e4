"""Statistics of a period, with no cost to the requests that they count.

Verdicts are counted from an index on every call. The rest needs the exchanges' documents, so it is worked out once for
each step of the period, and again only when that step's counts change: by new traffic, erasure or retention.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, TypeVar

from cachetools import LRUCache
from sqlalchemy import func, select, true
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.store import queries
from factkeep.store.exchanges import exchange_filters
from factkeep.store.exchanges.exchange_filters import EPOCH, NOT_PASSED, VERDICTS, during
from factkeep.store.schema import tables
from factkeep.store.schema.tables import marks
from factkeep.wire.codec import Json

Period = Literal["1h", "24h", "7d", "30d"]
# The length of each step, and how many there are.
PERIODS = {
    "1h": (timedelta(minutes=1), 60),
    "24h": (timedelta(minutes=30), 48),
    "7d": (timedelta(hours=3), 56),
    "30d": (timedelta(hours=12), 60),
}
# How many exchanges of each verdict are read for their time, in each step.
TIMED_PER_STEP = 100
_MOST_CONTRADICTED = 8
_PERCENTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}
_EXCHANGES = tables.exchanges.c
_Key = TypeVar("_Key")


class _Timing(NamedTuple):
    added_ms: float
    # How many exchanges it stands for.
    weight: float


class _Step(NamedTuple):
    at: datetime
    verdicts: dict[str, int]
    findings: Counter[str]
    contradicted: Counter[str]
    timings: list[_Timing]
    # Exchanges, by check and action.
    actions: Counter[tuple[str, str]]


class Overviews:
    def __init__(self) -> None:
        self._steps: LRUCache[tuple[str, datetime, datetime], _Step] = LRUCache(1000)

    async def of(self, connection: AsyncConnection, project: str, period: str, now: datetime) -> Json:
        length, count = PERIODS[period]
        until = now - (now - EPOCH) % length + length
        since = until - count * length
        steps = [
            await self._step(connection, project, since + index * length, since + (index + 1) * length)
            for index in range(count)
        ]
        verdicts = _summed(step.verdicts for step in steps)
        answered = verdicts.total() - verdicts["failed"]
        return {
            "since": since,
            "until": until,
            "step_s": length.total_seconds(),
            "exchanges": verdicts.total(),
            "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
            "unchecked_share": verdicts["unchecked"] / answered if answered else None,
            "added_ms": _percentiles([timing for step in steps for timing in step.timings]),
            "steps": [
                {"at": each.at, "verdicts": each.verdicts, "added_ms": _percentiles(each.timings)} for each in steps
            ],
            "checks": await _checks(connection, project, _summed(step.findings for step in steps), since),
            "actions": [
                {"check": check, "action": action, "exchanges": exchanges}
                for (check, action), exchanges in _summed(step.actions for step in steps).most_common()
            ],
            "contradicted": await _contradicted(connection, project, _summed(step.contradicted for step in steps)),
        }

    async def _step(self, connection: AsyncConnection, project: str, since: datetime, until: datetime) -> _Step:
        inside = [_EXCHANGES.project == project, *during(since, until)]
        # Naming every verdict lets the index on (project, verdict, id) answer alone.
        counting = select(_EXCHANGES.verdict, func.count()).where(*inside, _EXCHANGES.verdict.in_(VERDICTS))
        verdicts = dict((await connection.execute(counting.group_by("verdict"))).all())
        known = self._steps.get((project, since, until))
        if known and known.verdicts == verdicts:
            return known
        step = _Step(since, verdicts, Counter(), Counter(), [], Counter())
        if verdicts.keys() - {"passed"}:
            each = exchange_filters.findings(connection)
            flagged = select(each.check.label("name")).select_from(tables.exchanges.join(each.rows, true()))
            flagged = flagged.where(*inside, _EXCHANGES.verdict.in_(NOT_PASSED))
            found = flagged.add_columns(each.belief_id.label("belief"), func.count()).group_by("name", "belief")
            for check, belief_id, count in await connection.execute(found):
                step.findings[check] += count
                if belief_id and check == "contradiction":
                    step.contradicted[belief_id] += count
            did = flagged.add_columns(each.action.label("deed"), func.count(_EXCHANGES.id.distinct()))
            did = did.group_by("name", "deed")
            step.actions.update({(check, action): count for check, action, count in await connection.execute(did)})
        # By verdict, since a flagged reply takes longer than most, and should count for its true share.
        for verdict in verdicts.keys() - {"failed"}:
            latest = select(exchange_filters.detail(connection)["added_ms"].as_float())
            latest = latest.where(*inside, _EXCHANGES.verdict == verdict).order_by(_EXCHANGES.id.desc())
            times = (await connection.scalars(latest.limit(TIMED_PER_STEP))).all()
            step.timings.extend(_Timing(ms, verdicts[verdict] / len(times)) for ms in times if ms is not None)
        self._steps[project, since, until] = step
        return step


def _summed(counts: Iterable[dict[_Key, int]]) -> Counter[_Key]:
    total: Counter[_Key] = Counter()
    for each in counts:
        total.update(each)
    return total


def _percentiles(timings: Sequence[_Timing]) -> Json | None:
    if not timings:
        return None
    found: Json = {"sample": len(timings)}
    total, passed = sum(timing.weight for timing in timings), 0.0
    waiting = list(_PERCENTILES.items())
    for added_ms, weight in sorted(timings):
        passed += weight
        while waiting and passed >= waiting[0][1] * total:
            found[waiting.pop(0)[0]] = added_ms
    return found


async def _checks(connection: AsyncConnection, project: str, found: Counter[str], since: datetime) -> list[Json]:
    query = select(marks.c.check_name, marks.c.mark, func.count()).group_by(marks.c.check_name, marks.c.mark)
    query = query.where(marks.c.project == project, *during(since, None, marks.c.exchange_id))
    marked = Counter({(check, mark): count for check, mark, count in await connection.execute(query)})
    described = []
    for check, count in found.most_common():
        right, wrong = marked[check, "right"], marked[check, "wrong"]
        precision = right / (right + wrong) if right or wrong else None
        described.append({"check": check, "findings": count, "right": right, "wrong": wrong, "precision": precision})
    return described


async def _contradicted(connection: AsyncConnection, project: str, counts: Counter[str]) -> list[Json]:
    most = dict(counts.most_common(_MOST_CONTRADICTED))
    beliefs = await queries.beliefs_by_id(connection, project, list(most))
    return [{"belief": belief, "findings": most[belief["id"]]} for belief in beliefs]
