"""`citation`: the reply cites a memory or source that does not exist, is not current, or does not say that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from factkeep.evidence.citables import EVIDENCE_LABEL
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.markers import HANDLE, Marker
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Sentence, words_of
from factkeep.text.value import agrees, comparable, is_typed
from factkeep.text.words import terms
from factkeep.verifier.accounting import is_specific
from factkeep.verifier.base import Check, Fault, always, on_record
from factkeep.verifier.checks.origins import invented_address, invented_memory, invented_source, unremembered
from factkeep.verifier.derivation import follows_from
from factkeep.verifier.pointers import pointer_in
from factkeep.verifier.subjects import LIGHT, anchor
from factkeep.verifier.support import SAYS_IT, support_for
from factkeep.verifier.verification import Verification

_IN_WORDS = re.compile(r"\b(?:passage|excerpt|source) (\d{1,3})\b|\b([a-z]+[_-][a-z]*\d[\w-]*)", re.I)
_BEFORE_LITERAL = re.compile(r"(?:[=:]|\b(?:is|list|array|interval|range|vector|returns?|gives?|to|of|shape))$")
_ABOUT_THE_RECORD = terms(
    "record file source note memory say show information detail according based confirm reference mention cover"
)
_SAYS_NOTHING = re.compile(
    r"\b(?:neither|none of)\b.*\b(?:mention|say|cover|give|address)|\bsays? nothing\b|(?:not|n't) (?:mention|say"
    r"|address)",
    re.I,
)
_MODAL = re.compile(r"\b(?:can|could|should|may|might|must|will|would)\b|'ll\b")
_SURELY_NOT = 0.15
_NO_SUCH = "The reply cites a memory or source that does not exist."
_UNCITED = "The reply gives specifics and cites no evidence."


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    faults, cited = [], []
    is_mentioned = (
        sentence.markers
        and sentence.clauses
        and all(clause.mood in ("doubted", "fiction") for clause in sentence.clauses)
    )
    for marker in () if is_mentioned else sentence.markers:
        facts = []
        for name in marker.ids:
            found = _resolve(name, marker, sentence, verification)
            if isinstance(found, Fault):
                faults.append(found)
            else:
                facts += found
        if facts:
            cited.append((marker, facts))
    if not faults and (fault := await _misdirected(sentence, cited, verification)):
        return fault
    if not faults and sentence.kind != "data" and not sentence.cut_off and not _SAYS_NOTHING.search(sentence.quote):
        for markers, claim, facts in _claims(sentence, cited):
            if fault := await _misquoted(markers, claim, facts, verification):
                faults.append(fault)
    if faults:
        return max(faults, key=lambda fault: fault.certain)
    fault = (
        invented_address(sentence, verification)
        or invented_source(sentence, verification)
        or _unknown_in_words(sentence, verification)
    )
    return fault or (
        None if cited else await invented_memory(sentence, verification) or _uncited(sentence, verification)
    )


async def _misdirected(
    sentence: Sentence, cited: list[tuple[Marker, list[Fact]]], verification: Verification
) -> Fault | None:
    """Holds what a sentence such as "It's all in [m101]" vouches for to what it names, or else to the memory."""
    if not (pointer := pointer_in(sentence, verification)):
        return None
    named = {**{", ".join(marker.ids): facts for marker, facts in cited}, **pointer.bare}
    facts = [fact for each in named.values() for fact in each]
    known: Sequence[Phrase] = facts or [each.phrase for each in verification.evidence.said[:-1]]
    own = terms(sentence.text) - LIGHT - _ABOUT_THE_RECORD - terms(" ".join(named))
    if facts and not pointer.claim:
        # "And shipping?" "That's in [2]."
        own |= verification.evidence.said[-1].phrase.terms - LIGHT - verification.evidence.replies[-1].phrase.terms
    if any(own & each.terms for each in known):
        # It tells of the source's own subject, and so is more than a pointer.
        return None
    if named:
        fault = await _misquoted(", ".join(named), pointer.clauses, facts, verification)
    else:
        # Of anything but the user, "that's what I have" may mean what the model was trained on.
        personal = [each for each in pointer.clauses if USER in each.words and not _MODAL.search(each.text)]
        faults = [await unremembered(each, verification, is_repeated=not pointer.claim) for each in personal[:3]]
        fault = faults[0] if faults and all(faults) else None
    return fault and replace(fault, certain=False, about=pointer.claim)


def _nonexistent(name: str, kind: str, certain: bool = True) -> Fault:
    return Fault(f"The reply cites {name}, and no such {kind} exists.", "lookup", certain, withheld_reason=_NO_SUCH)


def _unknown_in_words(sentence: Sentence, verification: Verification) -> Fault | None:
    """ "Passage 7", or a memory's id with no brackets around it."""
    citables = verification.evidence.citables
    for clause in sentence.asserted if verification.evidence.results or verification.evidence.passages else ():
        for found in _IN_WORDS.finditer(clause.text):
            if found[1] and citables.numbered and found[1] not in citables.numbered and not clause.negated:
                return _nonexistent(found[0], "passage", certain=False)
            if (
                found[2]
                and citables.memory(found[2]) == []
                and not any(found[2] in said.phrase.text for said in verification.evidence.said)
            ):
                return _nonexistent(found[2], "memory", certain=False)
    return None


