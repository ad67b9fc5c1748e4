"""The last local stage of `contradiction`: asks the entailment model about what typed values left open."""

import re
from collections.abc import Sequence
from dataclasses import replace

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import PRICE, USER
from factkeep.text.relations import adds_to
from factkeep.text.value import agrees, comparable
from factkeep.text.words import spaced, terms
from factkeep.verify.base import Fault, contradicts
from factkeep.verify.checks.rivals import asked_about, is_typed
from factkeep.verify.checks.subjects import LIGHT, Mention, anchor, as_hypothesis, foreign_names, mention
from factkeep.verify.checks.support import restates, support_for
from factkeep.verify.derivation import follows_from
from factkeep.verify.verification import Verification

_FLAG = 0.9
# Where the subject came as a field of its own, the model is surely not comparing two different things.
# Across languages it is less sure of everything, and the same bar serves.
_FLAG_WITH_SUBJECT = 0.8
_FLAG_DENIAL = 0.3
_BLOCK = 0.98
_SUPPORT = 0.8
_STATES_A_RULE = re.compile(
    r"\b(?:can(?:not|'t)?|may|must|needs?|allow\w*|permit\w*|possible|each|every|all|any|never|always)\b", re.I
)
_PAPERS = terms("lease policy contract agreement terms handbook rules manual")
_WORK = terms("job occupation profession living career role")
_IS_A = re.compile(r"(?:you(?:'re| are| work as)|the user is) an? ", re.I)
_STATES = ("status", "state", "decision", "outcome", "result")
_EARLIER_STATE = re.compile(r"\b(?:placed|received|submitted|created|opened|made|booked|sent|shipped|processed|paid)\b")
_READ_TOGETHER = 4
_LONGEST_ASIDE = 3


async def ruled_out(clause: Clause, facts: Sequence[Fact], verification: Verification) -> Fault | None:
    related = [
        fact
        for fact in facts
        if verification.evidence.is_fresh(fact) and _is_comparable(clause, fact, verification.evidence)
    ]
    if any(not fact.belief for fact in related) and any(
        verification.accounts.account_for(v, clause, [clause], facts) == "derived" for v in clause.values
    ):
        related = [fact for fact in related if fact.belief]
    related = [fact for fact in related if not _is_left_to_values(clause, fact, related)]
    if not related:
        return None
    strongest = max(fact.reliability for fact in related)
    peers = [fact for fact in facts if fact.reliability >= strongest]
    if restated := next((fact for fact in peers if restates(clause, fact) or _adds_an_aside(clause, fact)), None):
        verification.grounds[restated] = None
        return None
    related = [fact for fact in related if fact.reliability == strongest]
    # What else is known of the same subject helps the model to tell what each sentence is about.
    related += [
        fact for fact in peers if fact.belief and fact.about and fact.about == related[0].about and fact not in related
    ]
    related = sorted(related[:_READ_TOGETHER], key=lambda fact: fact.belief.number if fact.belief else 0)
    hypothesis = as_hypothesis(_on_its_clock(clause, related[0]), related[0])
    premises = {fact: _as_premise(fact, clause, verification.evidence) for fact in related}
    together = await verification.model.judge(" ".join(premises.values()), hypothesis)
    if together.entails >= _SUPPORT:
        verification.grounds[related[0]] = None
    needed = _FLAG_WITH_SUBJECT if related[0].belief and (related[0].about or clause.may_be_foreign) else _FLAG
    if together.contradicts < (
        _FLAG_DENIAL if any(_denies_word_for_word(clause, fact) for fact in related) else needed
    ):
        return None
    singly = [(await verification.model.judge(premises[fact], hypothesis), fact) for fact in related]
    others = [fact for fact in peers if fact.keys & clause.terms - LIGHT]
    others = others if set(others) - set(related) else []
    if (
        any(judgement.entails >= _SUPPORT for judgement, _ in singly)
        or await support_for(clause, others, verification) >= _SUPPORT
    ):
        return None
    judgement, fact = max(singly, key=lambda pair: pair[0].contradicts)
    # A long passage holds many sentences on one subject, and the model finds a conflict in one of them too easily.
    if (
        not fact.belief
        and not fact.attribute
        and together.stage != "judge"
        and not _faces(clause, fact, judgement.contradicts)
    ):
        return None
    certain = together.stage == "judge" or (
        min(together.contradicts, judgement.contradicts) >= _BLOCK and _mirrors(clause, fact)
    )
    return replace(contradicts(fact, together.stage), certain=certain, confidence=together.contradicts)


