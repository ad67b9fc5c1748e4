"""Prometheus metrics. Every label value is a name from the code, never something that a caller sent."""

import os
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Generic, TypeVar

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    disable_created_metrics,
    generate_latest,
    multiprocess,
)

from factkeep import plugins

# Series that exist from the start, at zero, so that a rate sees their first event. Others appear when first used.
APIS = ("chat", "responses", "other")
KINDS = ("chat", "responses", "relay", "unguarded", "own", "unknown")
STATUSES = ("2xx", "3xx", "4xx", "5xx", "none")
VERDICTS = ("passed", "logged", "annotated", "blocked", "repaired", "held", "unchecked", "failed")
CHECKS = (*plugins.BUILT_IN, *plugins.registered())
ACTIONS = ("log", "annotate", "repair", "hold", "block")
STAGES = ("learn", "recall", "verify", "record", "other")
CAUSES = """no_model model_busy timeout crash judge language too_long unread_context audio unreadable_reply
    unclosed_reasoning unguarded_route""".split()
REFUSALS = """invalid_request invalid_json invalid_api_key forbidden not_found request_too_large rate_limit_exceeded
    unguarded_route unguarded_mode not_openai_route shared_upstream_key""".split()
FAILURES = """upstream_error upstream_failed upstream_timeout upstream_redirected caller_hung_up store_unavailable
    internal_error""".split()

PURPOSES = ("reply", "audit", "hypothesis")
JUDGE_RESULTS = "answered cached paused timeout rate_limited unavailable unauthorized refused unreadable".split()
AUDIT_RESULTS = ("caught", "missed", "clean", "false_alarm", "not_comparable", "failed", "dropped")

_ADDED_S = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_UPSTREAM_S = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600)
_TOKENS = (0, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 16000)
_STATUS_CLASS = {int(status[0]): status for status in STATUSES[:-1]}


@dataclass(slots=True)
class Timings:
    """What one exchange cost."""

    # Seconds that Factkeep added, by stage. A stage that did not run is left out.
    stages: dict[str, float] = field(default_factory=dict)
    upstream_s: float = 0.0
    # How long a stream's text was held back. None for a plain reply.
    held_s: float | None = None
    injected_tokens: int = 0


class _Batched(Histogram):
    """Tallies in plain numbers until `flush`. The library's `observe` takes two locks and, with workers, two writes."""

    def _metric_init(self) -> None:
        super()._metric_init()
        self._tally, self._tallied = [0] * len(self._upper_bounds), 0.0

    def note(self, amount: float) -> None:
        # A difference of clock readings may fall just below zero, which would look like a restart.
        if amount > 0:
            self._tallied += amount
        self._tally[bisect_left(self._upper_bounds, amount)] += 1

    def flush(self) -> None:
        for bucket, count in zip(self._buckets, self._tally, strict=True):
            if count:
                bucket.inc(count)
        self._sum.inc(self._tallied)
        self._tally, self._tallied = [0] * len(self._tally), 0.0


_Series = TypeVar("_Series", Counter, Gauge, _Batched)


class _Bound(dict[Any, _Series], Generic[_Series]):
    """A metric's series by label value, or by a tuple of them. Quicker than calling `labels` each time."""

    def __init__(self, metric: _Series, known: Iterable[Any]) -> None:
        self._metric: _Series = metric
        for key in known:
            self.__missing__(key)

    def __missing__(self, key: Any) -> _Series:
        series = self[key] = self._metric.labels(*key) if isinstance(key, tuple) else self._metric.labels(key)
        return series


