"""What a user says of themselves holds only until they say otherwise."""

import re

from factkeep.beliefs.quotation import quotation, quoted_in
from factkeep.beliefs.source import USER
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import written
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.words import ends_of, terms
from factkeep.verifier.checker import Reading

# That a later word replaces an earlier. It accuses no reply, so an even chance will do.
REPLACES = 0.5
_RECENT_MESSAGES = 3
_CHARACTERS = 280
# "My sister's rent" is not the speaker's.
_SPEAKER = re.compile(r"(?:(?P<whose>my|our)(?! \w+['’]s )|(?P<is>i['’]?m|i am)|i) ", re.I)


def replacing(old: Fact, statement: str) -> Reading:
    """`contradicted` where the quotation replaces the old belief, `supported` where it repeats it."""
    if old.quoted:
        # The checker tells two bare sentences apart better than two quotations.
        earlier = f"{old.about}: {old.quoted}" if old.about else old.quoted
        return Reading(earlier, "", quoted_in(statement) or statement)
    # A plain statement is held to the quotation, as a reply's would be.
    return Reading(written(Fact(statement, USER, old.reliability).pieces), "", old.premise)


def later_words(fact: Fact, evidence: Evidence) -> list[Fact]:
    """If it is the user's word: what they have just said, newest first, and their later quotations."""
    if fact.source != USER:
        return []
    recent = (each.phrase.text for each in evidence.said[-_RECENT_MESSAGES:] if each.position > fact.position)
    texts = [ends_of(text, _CHARACTERS) for text in recent if text and not (fact.quoted and fact.quoted in text)]
    said = [Fact(quotation(text), USER, fact.reliability) for text in reversed(texts) if _tells(text)]
    stored = evidence.beliefs.said_after(fact.belief) if fact.belief else []
    return said + [each for each in stored if each.text != fact.text]


def may_have_changed(fact: Fact, evidence: Evidence) -> bool:
    """A later word has a figure or a term in common, so only the checker can tell whether this one still holds."""
    later = later_words(fact, evidence)
    own = terms(fact.quoted or fact.text) if later else frozenset()
    return any(own & terms(each.quoted) or Phrase(each.quoted).values for each in later)


def in_third_person(fact: Fact) -> Fact:
    """A quotation that opens with its speaker, as the exact comparison of values can read it."""
    found = _SPEAKER.match(fact.quoted)
    if not found or fact.about or "?" in fact.quoted:
        return fact
    speaker = "The user's" if found["whose"] else "The user is" if found["is"] else "The user"
    text = f"{speaker} {fact.quoted[found.end() :]}"
    return Fact(text, fact.source, fact.reliability, belief=fact.belief, position=fact.position)


def _tells(text: str) -> bool:
    """It is more than a bare question."""
    return any(not each.endswith("?") or re.search(r"[,.!] ", each) for each in sentences(text))
