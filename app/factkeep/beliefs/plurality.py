"""Whether a second value for a claim would replace the first, or only add to it."""

import re

from factkeep.text.phrase import Phrase
from factkeep.text.relations import is_many_valued, split_relation
from factkeep.text.value import Value
from factkeep.text.words import WORD, terms

HAPPENS_ONCE = terms("founded born died built released launched")
_SINGLED_OUT = re.compile(
    r"\b(?:favou?rite|preferred|primary|main|default|native|first|current|head|home|(?:number|count) of)\b", re.I
)
_SEVERAL = terms(
    """sister brother sibling son daughter cousin aunt uncle parent grandparent grandchild kid friend colleague
    neighbour neighbor dog cat preference goal project condition medication diagnosis symptom restriction
    certification customer client partner supplier product feature note fact event purchase trip"""
)
_ONLY_ONE = terms(
    """name nickname ceo cto cfo president chair chairman director manager boss owner mayor captain coach chef capital
    headquarters employer job title role spouse wife husband mother father address city hometown birthplace timezone
    zone plan tier status venue currency nationality landlord doctor dentist"""
)
_DESCRIBES = re.compile(r"[A-Z]\w+(?:ian|ish|ese|ican)|French|German|Dutch|Greek|Swiss|Thai|Catholic|Muslim|Hindu")
_ADDS = re.compile(r"\b(?:also|another|too|as well|sometimes|one of)\b|^there (?:is|are) an?\b", re.I)
_INDEFINITE = re.compile(r"an? |some |one |.*\b(?:can|may)\b", re.I)
_NO_SUBJECT = re.compile(r"(?:it|they|he|she|that|this|these|those|its|their|his|her)\b", re.I)
PAST_FORM = re.compile(
    r"[a-z]{2,}[a-df-z]ed|paid|bought|sold|spent|sent|won|lost|gave|got|took|made|ran|met|went|came|flew|drove|ate|saw"
    r"|wrote|left|held|spoke|kept|taught|led|built"
)
_HAPPENED = re.compile(rf"(?<!\bis )(?<!\bare )(?<!\bis now )\b(?:{PAST_FORM.pattern})\b")


def attribute_has_many(attribute: str, statement: Phrase) -> bool:
    if _SINGLED_OUT.search(attribute):
        return False
    head = (WORD.findall(attribute) or [""])[-1]
    is_plural = bool(re.search(r"[^sui]s$", head)) and not terms(head) & (
        _ONLY_ONE | terms("hours lives works pronouns")
    )
    return bool(is_many_valued(attribute) or is_plural or terms(head) & _SEVERAL or _ADDS.search(statement.text))


def is_one_of_several(statement: Phrase, value: Value) -> bool:
    """ "She paid $50" and "a ferry leaves at 9" do not rule out another payment, or another ferry."""
    text = statement.text
    if _ADDS.search(text) or _NO_SUBJECT.match(text):
        return True
    if statement.terms & HAPPENS_ONCE and value.kind == "date":
        return False
    verb = statement.tokens[statement.verb_at].start if statement.verb_at is not None else 0
    if _HAPPENED.search(text, verb, value.start):
        return True
    if value.kind != "amount":
        return statement.is_past or is_many_valued(text[verb:]) or bool(_INDEFINITE.match(text))
    # In "sells a 5 kg bag" the amount picks out one thing among several.
    picks_out = re.search(r"\ban? $", text[: value.start]) or (
        value.unit and re.match(r"[ -]\w+s\b| off\b", text[value.end :])
    )
    return bool(picks_out) and is_many_valued(text)


def sole_relation(statement: Phrase) -> tuple[str, str] | None:
    """The words for an attribute that has just one value, and that value."""
    relation = split_relation(statement)
    if relation is None or _ADDS.search(statement.text) or _NO_SUBJECT.match(statement.text):
        return None
    about, value = relation
    if _INDEFINITE.match(about) or (terms(about) & _SEVERAL and not _SINGLED_OUT.search(about)):
        return None
    if not re.search(r"\b(?:is|are)(?: now)?(?: called| named)?$", about) or _SINGLED_OUT.search(about):
        return relation
    attribute = terms(re.split(r"['’]s ", re.split(r" (?:of|for|at) ", about)[0])[-1].split(" is")[0])
    # "The chef is Italian" describes the chef, and "the chef is Marco" says who that is.
    describes = _DESCRIBES.fullmatch(value.rstrip(".")) and not attribute & terms("name nationality language")
    is_definite = re.match(r"[Tt]he [\w ]+ (?:of|for|at) .+ is\b", about)
    return relation if (attribute & _ONLY_ONE or is_definite) and not describes else None