def _as_premise(fact: Fact, clause: Clause, evidence: Evidence) -> str:
    """A model reads "Your ticket is open" far better than "T-4: status: open"."""
    if clause.verb_at is None or not (fact.attribute in _STATES and _is_what_was_looked_up(clause, fact, evidence)):
        return fact.premise
    subject = clause.text[: clause.tokens[clause.verb_at].start].strip() if clause.subject else fact.about or "It"
    return f"{subject} is {spaced(fact.text.partition(': ')[2])}."


def _on_its_clock(clause: Clause, fact: Fact) -> str:
    """To a model, 23:40 contradicts 11:40 pm."""
    times = ((value, known) for value in clause.values if value.kind == "time" for known in fact.values)
    return next((clause.replacing(value, known.text) for value, known in times if agrees(value, known)), clause.text)


def _adds_an_aside(clause: Clause, fact: Fact) -> bool:
    """The whole of a fact with its figure, and a word or two beside it such as a ticket number."""
    said, known = ([each for each in phrase.values if is_typed(each) and each.unit] for phrase in (clause, fact))
    return (
        len(said) == len(known) == 1
        and agrees(said[0], known[0])
        and clause.states(said[0])
        and clause.negated == fact.negated
        # "Is $49 a month" says "costs".
        and fact.terms - LIGHT - ({PRICE} if said[0].per else set()) <= clause.terms
        and len(clause.terms - fact.keys - LIGHT) <= _LONGEST_ASIDE
    )


def _is_comparable(clause: Clause, fact: Fact, evidence: Evidence) -> bool:
    content = clause.terms - LIGHT
    if clause.conditions or fact.is_rule or not content or clause.is_about_speaker:
        return False
    # A model cannot do the sum in "seven years later".
    if any(value.kind == "amount" and clause.is_relative(value) for value in clause.values):
        return False
    # "He" is someone already spoken of, and not whoever the clause goes on to name.
    if (
        clause.has_pronoun_subject
        and not any(anchor(fact) & phrase.words for phrase in clause.context)
        and fact.is_about_a_name
        and not (fact.attribute and _is_what_was_looked_up(clause, fact, evidence))
    ):
        return False
    how, subject = mention(clause, fact), clause.subject - LIGHT
    if fact.attribute and not fact.belief:
        return _is_about_field(clause, fact, how, evidence)
    shared = content & fact.keys
    if (
        clause.may_be_foreign
        and ": " not in clause.text
        and (clause.names & anchor(fact) or len(shared) >= max(3, len(content) / 2))
    ):
        return True
    is_mirrored = len(shared) >= max(2, 0.6 * len(content)) and bool(subject & fact.keys or USER in clause.subject)
    has_its_subject = (
        bool(subject) and not foreign_names(clause, fact) and bool(subject <= fact.keys or clause.names & subject)
    )
    if clause.verb_at is None and (how != "named" or not fact.is_about_a_name):
        return False
    if fact.is_general:
        # Such rules come in families that share most of their words, so nearly all of the clause must be there.
        is_on_subject = is_mirrored and len(shared) >= 0.75 * len(content) and bool(_STATES_A_RULE.search(clause.text))
    elif anchor(fact) == {USER}:
        shares_verb = bool(clause.names and fact.names and (clause.terms & fact.terms) - fact.subject - clause.names)
        is_on_subject = (how == "named" and (bool(shared) or shares_verb or _are_both_jobs(clause, fact))) or (
            is_mirrored and len(fact.subject) > 1 and not clause.names - fact.keys
        )
    elif not fact.is_about_a_name:
        is_on_subject = is_mirrored or (has_its_subject and bool(subject & fact.subject or clause.names & subject))
    else:
        is_on_subject = (
            has_its_subject or how == "named" or (how is not None and (bool(shared) or clause.has_pronoun_subject))
        )
    if _answers_the_other_way(clause, fact):
        return True
    # Each has a word in its subject that the other lacks: the almond tart and the lemon cake.
    is_sibling = (
        not (fact.about or has_its_subject or how == "named")
        and subject - fact.keys
        and fact.subject - clause.words - LIGHT
    )
    return is_on_subject and not is_sibling and not (adds_to(clause, fact) and not any(map(is_typed, clause.values)))


def _are_both_jobs(clause: Clause, fact: Fact) -> bool:
    """ "A nurse" and "an architect" share no word, and are rivals only as answers to what the user does."""
    return bool(asked_about(clause) & _WORK) and all(_IS_A.match(each.text) for each in (clause, fact))


