"""Rebuilds beliefs, assertions and sources from ledger entries alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from factkeep.beliefs.belief import Assertion, Belief, Claim, Scope, Standing
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Source, Sources

_MOMENTS = ("asserted_at", "as_of", "valid_until", "date", "review_at")


class Replay:
    def __init__(self, entries: Iterable[Mapping[str, Any]] = ()) -> None:
        """Entries come oldest first. One whose payload was erased adds nothing."""
        self.beliefs: dict[str, Belief] = {}
        self.assertions: defaultdict[str, dict[str, Assertion]] = defaultdict(dict)
        self.registered: dict[str, Source] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Mapping[str, Any]) -> None:
        if entry.get("data"):
            self._apply(entry["kind"], entry["belief_id"], entry["data"])

    def at(self, moment: datetime) -> dict[str, Belief]:
        """The beliefs at a moment after the last entry. The ledger hears of a lapse only when someone next looks."""
        slots, sources = defaultdict(list), Sources(self.registered)
        for belief in self.beliefs.values():
            slots[belief.slot].append(belief)
        said = {belief_id: list(each.values()) for belief_id, each in self.assertions.items()}
        found = {}
        for rivals in slots.values():
            for belief_id, standing in resolve(rivals, said, sources, moment).items():
                belief = self.beliefs[belief_id]
                reason = belief.standing.reason if belief.standing.status == standing.status else standing.reason
                found[belief_id] = replace(belief, standing=replace(standing, reason=reason))
        return found

    def _apply(self, kind: str, belief_id: str, data: Mapping[str, Any]) -> None:
        if kind == "source.changed":
            self.registered[data["name"]] = Source.model_validate(data["document"])
        elif kind == "belief.asserted":
            assertion = Assertion(**_with_moments(data["assertion"]))
            self.assertions[belief_id][assertion.id] = assertion
            known = self.beliefs.get(belief_id)
            unsettled = Standing("attributed", "", assertion.source, 0, assertion.asserted_at)
            self.beliefs[belief_id] = _belief(data["belief"], known.standing if known else unsettled)
        elif belief_id not in self.beliefs:
            return
        elif kind == "belief.settled":
            standing = Standing(**_with_moments(data["standing"]))
            self.beliefs[belief_id] = replace(self.beliefs[belief_id], standing=standing)
        elif kind == "belief.refiled":
            self.beliefs[belief_id] = replace(self.beliefs[belief_id], slot=data["slot"], value_key=data["value_key"])
        elif kind in ("belief.retracted", "belief.restored"):
            self._amend(belief_id, data["assertions"], retracted=kind == "belief.retracted")
        elif kind == "dispute.both_true":
            self._amend(belief_id, data["assertions"], both_true=data["dispute"])

    def _amend(self, belief_id: str, assertion_ids: Iterable[str], **changes: Any) -> None:
        said = self.assertions[belief_id]
        said.update({each: replace(said[each], **changes) for each in assertion_ids if each in said})


def _belief(given: Mapping[str, Any], standing: Standing) -> Belief:
    return Belief(
        given["id"],
        given["number"],
        Scope(given["user_name"], given["conversation"]),
        Claim(given["statement"], given["subject"], given["attribute"], given["value"]),
        given["slot"],
        given["value_key"],
        given["internal"],
        standing,
    )


def _with_moments(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {**fields, **{name: datetime.fromisoformat(fields[name]) for name in _MOMENTS if fields.get(name)}}
