"""The metrics that no request reports: what the store holds, and what waits in this worker."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from factkeep import logs
from factkeep.beliefs.belief import Status
from factkeep.beliefs.doubt import Kind
from factkeep.errors import StoreUnavailable
from factkeep.inference.checker import LocalChecker
from factkeep.proxy.services import Services
from factkeep.store.counts import Counts, StoreCounter
from factkeep.tasks import in_background
from factkeep.verifier.judging.estimates import rates_in

_SAMPLE_S = 1
# Well inside Prometheus's own ten seconds, so that a hung database does not cost the other metrics.
_PATIENCE_S = 4
_CHANGES = ("asserted", "settled", "retracted", "restored")


@contextlib.asynccontextmanager
async def monitoring(services: Services, model: LocalChecker) -> AsyncIterator[None]:
    metrics, stored = services.metrics, _Stored(StoreCounter(services.store.database))
    metrics.readers.append(stored.read)
    try:
        async with in_background(_sample(services, model)):
            yield
    finally:
        await stored.settle()
        metrics.flush()


async def _sample(services: Services, model: LocalChecker) -> None:
    """Any worker may answer a scrape, so each publishes its own figures on a timer."""
    metrics, store, dropped = services.metrics, services.store, 0
    while True:
        metrics.queue("model", model.waiting)
        metrics.queue("embedding", services.recall.backlog)
        metrics.queue("judge", len(services.backlog))
        metrics.queue("lessons", len(services.memory.writes))
        metrics.queue("records", store.recorder.waiting - store.spool.size)
        metrics.spooled.set(store.spool.size)
        metrics.dropped.inc(store.recorder.dropped - dropped)
        dropped = store.recorder.dropped
        metrics.flush()
        await asyncio.sleep(_SAMPLE_S)


class _Stored:
    """Read afresh for each scrape: workers that kept copies of different ages would make a counter seem to fall."""

    def __init__(self, counter: StoreCounter) -> None:
        self._counter = counter
        self._turn = asyncio.Lock()
        self._counting: asyncio.Task[Counts | None] | None = None

    async def read(self) -> list[Metric]:
        counts = None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_S), self._turn:
                if self._counting:
                    await asyncio.shield(self._counting)
                # A task that is left to finish, since cancelling a query also waits for the database.
                self._counting = asyncio.create_task(self._count())
                counts = await asyncio.shield(self._counting)
        is_up = GaugeMetricFamily(
            "factkeep_database_up", "Whether the database answered this scrape.", int(bool(counts))
        )
        # What could not be counted is left out, never shown as zero.
        return [is_up, *(_families(counts) if counts else ())]

    async def settle(self) -> None:
        if self._counting:
            await asyncio.wait([self._counting], timeout=_PATIENCE_S)

    async def _count(self) -> Counts | None:
        try:
            return await self._counter.count()
        except StoreUnavailable:
            return None
        except Exception as error:
            logs.failure("background_work_failed", error)
            return None


def _families(counts: Counts) -> Iterator[Metric]:
    changes = Counter({kind[7:]: count for kind, count in counts.entries.items() if kind.startswith("belief.")})
    reviews = Counter(dispute=counts.disputes, approval=counts.approvals, doubt=counts.doubts.total())
    for family, name, text, label, known, found in (
        (CounterMetricFamily, "belief_changes", "Ledger entries on beliefs.", "change", _CHANGES, changes),
        (GaugeMetricFamily, "beliefs", "Beliefs, by status.", "status", get_args(Status), counts.beliefs),
        (GaugeMetricFamily, "open_reviews", "What waits for an operator.", "kind", (), reviews),
        (GaugeMetricFamily, "open_doubts", "Things to verify, by kind.", "kind", get_args(Kind), counts.doubts),
    ):
        metric = family(f"factkeep_{name}", f"{text} The same on every replica.", labels=[label])
        for value in dict.fromkeys((*known, *found)):
            metric.add_metric([value], found[value])
        yield metric
    text = "In the judge's opinion, over the last week's audits, with a 95% interval. The same on every replica."
    estimates = GaugeMetricFamily("factkeep_audit_estimate_ratio", text, labels=["rate", "bound"])
    for name, rate in rates_in(counts.audits).items():
        for bound in ("estimate", "low", "high") if rate else ():
            estimates.add_metric([name, bound], getattr(rate, bound))
    yield estimates
