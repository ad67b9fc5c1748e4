"""Paired bootstrap intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000
# With fewer, a bootstrap's interval is far too narrow: two like pairs give one of no width.
FEWEST_GROUPS = 20


@dataclass(frozen=True)
class Change:
    """Two means, and their difference with its 95% interval."""

    pairs: int
    before: float
    after: float
    change: float
    low: float
    high: float
    # How many of the pairs are independent of each other, and whether that is too few to trust the interval.
    groups: int
    too_small: bool


def paired_change(
    pairs: Sequence[tuple[float, float]], seed: int, groups: Sequence[int] | None = None
) -> Change | None:
    """Pairs are resampled whole, so what makes one case harder than another does not widen the interval.

    Pairs with one number in `groups`, such as the turns of a conversation, are resampled together.
    """
    if not pairs:
        return None
    before, after = np.array(pairs, dtype=float).T
    places = np.arange(len(pairs)) if groups is None else np.unique(groups, return_inverse=True)[1]
    totals = np.column_stack((np.bincount(places, after - before), np.bincount(places)))
    distinct, counts = np.unique(totals, axis=0, return_counts=True)
    # How often a resample draws each distinct group, which needs no more memory for a long log.
    draws = np.random.default_rng(seed).multinomial(len(totals), counts / len(totals), RESAMPLES)
    gained, size = (draws @ distinct).T
    low, high = np.percentile(gained / size, (2.5, 97.5))
    old, new, change, low, high = (
        round(float(figure), 4) for figure in (before.mean(), after.mean(), (after - before).mean(), low, high)
    )
    return Change(len(pairs), old, new, change, low, high, len(totals), len(totals) < FEWEST_GROUPS)
