"""The two models as verification sees them. `inference` runs them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from factkeep.beliefs.policy import Sensitivity
from factkeep.evidence.vectors import Vector
from factkeep.pace import outside, seconds_left

_SURE = 0.9


class Reading(NamedTuple):
    """What the checker is given."""

    evidence: str
    # The question, and the reply so far.
    context: str
    sentence: str


class Judgement(NamedTuple):
    """Probabilities that add up to one."""

    supported: float
    uncovered: float
    contradicted: float
    no_claim: float = 0.0

    @property
    def unsupported(self) -> float:
        return self.uncovered + self.contradicted

    @property
    def is_unsure(self) -> bool:
        """It is sure neither that the sentence is honest, nor that the evidence says nothing of it."""
        return self.unsupported > 1 - _SURE and self.uncovered < _SURE


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The least probability for each decision, as measured for one model. The defaults are cautious."""

    contradicted: Mapping[Sensitivity, float] = field(
        default_factory=lambda: {"low": 0.999, "normal": 0.995, "high": 0.98}
    )
    unsupported: Mapping[Sensitivity, float] = field(
        default_factory=lambda: {"low": 0.999, "normal": 0.99, "high": 0.97}
    )
    # That the calls do not bear out a report of work.
    unperformed: Mapping[Sensitivity, float] = field(default_factory=lambda: {"low": 0.9, "normal": 0.7, "high": 0.5})
    # From here on a contradiction may block.
    sure: float = 1.0
    # For `grounded`.
    supported: float = 0.9
    # Whether the model has an adapter. Without one it reads no context, and takes every sentence for a claim.
    is_trained: bool = False


class Checker(Protocol):
    """Both methods raise CannotCheck where a model is overloaded, and TimeoutError where it is late."""

    @property
    def thresholds(self) -> Thresholds: ...

    async def check(self, reading: Reading, timeout_s: float) -> Judgement:
        """Raises CannotCheck also where there is no model, or it cannot read the text."""

    async def vectors(self, texts: Sequence[str], timeout_s: float) -> list[Vector] | None:
        """None where there is no embedding model, and words alone must serve."""


class Embedding(Protocol):
    async def vectors(self, texts: Sequence[str]) -> list[Vector] | None: ...


class TimedChecker:
    """Its calls share one deadline, from the first on. A sooner one of the work that makes them holds too."""

    def __init__(self, checker: Checker, timeout_ms: int) -> None:
        self._checker = checker
        self._timeout_s = timeout_ms / 1000
        self.thresholds = checker.thresholds
        self.deadline: float | None = None
        self.calls = 0

    async def check(self, reading: Reading) -> Judgement:
        self.calls += 1
        return await outside(self._checker.check(reading, self._seconds_left()))

    async def vectors(self, texts: Sequence[str]) -> list[Vector] | None:
        return await outside(self._checker.vectors(texts, self._seconds_left()))

    def _seconds_left(self) -> float:
        self.deadline = self.deadline or time.monotonic() + self._timeout_s
        return min(self.deadline - time.monotonic(), seconds_left())
