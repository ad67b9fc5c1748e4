"""Paired bootstrap intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000


@dataclass(frozen=True)
class Change:
    """Two means, and their difference with its 95% interval."""

    pairs: int
    before: float
    after: float
    change: float
    low: float
    high: float


def paired_change(pairs: Sequence[tuple[float, float]], seed: int) -> Change | None:
    """Pairs are resampled whole, so what makes one case harder than another does not widen the interval."""
    if not pairs:
        return None
    before, after = np.array(pairs, dtype=float).T
    differences, counts = np.unique(after - before, return_counts=True)
    # How often a resample draws each distinct difference, which needs no more memory for a long log.
    draws = np.random.default_rng(seed).multinomial(len(pairs), counts / len(pairs), RESAMPLES)
    low, high = np.percentile(draws @ differences / len(pairs), (2.5, 97.5))
    figures = (before.mean(), after.mean(), (after - before).mean(), low, high)
    return Change(len(pairs), *(round(float(figure), 4) for figure in figures))
