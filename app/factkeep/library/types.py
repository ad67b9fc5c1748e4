"""What `verify` takes and gives. These names and their fields are promised."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from typing import Literal


@dataclass(frozen=True, slots=True)
class Belief:
    """A statement with its provenance. The fields are those of `POST /beliefs`."""

    statement: str
    _: KW_ONLY
    subject: str | None = None
    attribute: str | None = None
    value: str | None = None
    source: str = "operator"
    as_of: date | str | None = None
    valid_until: date | str | None = None
    reference: str | None = None
    # Enforced, but never quoted in `Result.message`.
    internal: bool | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    reason: str
    action: Literal["log", "annotate", "repair", "hold", "block"]
    # The words at fault, and where they stand in the reply.
    quote: str
    start: int = field(repr=False)
    end: int = field(repr=False)
    confidence: float = field(repr=False)
    # What the finding rests on, and who said that.
    evidence: str | None = field(repr=False)
    source: str | None = field(repr=False)
    # The tool whose arguments are quoted, if they are.
    tool: str | None = field(repr=False)
    # What decided it: "value", "entailment", "lookup" or "error".
    stage: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Result:
    verdict: Literal["passed", "logged", "annotated", "blocked", "held", "unchecked"]
    findings: list[Finding]
    # None where the reply claims nothing that the evidence bears on.
    grounded: bool | None
    # Why some of the reply could not be checked.
    unchecked: list[str]
    # The notice that would replace the reply, or the note that would follow it.
    message: str | None = field(repr=False)
