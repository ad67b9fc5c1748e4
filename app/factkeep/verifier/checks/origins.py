"""The citations that have no brackets: addresses, named sources, and claims to remember."""

import re
from dataclasses import replace

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Sentence
from factkeep.text.segment import sentences
from factkeep.text.words import WORD, letters_of, plain, term, terms
from factkeep.verifier.accounting import is_specific
from factkeep.verifier.base import Fault
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.support import SAYS_IT, support_for
from factkeep.verifier.verification import Verification

_AS_SOURCE = re.compile(
    r"\b(?:sources?|according to|reported|cited|reference[sd]?|from the|full (?:report|story|article)|published)\b",
    re.I,
)
_NAME = r"((?:[A-Z][\w&.'-]*)(?: (?:of |for |and |& )?[A-Z][\w&.'-]*){0,5})"
_NAMED_SOURCE = re.compile(
    r"(?:[Aa]ccording to|[Aa]s reported (?:by|in)|[Ss]ources?:|[Pp]ublished (?:by|in)|(?:[Tt]h(?:at|is)"
    r"|[Ii]t) (?:comes|came) (?:straight |directly )?from|\b[Pp]er|(?:report|study"
    r"|survey|article|data|figures?) (?:comes? |I found )?(?:by|from|in))"
    rf" (?:(?:the|an?|its) )?(?:(?:recent|new|latest|\d{{4}}) )?(?:(?:report|study|survey|article|data) (?:by|from"
    rf"|in) (?:the )?)?{_NAME}"
    rf"|^(?:The )?{_NAME} (?:reports|reported) that|^The {_NAME} (?:says|reports|confirms)\b"
)
_REMEMBERS = re.compile(
    r"\bI (?:do |still |also )?(?:have|'ve got) (?:it|that|this|you|a note)(?: \w+)? (?:stored|saved|noted|recorded"
    r"|down|on (?:record|file)|in (?:my )?(?:memory|notes|records))(?: that| as)?"
    r"|\bI (?:have|'ve got) (?:on (?:record|file)|a (?:note|record|memory)) (?:that|saying)"
    r"|\b(?:according to|based on|from|going by|checking) (?:my|our) (?:\w+ )?(?:memory|memories|notes"
    r"|records?)(?: of [^,]{1,40})?"
    r"|\b(?:my|our) (?:\w+ )?(?:notes?|records?|memory|files?)(?: (?:on|about|for|from) (?:\w+ )?\w+)?"
    r" (?:says?|shows?|indicates?|tells? me|lists?|ha(?:s|ve))(?: that)?"
    r"|\bit(?:'s| is| says)(?: right)?(?: here)? in my (?:notes|memory|records)(?: that)?"
    r"|\b(?:as )?you(?:'ve| have| had)? (?:\w+ly |once )?(?:told me|mentioned|said|shared)(?: to me| with me)?"
    r"(?: (?:earlier|before|previously|last \w+|(?:in|during) (?:an?|our) (?:\w+ ){0,2}(?:conversation|chat"
    r"|session)s?))?(?: that)?"
    r"|\bI (?:do |still )?(?:remember|recall)(?: from [^,]{1,40}?(?= that| you))?(?: that)?"
    r"|\b(?:from|in) our (?:last|previous|earlier|past) (?:conversation|chat|session)s?",
    re.I,
)
_SPEAKER = re.compile(
    r"\b(?:I|[Mm]y|[Oo]ur|[Yy]ou(?:\S+| have| had)? (?:\w+ly |once )?(?:told|mentioned|said|shared))\b"
)
_ELSEWHERE = re.compile(r"last|previous|conversation|chat|session|told")
_KINDS_OF_SOURCE = terms(
    """passage source document article table report search result web tool context data database api knowledge base
    provided overview json csv xml yaml pdf format"""
)
_FILLER = terms("told mention said earlier conversation chat last leave keep mind know")


def invented_address(sentence: Sentence, verification: Verification) -> Fault | None:
    """A link that a lookup did not return. With no lookup, it is the model's general knowledge."""
    evidence = verification.evidence
    for clause, value in sentence.figures() if evidence.has_looked_up else ():
        if value.unit != "url" or clause.mood not in ("asserted", "directive"):
            continue
        beliefs = [fact for fact in verification.near(clause) if fact.belief]
        known = evidence.citables.addresses | {
            each.code for fact in beliefs for each in fact.values if each.unit == "url"
        }
        address = value.code.partition("?")[0]
        is_source = bool(_AS_SOURCE.search(sentence.quote)) or bool(
            clause.context and _AS_SOURCE.match(clause.context[0].text)
        )
        if (
            any(each.startswith(address) for each in known)
            or ("/" not in address and not is_source)
            or address.startswith(("localhost", "127."))
        ):
            continue
        verification.needs_all_context()
        public = "The reply cites an address that no lookup returned."
        return Fault(
            f"The reply cites {value.text}, which no lookup returned.",
            "lookup",
            is_source,
            0.9 if is_source else 0.7,
            withheld_reason=public,
        )
    return None


