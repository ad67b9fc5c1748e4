"""What every check is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from factkeep.evidence.dossier import Dossier
from factkeep.evidence.fact import Fact
from factkeep.language.clauses import Clause
from factkeep.language.reading import Sentence
from factkeep.language.value import Value

Stage = Literal["lookup", "value", "entailment", "judge", "error"]


class Judgement(NamedTuple):
    entails: float
    contradicts: float


class Entailment(Protocol):
    async def judge(self, premise: str, hypothesis: str) -> Judgement:
        """Raises CannotCheck where there is no model, or it cannot read the text."""


@dataclass(frozen=True, slots=True)
class Fault:
    """What a check found wrong with a sentence. The policy decides what is done about it."""

    reason: str
    stage: Stage
    # Only a certain fault may block.
    certain: bool
    confidence: float = 1.0
    evidence: Fact | None = None
    # For the caller, where the reason repeats the words that were withheld.
    public_reason: str = ""


@dataclass(slots=True)
class Review:
    """The checking of one reply, sentence after sentence."""

    dossier: Dossier
    model: Entailment
    # The evidence that the reply was found to stand on.
    grounds: dict[Fact, None] = field(default_factory=dict)
    # Values already accounted for, from which later ones may be worked out.
    accepted: list[Value] = field(default_factory=list)
    # Handles that are no longer current, but that Factkeep itself sent in this conversation.
    sent_handles: set[str] = field(default_factory=set)
    # The provider searched by itself, and the reply may stand on what it found.
    provider_searched: bool = False
    _near: dict[Clause, list[Fact]] = field(default_factory=dict)

    def near(self, clause: Clause) -> list[Fact]:
        if clause not in self._near:
            self._near[clause] = self.dossier.near(clause)
        return self._near[clause]


class Check(NamedTuple):
    name: str
    # Whether it could fire on any reply to this request; and whether it could then be certain.
    applies: Callable[[Dossier], bool]
    may_be_certain: Callable[[Dossier], bool]
    run: Callable[[Sentence, Review], Awaitable[Fault | None]]


def always(_: Dossier) -> bool:
    return True


def never(_: Dossier) -> bool:
    return False


def contradicts(fact: Fact, stage: Stage, detail: str = "") -> Fault:
    public = f"The reply contradicts what is known. {on_record(fact)}"
    return Fault(f"{detail} {on_record(fact)}" if detail else public, stage, True, 1.0, fact, public)


def on_record(fact: Fact) -> str:
    """A fact with its source and date, in words for a person."""
    if fact.belief:
        return f'On record: "{fact.text}" (source: {fact.source}, since {fact.belief.standing.date:%Y-%m-%d}).'
    return f'The evidence says: "{shortened(fact.premise)}" (source: {fact.source}).'


def shortened(text: str, length: int = 300) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
