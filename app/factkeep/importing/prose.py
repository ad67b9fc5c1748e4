"""Cuts paragraphs and lists into statements that stand alone. Where a cut could lose a condition, there is none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from factkeep.language.phrase import Phrase
from factkeep.language.segment import sentences

_LABEL = re.compile(r"([^\W\d_][^:.!?,;]{0,50}): (?=\S)")
_MERE_LABEL = re.compile(r"(?:q|a|question|answer|note|important|tip|warning|nb)$", re.I)
# It leans on the sentence before, or makes an exception to it.
_LEANS_BACK = re.compile(
    r"(?:it|its|they|their|he|she|his|her|this(?! (?:policy|document|handbook|guide|agreement))|that|these|those|such"
    r"|otherwise|however|but|then|instead|except|unless|the (?:same|latter|former|only exception)|exceptions?"
    r"|in (?:that|this|such|these|those|either|both|all other) cases?|if (?:so|not|it|they|this|that)"
    r"|after(?:wards?| that| this)|beyond that|thereafter|for (?:example|instance)|doing so|others?)\b",
    re.I,
)
_POINTS_BACK = re.compile(
    r"\b(?:these|those|this)(?= (?:for|to|if|unless|when|with|in|on|is|are)\b|[.,;!])|\binstead[.!]|\bthe above\b"
    r"|\b(?:this|that|these|those) (?:fee|charge|amount|period|limit|rule|offer|rate|price|time|date)s?\b"
)
_CONDITIONAL = re.compile(r"(?:if|when|whenever|where|once|should|in case|in the event|for)\b[^.]*,", re.I)
_STARTS_AFRESH = re.compile(r"(?:if|when|whenever|where|for|each|every|all|any|no)\b", re.I)
# Its items hold only together: each of them alone would be taken for the whole condition.
_JOINT_LEAD = re.compile(
    r"(?:^to\b.*|\b(?:if|when|unless|provided|providing|as long as|where)(?: \w+){0,3}"
    r"|\b(?:all|both|each|one|any|either) of\b.*|\b(?:conditions|criteria|requirements|steps|order)\b.*):$",
    re.I,
)
_LONGEST_GROUP = 900
_LONGEST_JOINT = 3000


@dataclass
class Item:
    text: str
    page: int = 0
    children: list["Item"] = field(default_factory=list)


def statements(item: Item, lead: str = "") -> Iterator[tuple[str, int]]:
    """Each with its page. `lead` is what introduces the item."""
    label, text = _split_label(item.text)
    lead += label
    groups = list(_groups(sentences(text)))
    opener = groups.pop() if item.children and groups else ""
    if opener.endswith((".", "!")):
        groups.append(opener)
    for group in groups:
        yield lead + _ended(group), item.page
    joint = _joined(item.children)
    if opener and len(joint) < _LONGEST_JOINT and _hold_together(opener, item.children):
        yield lead + _introducing(opener) + _ended(joint), item.page
        return
    for child in item.children:
        yield from statements(child, lead + _introducing(opener))


def leans_back(paragraph: str) -> bool:
    return bool(_LEANS_BACK.match(paragraph))


def _split_label(text: str) -> tuple[str, str]:
    """In "Payment: Cards are accepted. Cash is not.", the label is over both sentences."""
    found = _LABEL.match(text)
    if found is None or len(found[1].split()) > 5 or (len(found[1].split()) > 3 and Phrase(found[1]).verb_at):
        return "", text
    rest = text[found.end() :]
    return "" if _MERE_LABEL.match(found[1]) else found[0], rest[:1].upper() + rest[1:] if rest[
        :2
    ].islower() and " " in rest else rest


def _groups(parts: Sequence[str]) -> Iterator[str]:
    group: list[str] = []
    for sentence in parts:
        is_under_condition = group and _CONDITIONAL.match(group[0]) and not _STARTS_AFRESH.match(sentence)
        is_answer = group and group[0].endswith("?") and not sentence.endswith("?")
        if group and not (is_under_condition or is_answer or leans_back(sentence) or _POINTS_BACK.search(sentence)):
            yield " ".join(group)
            group = []
        elif len(group) > 1 and sum(map(len, group)) > _LONGEST_GROUP:
            yield " ".join(group)
            group = group[:1]
        group.append(sentence)
    if group:
        yield " ".join(group)


def _hold_together(opener: str, items: Sequence[Item]) -> bool:
    if not items:
        return False
    are_names = all(
        len(each.text.split()) <= 4 and not each.children and not re.search(r"[\d:]", each.text) for each in items
    )
    are_linked = any(re.search(r"\b(?:and|or)$", each.text) for each in items)
    return are_names or are_linked or bool(_JOINT_LEAD.search(opener))


def _joined(items: Sequence[Item]) -> str:
    parts = (each.text.rstrip(".,;:") + (f" ({_joined(each.children)})" if each.children else "") for each in items)
    return re.sub(r"[,;]? (and|or); ", r"; \1 ", "; ".join(parts))


def _introducing(opener: str) -> str:
    return "" if not opener else f"{opener} " if opener.endswith((":", ".", "?", "!")) else f"{opener}: "


def _ended(text: str) -> str:
    return text if re.search(r"[.!?。！？][\"”')]?$", text) else text.rstrip(",;:") + "."
