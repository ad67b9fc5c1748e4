"""Whether an amount can be worked out from others."""

from collections.abc import Iterator, Sequence

from factkeep.language.value import Value, rounds_to


def follows_from(claim: Value, base: Value, others: Sequence[Value]) -> bool:
    """Whether one step leads from `base` to the claim: a multiple, a share, a sum or a difference."""
    if claim.kind != "amount" or base.kind != "amount":
        return False
    size = base.figures[0] * base.factor / claim.factor
    steps = (result for other in others if other.kind == "amount" for result in _steps(size, claim, other))
    return any(rounds_to(claim, claim.figures[0], result) for result in steps)


def _steps(size: float, claim: Value, other: Value) -> Iterator[float]:
    figure = other.figures[0]
    if other.unit == "percent" and claim.unit != "percent":
        yield from (size * figure / 100, size * (1 + figure / 100), size * (1 - figure / 100))
    elif other.unit == claim.unit and (other.unit or other.noun == claim.noun):
        same = figure * other.factor / claim.factor
        yield from (size + same, abs(size - same))
    elif figure and not other.is_money:
        yield from (size * figure, size / figure)