class Metrics:
    def __init__(self) -> None:
        # These would double the series, and exist with one worker only.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        # Asked at each scrape, for figures that do not belong to one worker.
        self.readers: list[Callable[[], Awaitable[Iterable[Metric]]]] = []

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"factkeep_{name}", text, labels, registry=registry)

        def histogram(name: str, text: str, buckets: Sequence[float], *labels: str) -> _Batched:
            return _Batched(f"factkeep_{name}", text, labels, buckets=buckets, registry=registry)

        requests = counter("requests", "Requests from callers, by route and status.", "kind", "status")
        self._requests = _Bound(requests, product(KINDS, STATUSES))
        self.refused = counter("refused", "Requests refused before forwarding.", "code")
        _Bound(self.refused, REFUSALS)
        exchanges = counter("exchanges", "Exchanges, by verdict.", "verdict")
        self._exchanges = _Bound(exchanges, VERDICTS)
        findings = counter("findings", "Findings, by check and what was done.", "check", "action")
        self._findings = _Bound(findings, product(CHECKS, ACTIONS))
        unchecked = counter("unchecked", "Exchanges in which a check could not run, by cause.", "cause")
        self._unchecked = _Bound(unchecked, CAUSES)
        self._failures = _Bound(counter("failures", "Failed exchanges, by error code.", "code"), FAILURES)
        added = histogram("added_seconds", "Time added to an exchange, apart from the upstream's.", _ADDED_S, "api")
        self._added = _Bound(added, APIS)
        self._stages = _Bound(histogram("stage_seconds", "Time added by one stage.", _ADDED_S, "stage"), STAGES)
        upstream = histogram("upstream_seconds", "Time spent waiting for the upstream.", _UPSTREAM_S, "api")
        self._upstream = _Bound(upstream, APIS)
        self._held = histogram("stream_hold_seconds", "Time for which a stream's text was held back.", _ADDED_S)
        self._injected = histogram("injected_tokens", "Estimated tokens added to a request.", _TOKENS)
        calls = counter("judge_calls", "Questions to the judge, by what became of them.", "purpose", "result")
        self._judge_calls = _Bound(calls, product(PURPOSES, JUDGE_RESULTS))
        tokens = counter("judge_tokens", "Tokens that the judge reported.", "purpose", "kind")
        self._judge_tokens = _Bound(tokens, product(PURPOSES, ("prompt", "completion")))
        waited = histogram("judge_seconds", "Time spent waiting for the judge.", _UPSTREAM_S, "purpose")
        self._judge_seconds = _Bound(waited, PURPOSES)
        self.audits = _Bound(counter("audits", "Replies drawn for audit, by result.", "result"), AUDIT_RESULTS)
        depth = Gauge(
            "factkeep_queue_depth", "Work that waits.", ["queue"], registry=registry, multiprocess_mode="livesum"
        )
        self._queues = _Bound(depth, ())
        # The workers share one spool, so their readings of it are not added up.
        self.spooled = Gauge(
            "factkeep_spool_entries",
            "Entries on disk that wait for the database.",
            registry=registry,
            multiprocess_mode="livemax",
        )
        self.dropped = counter("records_dropped", "Exchange records that could be stored nowhere.")

    def request(self, kind: str, status: int | None) -> None:
        """`status` is None or 0 where the caller left before any was sent."""
        self._requests[kind, _STATUS_CLASS.get((status or 0) // 100, "none")].inc()

    def exchange(
        self,
        api: str,
        verdict: str,
        findings: Iterable[Mapping[str, Any]],
        unchecked: Iterable[str],
        error: str | None,
        timings: Timings,
    ) -> None:
        self._exchanges[verdict].inc()
        for finding in findings:
            self._findings[finding["check"], finding["action"]].inc()
        for cause in unchecked:
            self._unchecked[cause].inc()
        if error:
            self._failures[error].inc()
        for stage, seconds in timings.stages.items():
            self._stages[stage].note(seconds)
        if timings.stages:
            self._added[api].note(sum(timings.stages.values()))
        if timings.upstream_s:
            self._upstream[api].note(timings.upstream_s)
        if timings.held_s is not None:
            self._held.note(timings.held_s)
        if api != "other":
            self._injected.note(timings.injected_tokens)

    def judge_call(self, purpose: str, result: str) -> None:
        self._judge_calls[purpose, result].inc()

    def judge_tokens(self, purpose: str, prompt: int, completion: int) -> None:
        self._judge_tokens[purpose, "prompt"].inc(prompt)
        self._judge_tokens[purpose, "completion"].inc(completion)

    def judge_seconds(self, purpose: str, seconds: float) -> None:
        self._judge_seconds[purpose].note(seconds)

    def queue(self, name: str, depth: int) -> None:
        self._queues[name].set(depth)

    def flush(self) -> None:
        """Publish the timings noted so far. Counters need no flush."""
        for each in (
            *self._added.values(),
            *self._stages.values(),
            *self._upstream.values(),
            *self._judge_seconds.values(),
            self._held,
            self._injected,
        ):
            each.flush()

    def render(self) -> bytes:
        """The figures of all workers."""
        self.flush()
        folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
        if not folder:
            return generate_latest(self._registry)
        _forget_dead_workers(folder)
        return generate_latest(multiprocess.MultiProcessCollector(None, folder))  # type: ignore[no-untyped-call]

    async def scrape(self) -> bytes:
        read = [family for reader in self.readers for family in await reader()]
        return self.render() + generate_latest(_Read(read))


@dataclass
class _Read:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def _forget_dead_workers(folder: str) -> None:
    """A killed worker cannot clear its own gauges. Its counters stay, so that totals never fall."""
    # On Windows, signal 0 is Ctrl-C rather than a probe.
    for file in Path(folder).glob("gauge_live*.db") if os.name == "posix" else ():
        try:
            os.kill(int(file.stem.rpartition("_")[2]), 0)
        except (ProcessLookupError, PermissionError):
            file.unlink(missing_ok=True)
