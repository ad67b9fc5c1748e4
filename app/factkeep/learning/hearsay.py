"""Finds claims about the world in a sentence."""

import re
from collections.abc import Iterator

from factkeep.text.clauses import split_clauses

_LEAD_IN = re.compile(
    r"^(?:(?:and|but|so|because|since|as|though|although|also|oh|ah|hi|hey|hello|well|ok|okay|yes|yeah|no|nope|btw|fyi"
    r"|actually|sorry|oops|wait|anyway|now|these days|nowadays|by the way|for (?:context|the record|reference)|please"
    r"|just so you know|(?:remember|note|keep in mind|don't forget|you should know)(?: that)?|I told you|hi there"
    r"|correction|update)\b[,.]?\s+)+",
    re.I,
)
_PERSONAL = re.compile(r"\b(?:i|im|ive|me|my|mine|we|our|us|you|your|been)\b", re.I)
_POINTS_BACK = re.compile(r"(?:it|this|that|these|those|they|he|she|there|here|its|their|his|her|what|which)\b", re.I)


def world_claims(sentence: str) -> Iterator[str]:
    """The clauses that state something definite and can be understood alone."""
    for clause in split_clauses(sentence):
        text = _LEAD_IN.sub("", re.sub(r", (?:just so you know|by the way|you know|btw|fyi)\W*$", "", clause.text))
        if clause.mood != "asserted" or clause.conditions or _PERSONAL.search(text) or _POINTS_BACK.match(text):
            continue
        verb = clause.tokens[clause.verb_at].text if clause.verb_at else ""
        is_finite = verb.endswith(("s", "ed")) or verb in ("are", "were", "have", "cost")
        if is_finite and (clause.names or clause.values) and len(text) <= 200 and "…" not in text:
            yield f"{text[0].upper()}{text[1:].rstrip('.!, ')}."
