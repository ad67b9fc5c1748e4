"""The two models as verification sees them. `inference` runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from factkeep.beliefs.policy import Sensitivity
from factkeep.evidence.vectors import Vector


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
    stage: Literal["entailment", "judge"] = "entailment"

    @property
    def unsupported(self) -> float:
        return self.uncovered + self.contradicted


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The least probability for a finding, measured for one model."""

    contradicted: Mapping[Sensitivity, float]
    unsupported: Mapping[Sensitivity, float]
    # From here on a contradiction may block.
    sure: float
    # Whether the model has an adapter. Without one it reads no context, and takes every sentence for a claim.
    is_trained: bool = False


# For a model that nobody has measured.
CAUTIOUS = Thresholds(
    {"low": 0.999, "normal": 0.995, "high": 0.98}, dict.fromkeys(("low", "normal", "high"), 0.99), 1.0
)


class Checker(Protocol):
    @property
    def thresholds(self) -> Thresholds: ...

    async def check(self, reading: Reading, timeout_s: float, may_ask_judge: bool = True) -> Judgement:
        """Raises CannotCheck where there is no model, it is overloaded or it cannot read the text; or TimeoutError."""


class Embedding(Protocol):
    async def vectors(self, texts: Sequence[str]) -> list[Vector] | None:
        """None where the model is not to be had, and words alone must serve."""
