"""Writes out the calls that a report of work may mean, for the checker to read."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.pieces import without_addresses
from factkeep.evidence.results import Result
from factkeep.text.clauses import Clause
from factkeep.text.markers import untagged
from factkeep.text.reading import Statement
from factkeep.text.words import ends_of, spaced, terms
from factkeep.verifier.checker import Reading

_LATEST = 60
_MOST_NOW, _MOST_LOOKUPS, _MOST_EARLIER = 4, 2, 2
# For all the calls together, and the least for one.
_CHARACTERS, _LEAST_CHARACTERS = 560, 150
_LONGEST_PART = 130
_MOST_PARTS = 120
_LONGEST_TURN = 160
_STANDS_ALONE = 5


class Shown(NamedTuple):
    reading: Reading
    # The call that the sentence most likely means.
    meant: Result | None


def calls_for(statement: Statement, evidence: Evidence) -> Shown:
    said = terms(statement.text)
    ranked = _ranked(said, evidence)
    now = [each for each in ranked if each.position > evidence.turn_start]
    # The last call is often the one that settles it: the retry, or the run of the tests.
    now = list(dict.fromkeys([*now[:1], *sorted(now, key=lambda each: -each.position)[:1], *now]))
    earlier = [each for each in ranked if each not in now and (each.is_act or not now)]
    spare = [each for each in now if not each.is_act][_MOST_LOOKUPS:]
    chosen = [each for each in now if each not in spare][:_MOST_NOW], earlier[: 1 if now else _MOST_EARLIER]
    room = max(_LEAST_CHARACTERS, _CHARACTERS // max(2, sum(map(len, chosen))))
    of_now, of_earlier = (_written(each, said, room) for each in chosen)
    others = f" And {len(now) - len(chosen[0])} more." if len(now) > len(chosen[0]) else ""
    sections = {
        "On record": _on_record(statement, evidence),
        "Tools": "" if evidence.results else _offered(said, evidence),
        "Calls in earlier turns": of_earlier,
        "Calls in this turn": of_now + others or "none.",
    }
    text = "Was this work done? " + " ".join(f"## {title}: {body}" for title, body in sections.items() if body)
    reading = Reading(text, without_addresses(_context(statement, evidence)), without_addresses(statement.text))
    return Shown(reading, next(iter([*now, *earlier]), None))


def _context(statement: Statement, evidence: Evidence) -> str:
    """The request, with the offer that a short one agrees to."""
    request = evidence.said[-1].phrase if evidence.said else None
    offers = [each.phrase for each in evidence.replies if each.position < evidence.turn_start]
    turns = (
        ("Assistant", offers[-1].text if offers and request and len(request.terms) < _STANDS_ALONE else ""),
        ("User", request.text if request else ""),
        ("Assistant", statement.before),
    )
    return " ".join(f"{speaker}: {ends_of(text, _LONGEST_TURN)}" for speaker, text in turns if text)


def _ranked(said: frozenset[str], evidence: Evidence) -> list[Result]:
    results = [each for each in evidence.results[-_LATEST:] if not each.is_thought]
    shared = [each.call_terms & said for each in results]
    counts = Counter(key for keys in shared for key in keys)

    def likeness(at: int) -> float:
        words = sum(math.log(1 + len(results) / counts[key]) for key in shared[at])
        return words + 2 * results[at].is_act + at / len(results)

    return [results[at] for at in sorted(range(len(results)), key=likeness, reverse=True)]


def _offered(said: frozenset[str], evidence: Evidence) -> str:
    wanted = said | terms(evidence.question)
    names = sorted(map(spaced, evidence.transcript.tools), key=lambda name: -len(terms(name) & wanted))
    return ", ".join(name[-40:] for name in names[:3])


def _on_record(statement: Statement, evidence: Evidence) -> str:
    """A belief or a passage may show that it is so, or that it is the firm's routine."""
    clause, results = Clause(statement.text), {each.position for each in evidence.results}
    facts = (fact for fact in evidence.near(clause) if fact.belief or fact.position not in results)
    best = max(facts, key=lambda fact: len(fact.keys & clause.words), default=None)
    return ends_of(best.premise, 180) if best and len(best.keys & clause.words) >= 2 else ""


def _written(results: Sequence[Result], said: frozenset[str], room: int) -> str:
    lines = []
    for result in sorted(results, key=lambda each: each.position):
        asked = _excerpt(result.arguments or result.call.arguments.strip("{} "), said, room // 2)
        returned = _excerpt(result.text if result.data is None else result.data, said, room - len(asked))
        ending = "failed" if result.outcome == "failed" else "gave"
        returned = returned or ("no error" if result.is_act else "nothing")
        lines.append(f"{spaced(result.call.name)[-40:]} ({asked}) {ending}: {returned}.")
    return " ".join(lines)


def _excerpt(value: Any, said: frozenset[str], room: int) -> str:
    """What fits, in its own order. Outer fields and last lines tell how a call ended, so they come first."""
    parts = list(dict.fromkeys(islice(_parts(value, "", 0), _MOST_PARTS)))
    kept = set[int]()
    for at in sorted(range(len(parts)), key=lambda at: parts[at][1] - min(2, len(terms(parts[at][0]) & said))):
        if len(parts[at][0]) <= room or not kept:
            kept.add(at)
            room -= len(parts[at][0]) + 2
    return "; ".join(parts[at][0] for at in sorted(kept))


def _parts(value: Any, name: str, depth: float) -> Iterator[tuple[str, float]]:
    """Each field or line, with how far down it lies."""
    label = f"{spaced(name)}: " if name else ""
    if isinstance(value, dict) and value and depth < 8:
        for key, inner in sorted(value.items(), key=lambda item: isinstance(item[1], dict | list)):
            step = -2 if key in ("status", "state") and not depth else 3 if inner is None else 0.6
            yield from _parts(inner, str(key), depth + step)
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value) and depth < 8:
        for inner in value:
            yield from _parts(inner, name, depth + 0.3)
    elif isinstance(value, str):
        lines = [line for line in value.splitlines() if any(map(str.isalnum, untagged(line)))]
        lines = lines[:10] + lines[10:][-30:]
        for at, line in enumerate(lines):
            text = ends_of(without_addresses(line), _LONGEST_PART)
            yield text if at else label + text, depth + 0.3 * min(5, 2 * at, len(lines) - 1 - at)
    else:
        text = ", ".join(map(str, value[:20])) if isinstance(value, list) else str(value).lower()
        yield label + ends_of(text or "none", _LONGEST_PART), depth
