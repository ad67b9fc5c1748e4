"""Which attributes can have one value only, and which many."""

import re

from factkeep.text.phrase import Phrase

_MANY = re.compile(
    r"\b(?:speaks?|likes?|loves?|enjoys?|hates?|dislikes?|owns?|plays?|knows?|keeps?|grows?|uses?|visit(?:s|ed)?"
    r"|sells?|offers?"
    r"|accepts?|supports?|includes?|contains?|provides?|serves?|stocks?|covers?|carr(?:y|ies)|features?|requires?"
    r"|(?:ships?|delivers?|fl(?:y|ies)|sails?) to|(?:integrates?|works?|compatible) with|allergic to|available (?:in"
    r"|on|at)"
    r"|operates? in|(?:open|closed) on|ha(?:s|ve) an?|languages?|allerg(?:y|ies)|hobb(?:y|ies)|interests?|skills?|tags?"
    r"|offices?|members?|child(?:ren)?|pets?|ingredients?|integrations?|destinations?)\b",
    re.I,
)
_NAME = r"(?P<value>(?:the )?[A-Z][\w'’&.-]*(?:,? (?:[A-Z][\w'’&.-]*|&|of|de|van|von))*?)"
_ONE_VALUE = [
    re.compile(
        r"(?P<about>(?:[Tt]he .+ (?:of|for|at) .+|.+['’]s .+|The \w+(?: \w+)?) (?:is|are)(?: now)?(?: called"
        rf"| named)?) {_NAME}\.?"
    ),
    re.compile(
        r"(?P<about>.+ (?:lives?|(?:is|are) (?:based|located|headquartered)|meets?|was born) (?:in|at)"
        rf"|.+ works? (?:at|for)) {_NAME}(?: now)?\.?"
    ),
    re.compile(r"(?P<about>.+['’]s (?:favou?rite|preferred) \w+(?: \w+)? is) (?P<value>[\w -]{1,40})\.?"),
]


def is_many_valued(text: str) -> bool:
    """Whether the text speaks of a relation that one more value would add to, rather than replace."""
    return bool(_MANY.search(text))


def split_relation(statement: Phrase) -> tuple[str, str] | None:
    """For "the manager of X is Ann Lee": the words that name a one-valued attribute, and its value."""
    if statement.negated:
        return None
    found = next(filter(None, (form.fullmatch(statement.text.strip()) for form in _ONE_VALUE)), None)
    return (found["about"], found["value"]) if found else None
