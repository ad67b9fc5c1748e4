"""Cuts paragraphs and lists into statements that stand alone. Where a cut could lose a condition, there is none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

from factkeep.text.numerals import without_figures
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences

_LABEL = re.compile(r"([^\W\d_][^:.!?,;]{0,50}): (?=\S)")
_MERE_LABELS = "q a question answer note important tip warning nb".split()
_OTHER_BRANCH = re.compile(r"(?:otherwise|however|if not|after that|thereafter|beyond that)\b", re.I)
# It leans on the sentence before, or makes an exception to it.
_LEANS_BACK = re.compile(
    r"(?:it|its|they|their|he|she|his|her|this(?! (?:policy|document|handbook|guide|agreement))|that|these|those|such"
    r"|but|then|instead|except|unless|the (?:same|latter|former|only exception)|exceptions?"
    r"|in (?:that|this|such|these|those|either|both|all other) cases?|if (?:so|it|they|this|that)"
    r"|after(?:wards?| this)|for (?:example|instance)|doing so|others?)\b",
    re.I,
)
_POINTS_BACK = re.compile(
    r"\b(?:these|those|this)(?= (?:for|to|if|unless|when|with|in|on|is|are)\b|[.,;!])|\bthe above\b"
    r"|\b(?:instead|there)[.!]"
    r"|\b(?:this|that|these|those) (?:fee|charge|amount|period|limit|rule|offer|rate|price|time|date)s?\b"
)
_POINTS_ON = re.compile(
    r"\b(?:the following(?! (?:\w+ )?(?:day|week|month|year|morning)\b)|as follows"
    r"|these (?:conditions|criteria|requirements|steps))\b|\bbelow\.$",
    re.I,
)
_SETS_SCOPE = re.compile(
    r"(?:this (?:section|chapter|part)|the following(?: \w+){0,2}|(?:the|all)(?: \w+){1,2} (?:below|in this section)"
    r"|everything (?:below|in this section)) (?:only )?"
    r"(?:appl(?:y|ies)|(?:is|are)(?: only)?(?: valid|(?= for)))(?: only)? "
    r"(to|for|if|when|in|during) ([^:]{1,150}?)(?: only)?\.",
    re.I,
)
_CONDITIONAL = re.compile(
    r"(?:(?:if|when|whenever|where|once|should|in case|in the event|for)\b[^.]*"
    r"|(?:before|until|prior to|during|outside|in(?= (?:the )?(?-i:[A-Z]))) [^.,]{1,30}),",
    re.I,
)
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


def statements(item: Item, twins: Set[str], lead: str = "") -> Iterator[tuple[str, int]]:
    """Each with its page. `twins` stay with the sentence before them, and `lead` is what introduces the item."""
    label, text = _split_label(item.text)
    lead += label
    groups = list(_groups(sentences(text), twins))
    opener = groups.pop() if item.children and groups else ""
    if opener.endswith(".") and introduces(opener):
        opener = opener[:-1] + ":"
    elif opener.endswith((".", "!")):
        groups.append(opener)
    for group in groups:
        yield lead + _ended(group), item.page
    joint = _joined(item.children)
    if opener and len(joint) < _LONGEST_JOINT and _hold_together(opener, item.children):
        yield lead + _introducing(opener) + _ended(joint), item.page
        return
    for child in item.children:
        yield from statements(child, twins, lead + _introducing(opener))


def leans_back(paragraph: str) -> bool:
    return is_other_branch(paragraph) or bool(_LEANS_BACK.match(paragraph))


def is_other_branch(item: str) -> bool:
    return bool(_OTHER_BRANCH.match(item))


def introduces(paragraph: str) -> bool:
    """It leads up to the list or table under it."""
    return paragraph.endswith((":", "?")) or any(map(_POINTS_ON.search, sentences(paragraph)[-1:]))


def scope_set_by(statement: str) -> str:
    """After "This section applies only to EU orders.", each statement opens with "For EU orders: "."""
    found = _SETS_SCOPE.match(statement)
    return f"{'For' if found[1] == 'to' else found[1].capitalize()} {found[2]}: " if found else ""


def twins_in(paragraphs: Iterable[str]) -> set[str]:
    """Sentences that differ only in their figures, so that what tells them apart must come before each."""
    shapes = {each: without_figures(each) for text in paragraphs for each in sentences(text)}
    counts = Counter(shapes.values())
    return {each for each, shape in shapes.items() if counts[shape] > 1 and each.startswith(("The ", "There "))}


def _split_label(text: str) -> tuple[str, str]:
    """In "Payment: Cards are accepted. Cash is not.", the label is over both sentences."""
    found = _LABEL.match(text)
    if found is None or len(found[1].split()) > 5 or (len(found[1].split()) > 3 and Phrase(found[1]).verb_at):
        return "", text
    rest = text[found.end() :]
    if rest[:2].islower() and " " in rest:
        rest = rest[0].upper() + rest[1:]
    return "" if found[1].lower() in _MERE_LABELS else found[0], rest


def _groups(parts: Sequence[str], twins: Set[str]) -> Iterator[str]:
    group: list[str] = []
    for sentence in parts:
        is_under_condition = group and _CONDITIONAL.match(group[0]) and not _STARTS_AFRESH.match(sentence)
        is_answer = group and group[0].endswith("?") and not sentence.endswith("?")
        leans = leans_back(sentence) or _POINTS_BACK.search(sentence) or (sentence in twins and not twins & {*group})
        if group and not (is_under_condition or is_answer or leans):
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