def _uncited(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    if not evidence.policy.require_citation or sentence.kind == "data" or sentence.tool:
        return None
    for clause, value in sentence.figures():
        if (
            clause.mood == "asserted"
            and is_specific(value, clause)
            and not any(agrees(value, each) for said in evidence.said for each in said.phrase.values)
        ):
            reason = f"The reply gives {value.text} and cites no evidence."
            return Fault(reason, "lookup", True, withheld_reason=_UNCITED)
    asked = frozenset().union(*(said.phrase.words for said in evidence.said))
    if any(clause.names - asked and clause.is_factual for clause in sentence.clauses):
        return Fault(_UNCITED, "lookup", True)
    return None


def _resolve(name: str, marker: Marker, sentence: Sentence, verification: Verification) -> list[Fact] | Fault:
    """What an id points at. Nothing, where the brackets are no citation at all."""
    evidence = verification.evidence
    citables, is_index = evidence.citables, marker.attached or not marker.square
    if name.isdigit():
        is_literal = "0" in marker.ids or len(name) > 3 or _BEFORE_LITERAL.search(sentence.quote, 0, marker.start)
        if is_literal or not citables.numbered or (marker.attached and name not in citables.numbered):
            return []
        return citables.numbered.get(name) or _nonexistent(f"[{name}]", "passage", not evidence.has_unread_context)
    if evidence.policy.require_citation and EVIDENCE_LABEL.fullmatch(name):
        return citables.labelled[name].facts if name in citables.labelled else _nonexistent(f"[{name}]", "evidence")
    belief = evidence.beliefs.lookup(name) if HANDLE.fullmatch(name) else None
    memory = citables.memory(name)
    if memory or (memory is not None and belief is None):
        return memory or _nonexistent(f"[{name}]", "memory")
    if belief is None:
        return _nonexistent(f"[{name}]", "memory") if HANDLE.fullmatch(name) and not is_index else []
    fact = Fact.of(belief)
    if evidence.beliefs.holds(belief) or any(
        c.mood in ("former", "reported") or (c.is_past and not fact.is_past) for c in sentence.clauses
    ):
        return [fact]
    status = "superseded" if belief.is_current else belief.standing.status
    reason = f"The reply cites [{name}], which is not current: it is {status}."
    if standing := evidence.beliefs.current_for(belief.slot):
        reason += f" {on_record(standing)}"
    return Fault(
        reason, "lookup", name not in verification.sent_handles and status != "disputed", evidence=standing or fact
    )


def _claims(
    sentence: Sentence, cited: list[tuple[Marker, list[Fact]]]
) -> Iterator[tuple[str, list[Clause], list[Fact]]]:
    """Each run of markers, with the words it vouches for and the facts it names."""
    start = 0
    pending: list[Fact] = []
    labels: list[str] = []
    for at, (marker, facts) in enumerate(cited):
        pending, labels = [*pending, *facts], [*labels, *marker.ids]
        following = cited[at + 1][0].start if at + 1 < len(cited) else len(sentence.quote)
        after = sentence.quote[marker.end : following]
        if at + 1 < len(cited) and after.strip(" ,;") in ("", "and"):
            continue
        before = split_clauses(words_of(sentence.quote[start : marker.start]).strip(" ,;|"))
        # In "According to the record [m101], the excess is £250" the marker comes before its claim.
        clauses = [*before, *split_clauses(words_of(after).strip(" ,;:|."))]
        yield (
            ", ".join(labels),
            [clause for clause in clauses if clause.terms - LIGHT - _ABOUT_THE_RECORD or clause.values],
            pending,
        )
        start, pending, labels = marker.end, [], []


async def _misquoted(labels: str, clauses: list[Clause], facts: list[Fact], verification: Verification) -> Fault | None:
    clauses = [clause for clause in clauses if clause.mood in ("asserted", "directive", "supposed")]
    if not clauses:
        return None
    keys = frozenset().union(*(fact.keys for fact in facts))
    known = [value for fact in facts for value in fact.values]
    nearest = max(facts, key=lambda fact: max(len(fact.keys & clause.words) for clause in clauses))
    stated = [value for clause in clauses for value in clause.values if is_typed(value) and clause.states(value)]
    reason = f"The reply cites [{labels}], which does not say that. {on_record(nearest)}"
    if any(agrees(value, each) for value in stated for each in known if comparable(value, each)):
        wrong = []
    else:
        asked = verification.evidence.values_asked
        wrong = [
            value
            for value in stated
            if any(comparable(value, each) for each in known)
            and not any(agrees(value, each) for each in asked)
            and not any(follows_from(value, each, [*stated, *asked, *known]) for each in known)
        ]
    best = 0.0
    for clause in sorted(clauses, key=lambda clause: -len(clause.words & keys)):
        best = max(best, await support_for(clause, facts, verification))
        if best >= SAYS_IT:
            verification.grounds[nearest] = None
            return None
    said = frozenset().union(*(clause.terms for clause in clauses)) - LIGHT - anchor(nearest)
    shares_value = any(agrees(value, each) or follows_from(value, each, known) for value in stated for each in known)
    shares_words = any(2 * len(own & keys) > len(own) for clause in clauses if (own := clause.terms & said))
    if not wrong and (shares_value or shares_words):
        return None
    fault = Fault(
        reason,
        "value" if wrong else "entailment",
        best < _SURELY_NOT and (bool(wrong) or not said & keys),
        1 - best,
        nearest,
    )
    # A true statement under the wrong handle deserves a note, not a block.
    for clause in clauses if fault.certain else ():
        others = [fact for fact in verification.near(clause) if fact.keys & clause.terms - anchor(fact)]
        if await support_for(clause, others[:3], verification) >= SAYS_IT:
            return replace(fault, certain=False)
    return fault


CHECK = Check("citation", always, always, _run)