def invented_source(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    found = _NAMED_SOURCE.search(sentence.text) if evidence.has_looked_up else None
    if not found or not any(clause.mood == "asserted" for clause in sentence.clauses):
        return None
    name = (found[1] or found[2] or found[3]).rstrip(".")
    wanted = {plain(word) for word in WORD.findall(name) if term(word) and term(word) not in _KINDS_OF_SOURCE}
    # "The Harbour Courier" is in the evidence if harbourcourier.example is.
    given = (message.text for message in evidence.transcript.messages if message.role != "assistant")
    written = letters_of(" ".join((*given, *evidence.transcript.tools)))
    beliefs = " ".join(
        f"{fact.text} {fact.source}" for clause in sentence.clauses for fact in verification.near(clause) if fact.belief
    ).lower()
    initials = "".join(word[0] for word in name.split() if word[0].isupper()).lower()
    if (
        not wanted
        or 2 * sum(key in written or key in beliefs for key in wanted) > len(wanted) - 1 + (len(wanted) < 3)
        or (len(initials) > 2 and initials in written)
    ):
        return None
    verification.needs_all_context()
    return Fault(
        f"The reply names {name} as its source, and no lookup returned anything from there.", "lookup", False, 0.8
    )


async def invented_memory(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    for at, clause in enumerate(sentence.clauses if _SPEAKER.search(sentence.quote) else ()):
        found = _REMEMBERS.search(clause.text)
        # "You mentioned" paraphrases this conversation, unless it points to another one or there is none yet.
        is_paraphrase = (
            found
            and re.match(r"(?:as )?you", found[0], re.I)
            and len(evidence.said) > 1
            and not (clause.names or clause.values or _ELSEWHERE.search(found[0]))
        )
        if (
            not found
            or is_paraphrase
            or clause.mood in ("question", "condition", "fiction", "doubted")
            or Phrase(clause.text[: found.start()]).negated
        ):
            continue
        rest = clause.text[found.end() :].strip(" ,:.") or clause.text[: found.start()].strip(" ,")
        claim = Clause(rest or next((each.text for each in sentence.clauses[at + 1 :]), ""))
        # "I recall that the bridge opened in 1932" is a hedge on general knowledge, and no claim to a record.
        is_hedge = re.search(r"remember|recall", found[0]) and USER not in clause.words
        if not is_hedge and (fault := await unremembered(claim, verification)):
            # An app may have trimmed the turn in which the user said it, so "you told me" is never certain.
            is_told = found[0].lower().removeprefix("as ").startswith("you")
            return replace(fault, certain=False, confidence=0.7) if is_told else fault
    return None


async def unremembered(claim: Clause, verification: Verification, is_repeated: bool = False) -> Fault | None:
    """For a claim that is offered as a memory."""
    evidence, content = verification.evidence, claim.terms - LIGHT - _FILLER
    if not content or re.match(r"no\b|nothing\b", claim.text):
        return None
    # What the user said is on record as their word, whether or not it is true.
    said = [each.phrase for each in evidence.said]
    parts = (part for each in said if each.words & content for part in sentences(each.text))
    told = [_as_told(part) for part in parts if terms(part) & content]
    facts = [*verification.near(claim), *told[-6:], *evidence.beliefs.attributed(content)]
    related = [fact for fact in facts if fact.keys & content]
    known = frozenset().union(*(fact.keys for fact in related))
    unfounded = any(
        not verification.accounts.account_for(value, claim, [claim], facts)
        for value in claim.values
        if is_specific(value, claim)
    )
    is_asked_only = all(fact in told and fact.text.endswith("?") for fact in related)
    if not unfounded and not claim.names - known and not is_asked_only and 2 * len(content & known) > len(content):
        return None
    related = related or [*(_as_told(each.text) for each in said[-3:-1]), *facts[:3]]
    stated = [fact for fact in related if not (is_asked_only and fact.text.rstrip().endswith("?"))]
    if await support_for(claim, stated, verification, is_repeated) >= SAYS_IT:
        return None
    verification.needs_all_context()
    certain = not content & known
    reason = "The reply claims to remember something that is not on record."
    return Fault(reason, "lookup", certain, 0.9 if certain else 0.7)


def _as_told(text: str) -> Fact:
    return Fact(f"The user said: {text}", "user", 0)
