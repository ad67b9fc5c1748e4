"""Prometheus metrics. Every label has a fixed, small set of values."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.exchanges = Counter("factkeep_exchanges", "Exchanges, by verdict.", ["verdict"], registry=registry)
        self.findings = Counter("factkeep_findings", "Findings.", ["check", "action"], registry=registry)
        self.unchecked = Counter("factkeep_unchecked", "Checks that could not run.", ["cause"], registry=registry)
        self.refused = Counter("factkeep_refused", "Requests refused before forwarding.", ["code"], registry=registry)
        self.check_seconds = Histogram(
            "factkeep_check_seconds", "Time spent checking one reply.", buckets=_SECONDS, registry=registry
        )

    def render(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
