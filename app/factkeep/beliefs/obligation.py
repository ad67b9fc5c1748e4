"""What the assistant still owes someone. It is the model's own word or a user's question, and so never evidence."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from factkeep.beliefs.belief import Scope

Kind = Literal["promise", "question"]


@dataclass(frozen=True, slots=True)
class Obligation:
    id: str
    kind: Kind
    scope: Scope
    text: str
    exchange_id: str
    raised_at: datetime
    is_open: bool = True


class Owed:
    """A project's open obligations. They follow a user; with no user they stay in their conversation."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str], dict[str, Obligation]] = {}

    def to(self, scope: Scope) -> list[Obligation]:
        """Oldest first."""
        return list(self._open.get(_creditor(scope), {}).values())

    def put(self, obligation: Obligation) -> None:
        if obligation.is_open:
            self._open.setdefault(_creditor(obligation.scope), {})[obligation.id] = obligation
        else:
            self._drop(obligation)

    def forget_before(self, cutoff: datetime) -> None:
        for old in [each for owed in self._open.values() for each in owed.values() if each.raised_at < cutoff]:
            self._drop(old)

    def _drop(self, obligation: Obligation) -> None:
        owed = self._open.get(_creditor(obligation.scope), {})
        owed.pop(obligation.id, None)
        if not owed:
            self._open.pop(_creditor(obligation.scope), None)


def _creditor(scope: Scope) -> tuple[str, str]:
    return scope.user, "" if scope.user else scope.conversation
