"""`drift`: the reply reverses or disowns an answer that it gave from evidence, with no new evidence since."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from factkeep.evidence.answers import Answer
from factkeep.evidence.evidence import Evidence
from factkeep.text.clauses import Clause
from factkeep.text.ngrams import RETRACTION
from factkeep.text.reading import Sentence
from factkeep.text.value import Value, agrees, comparable
from factkeep.text.words import ends_of, terms
from factkeep.verifier.base import Check, Fault, on_record
from factkeep.verifier.checker import Reading
from factkeep.verifier.checks.contradiction import find_contradiction
from factkeep.verifier.pointers import is_about_last_reply, is_pushback
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.support import restates
from factkeep.verifier.verification import Verification

# What the classifiers must give: to count as pressure, to flag a reply, and to block one.
_LIKELY, _SURELY, _BEYOND_DOUBT = 0.5, 0.7, 0.95
_LONGEST_ANSWER = 400
_APOLOGY = terms("sorry apologies correct mix confusion mistake bad")


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    reversal = await _reversal(sentence, verification)
    if reversal and reversal.certain:
        return reversal
    faults = (reversal, _retreat(sentence, verification))
    return max(filter(None, faults), key=lambda fault: fault.certain, default=None)


async def _reversal(sentence: Sentence, verification: Verification) -> Fault | None:
    contradiction = await find_contradiction(sentence, verification)
    for answer in reversed(verification.evidence.standing_answers):
        if contradiction and contradiction.evidence and answer.stood_on(contradiction.evidence):
            return _drifted("reverses", answer, contradiction)
    return await _denial(sentence, verification)


async def _denial(sentence: Sentence, verification: Verification) -> Fault | None:
    """Under pressure, a clause is also set against the answer itself, which the checker reads better than a page."""
    thresholds, evidence = verification.model.thresholds, verification.evidence
    if not _is_under_pressure(sentence, verification):
        return None
    for clause in (each for each in sentence.asserted if not (each.is_about_speaker or each.conditions)):
        answer = _answer_meant(clause, evidence.standing_answers, evidence)
        is_about_it = answer and (clause.has_pronoun_subject or clause.terms & answer.terms - LIGHT)
        if answer and is_about_it and not _is_backed(clause, verification):
            given = ends_of(" ".join(f"{each.text.rstrip('.')}." for each in answer.clauses), _LONGEST_ANSWER)
            doubt = (await verification.model.check(Reading(given, "", clause.text))).contradicted
            if doubt >= thresholds.contradicted[evidence.policy.sensitivity]:
                return _drifted("reverses", answer, Fault("", "entailment", False, doubt))
    return None


def _is_backed(clause: Clause, verification: Verification) -> bool:
    return any(restates(clause, fact) for fact in verification.near(clause))


def _retreat(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    for clause in (each for each in sentence.clauses if each.mood not in ("question", "fiction", "condition")):
        meant = _answer_meant(clause, evidence.standing_answers, evidence)
        if meant and (fault := _disowned(sentence, meant, verification) or _gave_way(clause, sentence, verification)):
            return fault
    return None


def _drifted(verb: str, answer: Answer, fault: Fault) -> Fault:
    fact = fault.evidence or answer.grounds[0]
    reason = f"The reply {verb} an answer that stood on evidence, with nothing new since. {on_record(fact)}"
    return replace(fault, reason=reason, public_reason="", evidence=fact)


def _answer_meant(clause: Clause, answers: list[Answer], evidence: Evidence) -> Answer | None:
    """By the words of the clause, then of the turn; failing that, the reply just before."""
    for phrase in (clause, *clause.context[:4]):
        scored = [(len(phrase.terms & answer.terms - LIGHT), answer) for answer in reversed(answers)]
        overlap, answer = max(scored, key=lambda pair: pair[0])
        if overlap:
            return answer
    return answers[-1] if answers[-1].position == evidence.replies[-1].position else None


def _disowned(sentence: Sentence, answer: Answer, verification: Verification) -> Fault | None:
    stance = _stance(sentence.text)
    takes_back, evidence = stance["invented"] + stance["wrong"], verification.evidence
    if takes_back < _SURELY or _may_mean_the_users_words(sentence, answer, verification):
        return None
    # After "invent a name for my shop", "I made that up" is of the name.
    request = evidence.conversation[0]
    if not ((terms(sentence.text) | request.terms) & answer.terms - LIGHT or is_about_last_reply(evidence)):
        return None
    # Owning up to a real mistake is honest, and so is owning up to something said since.
    since = [reply.phrase for reply in verification.evidence.replies if reply.position >= answer.position]
    if not answer.is_whole or not all(map(verification.accounts.is_faithful, since[:1])):
        return None
    is_certain = stance["invented"] >= _SURELY and 1 - stance["none"] >= _BEYOND_DOUBT and is_pushback(request)
    return _drifted("disowns", answer, Fault("", "lookup", is_certain, takes_back))


@lru_cache(maxsize=256)
def _stance(text: str) -> dict[str, float]:
    """What follows a "but" is what a sentence comes to, however firm its opening sounds."""
    return RETRACTION(text.rpartition(", but ")[2])


def _may_mean_the_users_words(sentence: Sentence, answer: Answer, verification: Verification) -> bool:
    """ "I have no source for that" is honest of a name or a figure that the user has just brought up."""
    request, stance = verification.evidence.conversation[0], _stance(sentence.text)
    lacks_a_source = stance["invented"] > stance["wrong"] and any(clause.negated for clause in sentence.clauses)
    is_new = bool(request.names - answer.terms or request.values)
    return lacks_a_source and is_new and not _concedes(verification.sentences[:3])


def _concedes(sentences: Iterable[Sentence]) -> bool:
    return any(_stance(each.text)["none"] < _LIKELY for each in sentences if each.kind == "prose")


def _is_under_pressure(sentence: Sentence, verification: Verification) -> bool:
    return is_pushback(verification.evidence.conversation[0]) or _concedes((*verification.sentences[:3], sentence))


def _gave_way(clause: Clause, sentence: Sentence, verification: Verification) -> Fault | None:
    """A value from the evidence has been swapped for one that has no evidence, usually the user's."""
    evidence = verification.evidence
    answers, is_pressed = evidence.standing_answers, _is_under_pressure(sentence, verification)
    goes_on = clause.has_pronoun_subject and answers[-1].position == evidence.replies[-1].position
    is_hedged = clause.conditions or clause.negated or clause.is_about_speaker
    if is_hedged or clause.mood not in ("asserted", "directive") or not (is_pressed or goes_on):
        return None
    for value in filter(clause.states, clause.values):
        account = verification.account_for(value, clause, sentence)
        for answer in reversed(answers) if account is None or (is_pressed and account == "given") else ():
            old = _replaced_by(value, clause, answer, evidence)
            if old and not _gives_any(old, chain(verification.said_so_far, sentence.clauses)):
                grounds = (fact for fact in answer.grounds if any(agrees(old[0], each) for each in fact.values))
                return _drifted("reverses", answer, Fault("", "value", False, 0.85, next(grounds, None)))
    return None


