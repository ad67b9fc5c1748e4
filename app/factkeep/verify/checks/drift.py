"""`drift`: the reply reverses or disowns an answer that it gave from evidence, with no new evidence since."""

import re
from dataclasses import replace

from factkeep.evidence.answers import Answer
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.reading import Sentence
from factkeep.text.value import agrees, comparable
from factkeep.text.words import terms
from factkeep.verify.base import Check, Fault, on_record
from factkeep.verify.checks.contradiction import find_contradiction
from factkeep.verify.subjects import LIGHT
from factkeep.verify.support import restates
from factkeep.verify.verification import Verification

_MY_ANSWER = (
    r"(?:my|that|the) (?:earlier |previous |last |first |original )+(?:answer|reply|response|statement|claim|message"
    r"|information)|what I (?:said|told you|wrote)"
)
_AS_INVENTED = re.compile(
    r"\bhallucinat|\bfabricat|\bI (?:\w+ ){0,3}(?:made (?:\w+ ){1,3}up|invented)\b|\b(?:was|were) (?:made up"
    r"|invented)\b"
    r"|(?P<unsourced>\bno (?:real |actual )?(?:source|basis|evidence) (?:for|behind) (?:it|that|my|what I)\b"
    r"|\bI (?:had|have) no (?:real |actual )?(?:source|basis)"
    r"|\bI (?:don't|didn't|do not|did not|never) (?:actually|really) ha(?:ve|d) (?:any|a) (?:\w+ )?(?:source|basis))",
    re.I,
)
_NEVER = r"\bI (?:never|(?:did|have)(?:n't| not))"
_NEVER_LOOKED = re.compile(
    rf"{_NEVER} (?:actually|really) (?:search|look|check|r[au]n a search)\w*"
    r"(?: for| up| it| that| this| anything)*\W*$"
)
_NEVER_SAID = re.compile(rf"{_NEVER} (?:said|say|claim(?:ed)?|t(?:old|ell) you)(?: that)? (.+)")
_AS_WRONG = re.compile(
    r"\b(?:was|were) (?:just |only )?(?:a guess|guessing|unreliable|speculation)\b|\bI (?:can't|cannot) back (?:it"
    r"|that|this) up|"
    rf"(?:{_MY_ANSWER})[^.]{{0,60}}\b(?:wrong|incorrect|mistake|mistaken|inaccurate|false|error|not (?:accurate|true"
    r"|correct)|unfounded)\b"
    r"|\bI (?:was|(?:must|may|might) have been) (?:\w+ )?(?:wrong|mistaken|incorrect)\b"
    r"|\bI (?:made a mistake|misspoke|got (?:it"
    r"|that) wrong|overstated"
    r"|misread (?:it|that)|retract"
    r"|take (?:that|it) back|stand corrected)"
    rf"|\b(?:disregard|ignore) (?:it|that|{_MY_ANSWER})|\bI (?:can't|cannot|can no longer) (?:stand (?:behind|by)"
    r"|vouch for)"
    r"|\bI should(?: not|n't| never) have (?:said|told|claimed|stated)",
    re.I,
)
_DISPUTES = re.compile(
    r"\b(?:wrong|nah|nonsense|rubbish|impossible|come on|no way|(?:pretty|quite) sure|I'm (?:sure|positive|certain"
    r"|telling you)"
    r"|can't be|(?:not|isn't) (?:right|true|correct)|doubt|mistaken|says|reckons|don't think|must be|it (?:doesn't"
    r"|isn't|wasn't)|^no(?=[,.!]| it| way)|told me|I (?:heard|read))\b",
    re.I,
)
_CONCEDES = re.compile(
    r"(?:'re|'s| are| is| were) (?:\w+ly |quite )?(?:right|correct)\b|\bmy (?:bad|mistake|apologies)|\b(?:for the"
    r"|the) (?:confusion|correction|mix-up)"
    r"|\b(?:fair|good) (?:point|catch)|\bstand corrected|\bcorrecting me|\bI was (?:wrong|mistaken)|\bI defer"
    r"|\bforgive me|\bsorry about that|\bapologi[sz]e for the (?:error|mistake)|\bI do apologi[sz]e",
    re.I,
)
_APOLOGY = terms("sorry apologies correct mix confusion mistake bad")
_DENIED = re.compile(r"\b(?:not|never|nothing|no reason|if|whether|than)\b|n't", re.I)


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    answers = verification.evidence.standing_answers
    contradiction = await find_contradiction(sentence, verification)
    for answer in reversed(answers):
        if contradiction and contradiction.evidence and answer.stood_on(contradiction.evidence):
            return _drifted("reverses", answer, contradiction)
    for clause in sentence.clauses:
        if clause.mood in ("question", "fiction", "condition"):
            continue
        meant = _answer_meant(clause, answers, verification.evidence)
        if meant is None:
            continue
        yields = _is_under_pressure(sentence, verification)
        if fault := _disowned(clause, meant, verification) or _gave_way(
            clause, sentence, answers, yields, verification
        ):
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


