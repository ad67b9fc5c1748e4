"""What a reply may cite, besides handles: numbered passages, the app's own memory ids, and addresses."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from propcache.api import cached_property

from factkeep.beliefs.source import MODEL
from factkeep.evidence.fact import Fact
from factkeep.evidence.history import Passage
from factkeep.evidence.passage_facts import passage_facts
from factkeep.evidence.passages import numbered_passages
from factkeep.evidence.results import Result

if TYPE_CHECKING:
    from factkeep.evidence.evidence import Evidence

_ID_FIELD = re.compile(r"(?:^| )(?:id|key|ref|index|number)$")
_LABELLED_LINE = re.compile(
    r"^\W{0,4}(?:id\W{1,2})?([A-Za-z]{1,12}[_:#-]?[A-Za-z0-9-]*\d[A-Za-z0-9-]*)[\]):|]+ +(.{8,})$", re.M
)
_PREFIX = re.compile(r"[A-Za-z]+[_:#-]|[A-Za-z]+(?=\d)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
EVIDENCE_LABEL = re.compile(r"e\d{1,4}")


class Citables:
    def __init__(self, evidence: "Evidence") -> None:
        self._evidence = evidence
        self._patterns = [re.compile(pattern) for pattern in evidence.policy.memory_id_patterns]

    @cached_property
    def numbered(self) -> dict[str, list[Fact]]:
        """Numbering often restarts with each search, so one number may stand for several passages."""
        found: defaultdict[str, list[Fact]] = defaultdict(list)
        for holder in self._holders:
            facts = holder.facts
            if not facts:
                continue
            for number, text in numbered_passages(
                holder.text
                if not isinstance(holder, Result) or holder.data is None
                else "\n".join(field.value for record in holder.records for field in record.fields)
            ).items():
                found[number] += passage_facts(text, facts[0].source, facts[0].reliability, holder.position)
        for name, facts in self._identified.items():
            if name.isdigit() and len(name) <= 3:
                found[name] += facts
        return dict(found)

    @cached_property
    def labelled(self) -> dict[str, Result | Passage]:
        """The labels that Factkeep gives to results and passages where the policy requires citations."""
        holders = [holder for holder in self._holders if holder.position >= 0 and not numbered_passages(holder.text)]
        return {f"e{at}": holder for at, holder in enumerate(sorted(holders, key=lambda holder: holder.position), 1)}

    def memory(self, name: str) -> list[Fact] | None:
        """An app's memory. Empty if the id has the right form and names nothing; None if it is no such id."""
        if name in self._identified and not name.isdigit():
            return self._identified[name]
        has_form = any(pattern.fullmatch(name) for pattern in self._patterns) or _form(name) in self._forms
        if not has_form:
            return None
        return [fact for fact in self._evidence.facts() if name.lower() in fact.text.lower()]

    @cached_property
    def addresses(self) -> set[str]:
        evidence = self._evidence
        phrases = (
            *evidence.facts(),
            *(each.phrase for each in evidence.said),
            *(p for r in evidence.results for p in r.argument_phrases),
        )
        return {
            value.code for phrase in phrases if "." in phrase.text for value in phrase.values if value.unit == "url"
        }

    @cached_property
    def _holders(self) -> list[Result | Passage]:
        return [*self._evidence.passages, *self._evidence.results]

    @cached_property
    def _identified(self) -> dict[str, list[Fact]]:
        """Entries with an id and some prose. An order or a flight has an id too, but is no text to cite."""
        found: dict[str, list[Fact]] = {}
        for holder in self._holders:
            if isinstance(holder, Result):
                for record, facts in zip(holder.records, holder.groups, strict=False):
                    name = next((field.value for field in record.fields if _ID_FIELD.search(field.attribute)), "")
                    if name and (holder.is_memory or (holder.is_search and any(not fact.attribute for fact in facts))):
                        found[name] = facts
            for line in _LABELLED_LINE.finditer(holder.text):
                if line[0].lstrip("-* ").startswith(("[", "(")) or (isinstance(holder, Result) and holder.is_memory):
                    source, reliability = next(((f.source, f.reliability) for f in holder.facts), (MODEL, 0.0))
                    found[line[1]] = passage_facts(line[2], source, reliability, holder.position)
        return found

    @cached_property
    def _forms(self) -> set[str]:
        return {_form(name) for name in self._identified} - {""}


def _form(name: str) -> str:
    prefix = _PREFIX.match(name)
    return "uuid" if _UUID.fullmatch(name) else prefix[0] if prefix else ""
