"""What the judge is shown of one reply, within its budget. The same input always gives the same brief."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import NamedTuple

from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import Piece, without_addresses
from factkeep.evidence.results import Result
from factkeep.text.reading import Statement
from factkeep.text.words import ends_of
from factkeep.verifier.checker import TimedChecker
from factkeep.verifier.judging.checked import Checked
from factkeep.verifier.judging.form import Judge, evidence_id
from factkeep.verifier.search import Hit, search
from factkeep.wire.codec import Json
from factkeep.wire.transcript import Call

_BYTES_A_TOKEN = 4
# The most of the budget that each part may take. Evidence gets all that they leave.
_FOR_REPLY, _FOR_TURNS, _FOR_CALLS = 0.4, 0.15, 0.25
# What an entry costs beyond its text.
_ENTRY, _GROUP = 12, 60
_TURNS = 8
_LONGEST_TURN, _LONGEST_ARGUMENTS, _SHORTEST_RESULT = 1500, 300, 120
# Each statement's nearest hits go first. Without them, the judge has not seen what decides it.
_DECIDING = 3
# So few beliefs are all shown, since a search by words misses one that is put in other words.
_FEW = 24


class Shown(NamedTuple):
    fact: Fact
    text: str
    is_call: bool = False


@dataclass
class Brief:
    data: Json = field(default_factory=dict)
    sentences: list[Checked] = field(default_factory=list)
    evidence: list[Shown] = field(default_factory=list)
    # The sentences for which evidence was withheld, or did not fit.
    partial: set[Checked] = field(default_factory=set)
    has_all_calls: bool = True

    @property
    def has_internal(self) -> bool:
        return any(each.fact.is_internal for each in self.evidence)


class _Room:
    def __init__(self, size: float) -> None:
        self.left = int(size)

    def takes(self, text: str, extra: int = _ENTRY) -> bool:
        cost = len(text.encode()) + extra
        if fits := cost <= self.left:
            self.left -= cost
        return fits


async def brief_for(
    sentences: Sequence[Checked],
    first: Sequence[Checked],
    calls: Sequence[Call],
    evidence: Evidence,
    model: TimedChecker,
    judge: Judge,
) -> Brief:
    """Where not all the `sentences` fit, the `first` do. `calls` are the reply's own."""
    size, brief = judge.tokens * _BYTES_A_TOKEN, Brief()
    rooms = for_reply, for_turns, for_calls = [_Room(size * share) for share in (_FOR_REPLY, _FOR_TURNS, _FOR_CALLS)]
    fitting = {each for each in dict.fromkeys((*first, *sentences)) if for_reply.takes(each.text, 2 * _ENTRY)}
    brief.sentences = [each for each in sentences if each in fitting]
    turns = _turns(evidence, for_turns)
    upcoming = [{"tool": call.name, "arguments": ends_of(call.arguments, _LONGEST_ARGUMENTS)} for call in calls]
    upcoming = [each for each in upcoming if for_turns.takes(each["tool"] + each["arguments"], _GROUP)]
    results = _results(evidence, for_calls)
    brief.has_all_calls = len(results) == len(evidence.results)
    room = _Room(size * (1 - _FOR_REPLY - _FOR_TURNS - _FOR_CALLS) + sum(each.left for each in rooms))
    pieces = await _pieces(brief, evidence, model, judge, room)
    brief.data = {
        "today": evidence.today.isoformat(),
        "conversation": turns,
        "evidence": list(_grouped(pieces, brief)),
        "calls": [_described(result, text, evidence, brief) for result, text in results],
        "reply": [{"sentence": at, "text": without_addresses(each.text)} for at, each in enumerate(brief.sentences, 1)],
        **({"next_calls": upcoming} if upcoming else {}),
    }
    return brief


def may_leave(fact: Fact, evidence: Evidence, judge: Judge) -> bool:
    rules, belief = evidence.policy.judge, fact.belief
    if belief is None:
        return True
    may_be_internal = rules.send_internal and not judge.has_callers_key
    return (may_be_internal or not belief.internal) and (rules.send_personal or not belief.scope.user)