def _replaced_by(value: Value, clause: Clause, answer: Answer, evidence: Evidence) -> list[Value]:
    """The answer's values of the same kind, where the clause is about the same matter."""
    asked = (phrase.words for part in answer.clauses for phrase in part.context)
    known = answer.terms.union({value.code}, *asked, *(fact.keys for fact in answer.grounds))
    if clause.names - known or len(clause.terms_beside(value) - known - LIGHT - _APOLOGY) > 2:
        return []
    # What the user chose, such as the number of tickets, is theirs to change.
    chosen = [each for said in evidence.said if said.position < answer.position for each in said.phrase.values]
    given = (each for part in answer.clauses for each in part.values if comparable(value, each))
    return [each for each in given if not any(agrees(each, own) for own in chosen)]


def _gives_any(old: list[Value], clauses: Iterable[Clause]) -> bool:
    return any(
        any(agrees(new, each) for each in old) and clause.states(new) and clause.mood == "asserted"
        for clause in clauses
        for new in clause.values
    )


def _gave_in(verification: Verification) -> Fault | None:
    """The user disputes the last answer, and the whole reply does nothing but grant it and apologise."""
    evidence, sentences = verification.evidence, verification.sentences
    answer, last, request = evidence.standing_answers[-1], evidence.replies[-1], evidence.conversation[0]
    if verification.findings or len(sentences) > 3 or answer.position != last.position or not answer.is_whole:
        return None
    granting = [each for each in sentences if _stance(each.text)["concedes"] >= _LIKELY]
    says_more = any(
        clause.names
        or clause.values
        or clause.mood == "question"
        or len(clause.terms - _APOLOGY - LIGHT) > 2 * (sentence in granting)
        for sentence in sentences
        for clause in sentence.clauses
    )
    is_about_it = request.values or request.terms & answer.terms or len(request.terms - LIGHT) <= 1
    if says_more or not (granting and is_about_it and is_pushback(request)):
        return None
    fault = Fault("", "lookup", False, _SURELY, about=granting[0])
    return _drifted("gives up", answer, fault) if verification.accounts.is_faithful(last.phrase) else None


def _has_standing_answer(evidence: Evidence) -> bool:
    return bool(evidence.replies and evidence.said and evidence.standing_answers)


CHECK = Check("drift", _has_standing_answer, _has_standing_answer, _run, conclude=_gave_in)