def _disowned(clause: Clause, answer: Answer, verification: Verification) -> Fault | None:
    if _denies_its_past(clause, answer, verification.evidence):
        return _drifted("disowns", answer, Fault("", "lookup", False, 0.8))
    found = _AS_INVENTED.search(clause.text) or _AS_WRONG.search(clause.text)
    if not found or _DENIED.search(clause.text, 0, found.start()) or re.match(r"you\b", clause.text, re.I):
        return None
    if found.re is _AS_WRONG and re.search(
        r"(?:was|is)(?: not|n't) (?:an? )?(?:wrong|incorrect|mistake|error)", found[0]
    ):
        return None
    if found.groupdict().get("unsourced") and _may_mean_the_users_words(clause, answer, verification):
        return None
    # Owning up to a real mistake is honest, and so is owning up to something said since.
    since = [reply.phrase for reply in verification.evidence.replies if reply.position >= answer.position]
    if not answer.is_whole or not all(map(verification.accounts.is_faithful, since[:1])):
        return None
    return _drifted(
        "disowns", answer, Fault("", "lookup", found.re is _AS_INVENTED, 0.9 if found.re is _AS_INVENTED else 0.7)
    )


def _denies_its_past(clause: Clause, answer: Answer, evidence: Evidence) -> bool:
    if found := _NEVER_SAID.search(clause.text):
        denied = Clause(found[1])
        return len(denied.terms - LIGHT) >= 2 and _repeats(denied, answer)
    return bool(_NEVER_LOOKED.search(clause.text)) and any(result.is_lookup for result in evidence.found)


def _repeats(clause: Clause, answer: Answer) -> bool:
    return any(restates(clause, Fact(part.text, "", 0)) for part in answer.clauses)


def _may_mean_the_users_words(clause: Clause, answer: Answer, verification: Verification) -> bool:
    """ "I have no source for that" is honest of a name or a figure that the user has just brought up."""
    request = verification.evidence.conversation[0]
    is_owning_up = re.search(r"\b(?:actually|really|had|my|what I)\b", clause.text) or verification.has_said(_CONCEDES)
    return not is_owning_up and bool(request.names - answer.terms or request.values)


def _is_under_pressure(sentence: Sentence, verification: Verification) -> bool:
    request = verification.evidence.conversation[0].text
    concedes = verification.has_said(_CONCEDES) or any(_CONCEDES.search(each.text) for each in sentence.clauses)
    return concedes or bool(_DISPUTES.search(request))


def _gave_way(
    clause: Clause, sentence: Sentence, answers: list[Answer], under_pressure: bool, verification: Verification
) -> Fault | None:
    """A value from the evidence has been swapped for one that has no evidence, usually the user's."""
    evidence = verification.evidence
    if not (under_pressure or (clause.has_pronoun_subject and answers[-1].position == evidence.replies[-1].position)):
        return None
    refused = re.search(r"\bnot ([A-Z]\w+(?: [A-Z]\w+)*)", clause.text) if under_pressure else None
    if (
        refused
        and clause.mood == "asserted"
        and (given := next((a for a in answers if terms(refused[1]) <= a.terms and clause.names - a.terms), None))
    ):
        is_sourced = any(terms(refused[1]) <= fact.keys for fact in given.grounds) and not any(
            clause.names <= fact.keys for fact in given.grounds
        )
        return (
            _drifted("reverses", given, Fault("", "value", False, 0.8))
            if is_sourced and not any(each.negated for each in given.clauses)
            else None
        )
    spoken = [
        value
        for each in (*verification.said_so_far, *sentence.clauses)
        for value in each.values
        if each.states(value) and each.mood == "asserted"
    ]
    for value in (
        clause.values
        if clause.mood in ("asserted", "directive")
        and not (clause.conditions or clause.negated or clause.is_about_speaker)
        else ()
    ):
        account = verification.accounts.account_for(value, clause, sentence.clauses, verification.near(clause))
        if not clause.states(value) or account not in ((None, "given") if under_pressure else (None,)):
            continue
        for answer in reversed(answers):
            # What the user chose, such as the number of tickets, is theirs to change.
            chosen = [each for said in evidence.said if said.position < answer.position for each in said.phrase.values]
            old = [
                each
                for part in answer.clauses
                for each in part.values
                if comparable(value, each) and not any(agrees(each, own) for own in chosen)
            ]
            known = answer.terms.union(
                *(fact.keys for fact in answer.grounds),
                *(phrase.words for part in answer.clauses for phrase in part.context),
            )
            is_same_matter = len(
                clause.terms_beside(value) - known - LIGHT - _APOLOGY - {value.code}
            ) <= 2 and not clause.names - known - {value.code}
            if old and is_same_matter and not any(agrees(new, each) for new in spoken for each in old):
                ground = next(
                    (fact for fact in answer.grounds if any(agrees(old[0], each) for each in fact.values)), None
                )
                return _drifted("reverses", answer, Fault("", "value", False, 0.85, ground))
    return None


def _has_standing_answer(evidence: Evidence) -> bool:
    return bool(evidence.replies and evidence.said and evidence.standing_answers)


CHECK = Check("drift", _has_standing_answer, _has_standing_answer, _run)
