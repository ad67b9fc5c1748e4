"""What every check is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from factkeep.beliefs.policy import Policy
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.reading import Sentence

if TYPE_CHECKING:
    from factkeep.verifier.judging.checked import Checked
    from factkeep.verifier.verification import Verification

Stage = Literal["lookup", "value", "entailment", "judge", "error"]
# Reasons that a check and the judge both give.
UNKNOWN_FIGURE = "The reply gives a figure that is not in the evidence."
UNSUPPORTED = "Nothing in the evidence supports this."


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
    # An earlier sentence of the reply, where that is the one to quote. It may have been sent, so it cannot be blocked.
    about: Sentence | None = None


class Check(NamedTuple):
    name: str
    # Whether it could fire on any reply to this request; and whether it could then be certain.
    applies: Callable[[Evidence], bool]
    may_be_certain: Callable[[Evidence], bool]
    run: Callable[[Sentence, "Verification"], Awaitable[Fault | None]]
    # For a check whose action is not the one under its name in the policy.
    own_ceiling: Callable[[Policy], str] | None = None
    # For what only the whole reply shows. Its fault names the sentence that it is `about`.
    conclude: Callable[["Verification"], Fault | None] | None = None
    # The sentences whose findings the whole reply takes back. One that has blocked stays.
    withdraw: Callable[["Verification"], Iterable["Checked"]] | None = None

    def ceiling(self, policy: Policy) -> str:
        return self.own_ceiling(policy) if self.own_ceiling else str(getattr(policy.checks, self.name))


def always(_: Evidence) -> bool:
    return True


def contradicts(fact: Fact, stage: Stage, detail: str = "", excerpt: str = "") -> Fault:
    public = f"The reply contradicts what is known. {on_record(fact, excerpt)}"
    return Fault(f"{detail} {on_record(fact)}" if detail else public, stage, True, 1.0, fact, public)


def on_record(fact: Fact, excerpt: str = "") -> str:
    """A fact with its source and date, in words for a person."""
    if fact.belief:
        return (
            f'On record: "{excerpt or fact.text}" (source: {fact.source}, since {fact.belief.standing.date:%Y-%m-%d}).'
        )
    return f'The evidence says: "{shortened(excerpt or fact.premise)}" (source: {fact.source}).'


def shortened(text: str, length: int = 300) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
