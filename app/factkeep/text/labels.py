"""Tells a label that only introduces a sentence from one that is part of what the sentence says."""

import re

from factkeep.text.phrase import Phrase
from factkeep.text.words import FUNCTION_WORDS

_LABELLED = re.compile(
    r"(?P<label>[\[(【][^\])】]{1,40}[\])】]|[A-Za-z][.)](?= ))[:：]?\s*+(?=[^\sa-z])"
    r"|(?P<words>[^:：]{1,100}?)"
    r"(?:\s?[:：]++(?:\s++|(?![\d/\\]))|\s(?:[-=]{1,2}>?|[|»→⇒➜►▶·•])\s++|(?P<bare>\s)(?=(?:The|Our) ))"
)
# Words about the reply itself, which cannot be what a sentence is about.
_ANSWER = r"answers?|tl;? ?dr|bottom line|in (?:short|brief|a nutshell)|^a\d?"
_REMARK = re.compile(
    rf"(?:\w+ ){{0,2}}(?:{_ANSWER}|summary|conclusion|notes?|response|reply|important|tips?|warning|reminders?|fyi"
    r"|other words|(?:simple|plain) (?:terms|english)|comments?)",
    re.I,
)
_ANSWERS = re.compile(rf"(?:(?:the|my|final|short|quick) ){{0,2}}(?:{_ANSWER})", re.I)
# It says for whom, where or when the sentence holds, or that it does not hold.
_QUALIFIES = re.compile(
    r"^(?:with|without|after|before|during|until|under|from|since|outside|if|when|unless)\b"
    r"|^(?:in|for|at|on) (?:the )?(?:(?-i:[A-Z])|.*[^s]s$)|(?:ent|er|or|ee|ist|ian|profit)s$"
    r"|\b(?:annual(?:ly)?|yearly|quarterly|discount\w*|promo\w*|sale|coupon|trial|student|legacy|old|former\w*"
    r"|previous\w*|earlier|outdated|(?:last|next) (?:year|month|week)|was|future|propos\w+|myth|misconception|rumou?r"
    r"|claim\w*|false|wrong|incorrect|bad|not|never|don't|avoid|examples?|hypothetical\w*|scenario|suppose"
    r"|user|customer|input|original|sa(?:ys?|id)|wrote|reads|states?|(?:19|20)\d\d)\b|[❌✗✘🚫]",
    re.I,
)
_MOST = 6


def split_labels(text: str) -> list[str]:
    """The labels that may say something by themselves, then the bare sentence."""
    labels: list[str] = []
    parts, rest = [text], text
    for _ in range(_MOST):
        found = _LABELLED.match(rest)
        if not found:
            break
        label, rest = (found["label"] or found["words"]).strip("[]()【】!. "), rest[found.end() :]
        if found["bare"] and not _is_title(label):
            break
        is_remark = bool(_REMARK.fullmatch(label))
        if not is_remark and qualifies(label):
            break
        if not is_remark and len(label) > 1:
            labels.append(label)
        # "Basic: it costs $19" has its subject in the label.
        is_free = is_remark and not labels and (_ANSWERS.fullmatch(label) or Phrase(rest).verb_at is not None)
        if rest and (is_free or stands_alone(rest)):
            parts = [*labels, rest]
    return parts


def qualifies(label: str) -> bool:
    return bool(_QUALIFIES.search(label)) or any(
        value.kind in ("date", "time") or (value.kind == "amount" and bool(value.unit or value.noun))
        for value in Phrase(label).values
    )


def stands_alone(text: str) -> bool:
    """Whether it is a sentence that names its own subject."""
    phrase = Phrase(text)
    if phrase.verb_at is None or ": " in text[: phrase.tokens[phrase.verb_at].start]:
        return False
    return bool(phrase.names & phrase.subject)


def _is_title(words: str) -> bool:
    """For words that only a capital after them sets apart, as bold type did before it was removed."""
    each = words.lower().split()
    return bool(each) and len(each) <= 5 and each[-1] not in FUNCTION_WORDS and Phrase(words).verb_at is None
