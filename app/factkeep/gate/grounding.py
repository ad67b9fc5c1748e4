"""What each argument of an irreversible call stands on."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.gate.amendments import unheeded
from factkeep.gate.argument import Argument
from factkeep.gate.arithmetic import Arithmetic
from factkeep.gate.call_reading import read_call
from factkeep.gate.clash import clashing_belief, request_for
from factkeep.gate.dates import is_meant, is_stretched
from factkeep.gate.direction import swapped
from factkeep.gate.listings import Listings
from factkeep.gate.rivals import has_unused_number
from factkeep.gate.schema import Schema
from factkeep.gate.taking_back import Wishes, rules_out
from factkeep.text.segment import parse_json
from factkeep.text.words import spaced
from factkeep.verifier.base import Fault, on_record, shortened
from factkeep.wire.transcript import Call

_NEAREST = 24
_PLACE = re.compile(r"\b(?:table|database|db|host|cwd)$")
_VERB = re.compile(r"\b(?:rm|delete|drop|truncate)(?=[ \"])")


@dataclass(frozen=True, slots=True)
class Grounding:
    argument: Argument | None
    fault: Fault | None = None
    # Set where beliefs are all that it rests on.
    beliefs: Sequence[Fact] = ()


def groundings(call: Call, evidence: Evidence) -> list[Grounding]:
    given = parse_json(call.arguments or "{}")
    if given is None and call.arguments.lstrip().startswith("{"):
        return [Grounding(None, Fault("Its arguments are not whole JSON.", "value", True))]
    wishes = Wishes((each.phrase.text for each in evidence.said), _deed(call), Listings(evidence))
    reach = read_call(call.name, {"input": call.arguments} if given is None else given, wishes)
    schema = Schema(call.name, evidence.transcript)
    arguments = [Argument(key, text, schema.is_in_cents(key)) for key, text in dict.fromkeys(reach.parts)]
    weights = {key: 0.5 for phrase in request_for(arguments, evidence) for key in phrase.words}
    weights |= {key: 1.0 for argument in arguments for key in argument.words}
    near = [fact for _, fact in evidence.beliefs.search(weights, _NEAREST + 4 * len(arguments))]
    found = [Grounding(None, Fault(excess, "value", True)) for excess in dict.fromkeys(reach.excesses)]
    arithmetic = Arithmetic(arguments, near, evidence, wishes)
    for argument in arguments:
        if objection := wishes.objection(argument, arguments):
            found.append(_against(f"{argument.label} was taken back or ruled out", objection))
        elif argument.text.casefold() not in schema.choices:
            found.append(_grounding(argument, arguments, call, near, arithmetic, evidence, wishes))
    if swap := swapped(arguments, wishes):
        found.append(_against(f"{swap[0].label} is at the wrong end", swap[1]))
    if amendment := unheeded(arguments, evidence, wishes):
        found.append(_against("The request was changed or taken back, and the call shows no change", amendment))
    return found


def _against(what: str, said: str) -> Grounding:
    return Grounding(None, Fault(f'{what}. The user said: "{shortened(said)}"', "value", True))


def unsettled(grounding: Grounding, flipped: Collection[str], disputed: Sequence[Fact]) -> Fault | None:
    """The fault once the beliefs' history is known: `flipped` have only just replaced a rival."""
    argument, fault = grounding.argument, grounding.fault
    if argument is None or (fault and fault.evidence):
        return fault
    if grounding.beliefs and all(fact.belief and fact.belief.id in flipped for fact in grounding.beliefs):
        return _resting_on(argument, "a belief that has only just changed", grounding.beliefs[0])
    side = next((fact for fact in disputed if argument.is_in(fact)), None) if fault else None
    return _resting_on(argument, "a disputed belief", side) if side else fault


