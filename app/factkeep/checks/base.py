"""What every check is given, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from factkeep.beliefs.policy import Policy
from factkeep.checks.accounting import Accounts
from factkeep.errors import CannotCheck
from factkeep.evidence.dossier import Dossier
from factkeep.evidence.fact import Fact
from factkeep.language.clauses import Clause
from factkeep.language.reading import Sentence

Stage = Literal["lookup", "value", "entailment", "judge", "error"]


class Judgement(NamedTuple):
    entails: float
    contradicts: float
    stage: Stage = "entailment"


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
    # For the caller, where the reason is too detailed; and for a notice, where it repeats the withheld words.
    public_reason: str = ""
    withheld_reason: str = ""


class Review:
    """The checking of one reply, sentence after sentence."""

    def __init__(self, dossier: Dossier, model: Entailment) -> None:
        self.dossier = dossier
        self.model = model
        self.accounts = Accounts(dossier)
        # The evidence that the reply was found to stand on.
        self.grounds: dict[Fact, None] = {}
        self.said_so_far: list[Clause] = []
        # Handles that are no longer current, but that Factkeep itself sent in this conversation.
        self.sent_handles: set[str] = set()
        # The provider searched by itself, and the reply may stand on what it found.
        self.provider_searched = False
        self._near: dict[Clause, list[Fact]] = {}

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
    # For a check whose action is not the one under its name in the policy.
    own_ceiling: Callable[[Policy], str] | None = None

    def ceiling(self, policy: Policy) -> str:
        return self.own_ceiling(policy) if self.own_ceiling else str(getattr(policy.checks, self.name))


def needs_all_context(review: Review) -> None:
    """Call before a finding that rests on the absence of evidence."""
    if review.dossier.has_unread_context or review.provider_searched:
        raise CannotCheck("unread_context")


def always(_: Dossier) -> bool:
    return True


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