def _denies_word_for_word(clause: Clause, fact: Fact) -> bool:
    """All of a negative belief's words without its "not": strong evidence, so less is asked of a model."""
    is_same = fact.terms <= clause.terms and len(clause.terms - fact.terms) <= 1 and clause.subject == fact.subject
    return bool(fact.belief) and is_same and fact.negated and not clause.negated


def _answers_the_other_way(clause: Clause, fact: Fact) -> bool:
    """The user asked about this very matter, and only one of the two says "not"."""
    if (
        fact.negated == clause.negated
        or fact.is_general
        or clause.names - fact.keys
        or fact.names & fact.subject - clause.words
    ):
        return False
    return (
        bool((clause.terms & fact.keys) - fact.subject - LIGHT & asked_about(clause))
        and clause.subject - LIGHT <= fact.keys | _PAPERS
    )


def _is_left_to_values(clause: Clause, fact: Fact, related: Sequence[Fact]) -> bool:
    """To a model, two different numbers always conflict, and it cannot tell whether a case falls within a limit."""
    around = [value for phrase in (clause, *clause.context[:4]) for value in phrase.values]
    for known in fact.values:
        rivals = [
            value
            for value in clause.values
            if value.kind == "amount" and comparable(value, known) and not agrees(value, known)
        ]
        is_other_attribute = known.is_money or (clause.subject - fact.keys - LIGHT and not fact.about)
        siblings = (
            each for other in related if other is not fact and clause.has_pronoun_subject for each in other.values
        )
        is_other_attribute = is_other_attribute or any(agrees(value, each) for each in siblings for value in rivals)
        if rivals and (is_other_attribute or any(follows_from(value, known, around) for value in rivals)):
            return True
        if known.hedge not in ("", "about") and any(
            comparable(value, known) or value.kind == "date" for value in around if value not in rivals
        ):
            return True
    return False


def _is_about_field(clause: Clause, field: Fact, how: Mention | None, evidence: Evidence) -> bool:
    """A field is a poor premise, so it is used only for a clause that names its attribute, or gives a state."""
    attribute = terms(field.attribute) - LIGHT
    is_plain_word = not any(map(is_typed, field.values)) and not field.text.lower().endswith((": yes", ": no"))
    if (
        not is_plain_word
        or field.names & clause.names - field.about_terms
        or clause.verb_at is None
        or not (how == "named" or evidence.stands_alone(field))
    ):
        return False
    is_state = (
        field.attribute.endswith(_STATES)
        and (how in ("named", "implied") or _is_what_was_looked_up(clause, field, evidence))
        and not any(map(is_typed, clause.values))
    )
    return is_state or (
        bool(attribute) and attribute <= clause.terms and not field.attribute.endswith(("name", "id", "number"))
    )


def _is_what_was_looked_up(clause: Clause, field: Fact, evidence: Evidence) -> bool:
    """ "Your application" is the record that `get_application` has just returned, though it goes by its id there."""
    result = next((each for each in evidence.this_turn if each.position == field.position and each.is_lookup), None)
    # A thing passes through many states, so one not yet reached, or passed on the way, is no rival.
    if clause.negated or _EARLIER_STATE.search(clause.text):
        return False
    subject = clause.subject - LIGHT
    opens_with_it = clause.has_pronoun_subject and not isinstance(next(iter(clause.context), None), Clause)
    return result is not None and (subject <= result.name_terms if subject else opens_with_it)


def _faces(clause: Clause, fact: Fact, contradicts: float) -> bool:
    content = clause.terms - LIGHT
    shared = len(content & fact.keys)
    is_close = (
        _answers_the_other_way(clause, fact)
        or shared >= 0.6 * len(content)
        or (len(content) - shared <= 3 and mention(clause, fact) == "named")
    )
    return (contradicts >= _FLAG and is_close) or (contradicts >= 0.998 and len(clause.subject & fact.subject) >= 2)


def _mirrors(clause: Clause, fact: Fact) -> bool:
    """The two say the same words but for the disputed part, which leaves a model little room to misread them."""
    new, dropped = clause.terms - fact.keys - LIGHT, fact.terms - clause.terms - LIGHT
    swaps_a_name = bool(new) and new <= clause.names and dropped <= fact.names and clause.subject == fact.subject
    shares_predicate = bool((clause.terms & fact.keys) - anchor(fact)) and new <= clause.names
    has_values = any(map(is_typed, (*clause.values, *fact.values)))
    return (swaps_a_name or shares_predicate) and not has_values and mention(clause, fact) in ("named", "implied")