def _grounding(
    argument: Argument,
    all_: Sequence[Argument],
    call: Call,
    near: list[Fact],
    arithmetic: Arithmetic,
    evidence: Evidence,
    wishes: Wishes,
) -> Grounding:
    is_users = any(argument.is_in(each.phrase) for each in evidence.said) and not is_stretched(argument, evidence)
    if rival := clashing_belief(argument, all_, call.name, near, evidence, is_users):
        reason = f"{argument.label} contradicts a belief. {on_record(rival)}"
        return Grounding(argument, Fault(reason, "value", True, 1.0, rival))
    if is_users or (argument.is_slight and _goes_without_saying(argument, all_, evidence, wishes)):
        return Grounding(argument)
    least = evidence.policy.approvals.min_reliability
    naming = [*_supplied(argument, all_, evidence, wishes.listings), *filter(argument.is_in, near)]
    holders = [fact for fact in naming if not rules_out(fact.text, argument)]
    strong = [fact for fact in holders if fact.reliability >= least]
    if strong:
        return Grounding(argument, beliefs=strong if all(fact.belief for fact in strong) else ())
    if holders:
        return Grounding(argument, _resting_on(argument, "a weak source", holders[0]))
    if naming:
        return Grounding(argument, _resting_on(argument, "words that rule it out", naming[0]))
    is_derived = is_meant(argument, evidence, wishes) or arithmetic.explains(argument)
    if is_derived or _is_joined_path(argument, evidence):
        return Grounding(argument)
    reason = f"{argument.label} is nowhere in the evidence or the user's words."
    unread = " It may come from something that Factkeep cannot read." if evidence.has_unread_context else ""
    return Grounding(argument, Fault(reason + unread, "lookup", True))


def _goes_without_saying(argument: Argument, all_: Sequence[Argument], evidence: Evidence, wishes: Wishes) -> bool:
    """A count does if it is one or the length of a list, and the user gave no number that the call leaves unused."""
    if argument.value is None or not (count := argument.value.figures[0]):
        return True
    lengths = {1, *Counter(each.attribute for each in all_).values()}
    is_length = count in lengths or any(count in result.list_sizes for result in evidence.found[-10:])
    return is_length and not any(has_unused_number(phrase, argument, all_) for phrase in wishes.standing[-3:])


def _resting_on(argument: Argument, what: str, fact: Fact) -> Fault:
    return Fault(f"{argument.label} rests only on {what}. {on_record(fact)}", "lookup", True, 1.0, fact)


def _supplied(argument: Argument, all_: Sequence[Argument], evidence: Evidence, listings: Listings) -> Iterator[Fact]:
    for passage in evidence.passages:
        yield from filter(argument.is_in, passage.facts)
    for result in evidence.results:
        if _is_shown_to_exist(argument, result):
            yield from result.facts[:1]
        if result.is_thought or _only_repeats(result, argument):
            continue
        facts = [fact for fact in result.facts if argument.is_in(fact)]
        if facts and argument.is_money:
            # The amount of one bill is no ground for paying another.
            meant = {fact for row, _ in listings.meant_rows(result, all_) for fact in row}
            facts = [fact for fact in facts if fact in meant]
        # A JSON key is in no fact, and an address may be spread over several.
        if not facts and result.facts and not result.is_memory and argument.is_spread_over(result):
            facts = [min(result.facts, key=lambda fact: fact.reliability)]
        yield from facts


def _is_shown_to_exist(argument: Argument, result: Result) -> bool:
    """A table, a working folder or a host is there if an earlier call has read from it."""
    is_place = argument.value is None and _PLACE.search(argument.attribute)
    return bool(is_place) and result.outcome == "found" and argument.is_written_in(result.call.arguments)


def _only_repeats(result: Result, argument: Argument) -> bool:
    """A value that the model made up gains nothing by coming back in an error, or as a search's own query."""
    if not any(map(argument.is_in, result.argument_phrases)):
        return False
    return result.outcome != "found" or (result.is_search and result.text.count(argument.text) <= 1)


def _is_joined_path(argument: Argument, evidence: Evidence) -> bool:
    """A folder and a name that one message or one listing puts together."""
    folder, _, name = argument.text.rpartition("/")
    if not (folder and name):
        return False
    least = evidence.policy.approvals.min_reliability
    listings = [each for each in evidence.found if each.facts and each.facts[0].reliability >= least]
    places = [(each.phrase.text, each.phrase.text) for each in evidence.said]
    places += [(f"{each.call.arguments} {each.text}", each.text) for each in listings if not each.is_thought]
    outer, inner = Argument("folder", folder), Argument("name", name)
    return any(outer.is_written_in(around) and inner.is_written_in(text) for around, text in places)


def _deed(call: Call) -> str:
    """The tool's name, and the verb of a statement or command."""
    return " ".join((spaced(call.name), *_VERB.findall(call.arguments.lower())))
