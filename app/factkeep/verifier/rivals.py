"""Finds, for a value in a reply, the value on record for the same subject and attribute."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import PRICE, Phrase
from factkeep.text.relations import is_many_valued
from factkeep.text.segment import sentences
from factkeep.text.units import PERIOD_ADVERBS
from factkeep.text.value import Value, agrees, comparable, is_typed
from factkeep.text.words import terms
from factkeep.verifier.subjects import LIGHT, ROLES, Mention, anchor, mention

_BILLING = terms("billed")
_ASKING = terms("tell know long old far big cost remind give show say question quick hi hello thanks want like wonder")


@dataclass(frozen=True, slots=True)
class Pairing:
    value: Value
    fact: Fact
    known: Value
    mention: Mention
    # How much of the fact's wording the clause repeats, from 0 to 1.
    fit: float
    # Each side's words are all accounted for by the other, so no model is needed to say that the attribute is the same.
    is_plain: bool

    @property
    def agrees(self) -> bool:
        return agrees(self.value, self.known)


def pairings(clause: Clause, value: Value, facts: Sequence[Fact]) -> Iterator[Pairing]:
    for fact in facts:
        rivals = [known for known in fact.values if _could_be_rivals(clause, value, fact, known)]
        how = mention(clause, fact) if rivals else None
        if how:
            yield from filter(None, (_pair(clause, value, fact, known, how) for known in rivals))


def _could_be_rivals(clause: Clause, value: Value, fact: Fact, known: Value) -> bool:
    if (
        value.per
        and fact.attribute
        and value.per in terms(fact.attribute)
        and not known.unit
        and "per" not in fact.attribute
    ):
        return False
    if value.noun and not (known.noun or known.unit) and sum(each.kind == "amount" for each in fact.values) > 1:
        return False
    if value.kind == known.kind == "amount" and bool(value.unit) != bool(known.unit):
        # A bare number under a key such as "price" has the other side's unit.
        bare, phrase, unit = (known, fact, value) if value.unit else (value, clause, known)
        is_too_large = unit.unit == "percent" and bare.figures[0] > 100
        if not (bare.noun or is_too_large) and (
            not phrase.terms or (PRICE in phrase.terms if unit.is_money else ": " in phrase.text)
        ):
            return comparable(replace(value, unit=unit.unit), replace(known, unit=unit.unit))
    return comparable(value, known) or (value.kind == known.kind and agrees(value, known) and value.unit == known.unit)


def _pair(clause: Clause, value: Value, fact: Fact, known: Value, how: Mention) -> Pairing | None:
    subject = anchor(fact)
    priced = {PRICE} if value.is_money or known.is_money else set()
    own = clause.terms_beside(value) | priced
    wanted = fact.terms_beside(known) | fact.subject | subject | priced
    around = frozenset().union(*(phrase.words for phrase in clause.context))
    weights = [1 if key in own else 0.8 if key in clause.words else 0.5 if key in around else 0 for key in wanted]
    attribute = (wanted | terms(fact.attribute)) - subject - LIGHT
    spoken_of = own - subject - LIGHT - fact.subject.intersection(_heads(fact))
    if not spoken_of - priced and not _names_attribute(clause) and how != "named":
        # A bare answer is about whatever was asked.
        spoken_of |= asked_about(clause) - subject
    if attribute and spoken_of and not attribute & spoken_of and how != "named":
        return None
    # "Billed monthly" only repeats "per month", where "billed annually" makes it another price.
    periods = {PERIOD_ADVERBS.get(token.text.lower(), known.per) for token in clause.tokens} - {known.per, value.per}
    periods -= {PERIOD_ADVERBS.get(token.text.lower(), "") for token in fact.tokens}
    extra = (spoken_of - fact.keys - priced - _BILLING) | periods
    missing = wanted - clause.words - own - around - LIGHT - ROLES - _heads(fact)
    if how == "implied":
        missing -= subject
    if fact.attribute and terms(fact.attribute) <= clause.words | own:
        missing &= subject
    qualified = any(
        is_typed(other)
        and other is not value
        and not any(agrees(other, each) for each in fact.values)
        and clause.terms_beside(other) & own - subject
        for other in clause.values
    )
    is_plain = (
        how != "partial"
        and not (extra or missing or qualified or clause.conditions or fact.is_rule or clause.negated or fact.negated)
        and (not attribute or bool(attribute & spoken_of))
        and (value.kind == "amount" or not is_many_valued(fact.text))
    )
    return Pairing(value, fact, known, how, sum(weights) / max(1, len(weights)) - 0.05 * len(extra), is_plain)


def _names_attribute(clause: Clause) -> bool:
    return PRICE in clause.terms and bool(clause.subject)


def asked_about(clause: Clause) -> frozenset[str]:
    request = next((phrase.text for phrase in clause.context if not isinstance(phrase, Clause)), "")
    questions = [part for part in sentences(request) if part.endswith("?")]
    return Phrase(questions[-1] if questions else request).terms - _ASKING - LIGHT


def _heads(fact: Fact) -> frozenset[str]:
    """The common noun after a name, which people leave out: "the Nimbrel E4" for "the Nimbrel E4 scooter"."""
    tokens = fact.tokens[: fact.verb_at]
    return frozenset(
        token.term
        for at, token in enumerate(tokens[1:], 1)
        if tokens[at - 1].term in fact.names
        and not tokens[at - 1].text.endswith("'s")
        and at == len(tokens) - 1
        and fact.verb_at
    )