def _turns(evidence: Evidence, room: _Room) -> list[Json]:
    spoken = [(each, "user") for each in evidence.said[-_TURNS:]]
    spoken += [(each, "assistant") for each in evidence.replies[-_TURNS:]]
    turns: list[Json] = []
    for each, role in sorted(spoken, key=lambda turn: -turn[0].position)[:_TURNS]:
        # A character may take four bytes, and the question must always fit.
        text = ends_of(each.phrase.text, _LONGEST_TURN)
        if not room.takes(text, 2 * _ENTRY):
            text = ends_of(text, max(2, room.left // 5))
            if turns or not room.takes(text, 0):
                break
        turns.append({"role": role, "text": text})
    return turns[::-1]


def _results(evidence: Evidence, room: _Room) -> list[tuple[Result, str]]:
    """The newest first get room, and this turn's share most of it. Search finds the rest of a long one."""
    share = room.left * 2 // (3 * max(1, len(evidence.this_turn))) - _GROUP
    shown = []
    for result in reversed(evidence.results):
        # A memory tool may hand back the model's own words, which its facts leave out.
        text = " ".join(fact.text for fact in result.facts) if result.is_memory else result.text
        text = ends_of(text, max(_SHORTEST_RESULT, share if result in evidence.this_turn else 0))
        if not room.takes(result.call.name + result.call.arguments[:_LONGEST_ARGUMENTS] + text, 2 * _GROUP):
            break
        shown.append((result, text))
    return shown[::-1]


def _described(result: Result, text: str, evidence: Evidence, brief: Brief) -> Json:
    weakest = min(result.facts, key=lambda fact: fact.reliability, default=None)
    source = weakest.source if weakest else evidence.sources.accounting_for(result.call.name)
    # These hold the model's own words, or beliefs that they undo.
    reliability = 0.0 if result.is_plan or result.is_thought else evidence.sources[source].reliability
    brief.evidence.append(Shown(Fact(text, source, reliability, position=result.position), text, is_call=True))
    return {
        "id": evidence_id(len(brief.evidence) - 1),
        "turn": "this" if result in evidence.this_turn else "earlier",
        "tool": result.call.name,
        "arguments": ends_of(result.call.arguments, _LONGEST_ARGUMENTS),
        "result": text,
        "reliability": reliability,
    }


async def _pieces(brief: Brief, evidence: Evidence, model: TimedChecker, judge: Judge, room: _Room) -> list[Piece]:
    found = [
        (checked, await _hits(statement, evidence, model))
        for checked in brief.sentences
        for statement in checked.sentence.statements
    ]
    ranked = [[hit.piece for hit in hits] for _, hits in found]
    if evidence.question:
        # A wrong sentence may share few words with the rule that answers the question.
        ranked.append([hit.piece for hit in await _hits(Statement(evidence.question), evidence, model)])
    faults = [finding.fault for each in brief.sentences for finding in each.comparable]
    # What a local finding rests on. A single field of a result is no piece, and comes with its call.
    decisive = [f.evidence for f in faults if f.evidence and (f.evidence.belief or f.stage == "entailment")]
    wanted = (
        *(piece for fact in decisive for piece in fact.pieces),
        *_in_turn(each[:_DECIDING] for each in ranked),
        *(beside for piece in _in_turn(each[:2] for each in ranked) for beside in _beside(piece, evidence)),
        *_in_turn(each[_DECIDING:] for each in ranked),
        *(piece for fact in (evidence.beliefs if len(evidence.beliefs) <= _FEW else ()) for piece in fact.pieces),
    )
    chosen: dict[object, Piece] = {}
    groups: set[object] = set()
    for piece in wanted:
        is_allowed = piece.fact.reliability >= evidence.policy.annotate_reliability
        if is_allowed and _key(piece) not in chosen and may_leave(piece.fact, evidence, judge):
            head = 0 if _group(piece) in groups else _GROUP + len(piece.fact.source) + len(piece.heading.encode())
            if room.takes(piece.text, _ENTRY + head):
                chosen[_key(piece)] = piece
                groups.add(_group(piece))
    for checked, hits in found:
        near = [hit.piece for hit in hits if hit.is_near]
        is_withheld = not all(may_leave(piece.fact, evidence, judge) for piece in near)
        if is_withheld or any(_key(piece) not in chosen for piece in near[:_DECIDING]):
            brief.partial.add(checked)
    for checked in brief.sentences:
        if any((fact := each.fault.evidence) and not may_leave(fact, evidence, judge) for each in checked.comparable):
            brief.partial.add(checked)
    # In the order in which they stood, since one sentence often qualifies the one before.
    return sorted(chosen.values(), key=_key)


async def _hits(statement: Statement, evidence: Evidence, model: TimedChecker) -> list[Hit]:
    model.deadline, least = None, evidence.policy.annotate_reliability
    try:
        return await search(statement, evidence, model, least)
    except (CannotCheck, TimeoutError):
        return await search(statement, evidence, None, least)


def _in_turn(lists: Iterable[Sequence[Piece]]) -> Iterator[Piece]:
    return (piece for rank in zip_longest(*lists) for piece in rank if piece)


def _beside(piece: Piece, evidence: Evidence) -> Iterator[Piece]:
    """A rule's exception often stands next to it, in words that no search would find."""
    belief = piece.fact.belief
    around = evidence.beliefs.public_among((belief.number - 1, belief.number + 1)) if belief and piece.heading else ()
    return (each for fact in around for each in fact.pieces if each.heading == piece.heading)


def _key(piece: Piece) -> tuple[tuple[int, int, int], str]:
    return piece.order, piece.whole


def _group(piece: Piece) -> tuple[str, float, str, str]:
    belief = piece.fact.belief
    return piece.fact.source, piece.fact.reliability, piece.heading, "this user" if belief and belief.scope.user else ""


def _grouped(pieces: Sequence[Piece], brief: Brief) -> Iterator[Json]:
    for (source, reliability, heading, whose), under in groupby(pieces, key=_group):
        texts = {}
        for piece in under:
            texts[evidence_id(len(brief.evidence))] = piece.text
            brief.evidence.append(Shown(piece.fact, piece.whole))
        optional = {name: value for name, value in (("heading", heading), ("holds_for", whose)) if value}
        yield {"source": source, "reliability": reliability, **optional, "excerpts": texts}
