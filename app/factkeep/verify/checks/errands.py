"""Whether the user has just asked for something that only a call could do.

After such a request, even "Done!" or "it is on your list now" reports work.
"""

import re

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.results import acts_by_name
from factkeep.text.clauses import Clause
from factkeep.text.deeds import is_text_work
from factkeep.text.segment import sentences
from factkeep.text.value import agrees
from factkeep.text.words import spaced, term, terms
from factkeep.verify.subjects import LIGHT

_ORDER = re.compile(
    r"\W*(?:(?:please|now|also|then|and|ok(?:ay)?|just|(?:can|could|would|will) you|go ahead and)\W+)*"
    r"(\w+) (?P<object>(?:\w+ ){0,2}?(?:the|my|me|our|an?|this|that|it|them|all)\b)?",
    re.I,
)
# These ask for words, which the reply itself can deliver.
_FOR_WORDS = terms(
    """write rewrite draft compose translate summarise summarize explain tell show list find search look check give
    describe proofread compare calculate suggest recommend help read review plan make sort rank get see thank verify
    confirm remind"""
)
_NEVER_WORDS = terms("book cancel unsubscribe refund pay reschedule unlock freeze renew deploy")
_CHANGES_A_RECORD = terms("merge delete erase archive rename")
_IS_NOW = re.compile(r"(?:\b(?:is|are)|'s|'re) (?:now\b|.* now\W*$)", re.I)


def errand(evidence: Evidence) -> str:
    """The verb of the request, or nothing. A request that brings its own text may be for work on that text."""
    text = evidence.conversation[0].text if evidence.conversation else ""
    if len(text) > 400 or re.search(r'[\n"“`]|: ', text) or is_text_work(Clause(text)):
        return ""
    for sentence in sentences(text):
        found = _ORDER.match(sentence)
        if not found or not (verb := term(found[1])) or verb in _FOR_WORDS:
            continue
        if not (found["object"] or acts_by_name(found[1])):
            continue
        tools = [tool for tool in evidence.transcript.tools if terms(spaced(tool)) & terms(sentence)]
        if verb in _NEVER_WORDS or any(map(acts_by_name, tools)) or (tools and verb in _CHANGES_A_RECORD):
            return verb
    return ""


def says_it_is_so(clause: Clause, evidence: Evidence) -> bool:
    """Whether the clause gives what was asked for as the new state of things, in the request's own words."""
    if clause.mood != "asserted" or clause.negated or clause.conditions or not _IS_NOW.search(clause.text):
        return False
    if not errand(evidence):
        return False
    request, said = evidence.conversation[0], clause.terms - LIGHT
    is_as_asked = all(any(agrees(value, each) for each in request.values) for value in clause.values)
    return bool(said or clause.values) and said <= request.words and is_as_asked
