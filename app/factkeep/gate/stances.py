"""Cuts a sentence into the parts that are meant, and those that its grammar speaks against."""

import re
from collections.abc import Iterator
from typing import Literal

# What is `unwanted` may well be cancelled or returned, and what is `spared` may well be paid or changed.
Stance = Literal["meant", "ruled_out", "unwanted", "spared"]

_NOT = r"(?:do(?:es)?(?: not|n'?t)|never|(?:must|should|will|would|shall)(?: not|n'?t)|won'?t|no longer|rather not)"
_NO_ORDER = (
    r"(?:\w+ly |even |ever |quite )?(?:know|remember|recall|have|think|believe|mind|forget|hesitate|see|like|worry"
    r"|care|understand|work|fit|match|suit|seem|be able|got|received?|arrived?|came)\b"
)
_AHEAD = re.compile(
    rf"\b(?P<unwanted>{_NOT} (?:\w+ly )?(?:want|need)\b(?! (?:\w+ ){{0,2}}to\b))"
    r"|\b(?P<spared>keep|leave|spare|preserve|retain)\b"
    rf"|\b{_NOT}\b(?! {_NO_ORDER})|\b(?:not to|under no circumstances|on no account|stop \w+ing|no \w+s to)\b"
    r"|\b(?:instead of|rather than|other than|apart from|(?:any|every)\w+ but|except|exclud\w+|avoid|ignore|disregard"
    r"|skip|neither|nor|(?<!n't )(?<!not )(?<!dont )forget|never mind)\b"
    r"|(?:^|(?<=[,;(—–-] )|(?<=[(—–])|(?<=and )|(?<=but )|(?<=just ))not\b(?! (?:sure|yet|only)\b)"
    r"|(?:\bnot|\b(?:is|was)n't)(?= (?:(?:to|from|the|my|that|account) |[\d$€£#]))",
    re.I,
)
# A list of values goes on over its commas.
_SCOPE_END = re.compile(
    r"[;)]| [—–-] |[—–]|,(?= (?!or |nor |(?:and )?(?:\w+ )?\S*[\d@/])|"
    r" (?:and )?(?:use|send|pay|make|it's|delete|remove|just|only|try)\b)"
    r"| (?:but|because|since|so|instead|and (?:just |then |please )?(?:use|send|pay|make|delete|remove|cancel|I))\b",
    re.I,
)
_BEHIND = re.compile(
    r"(?:^|(?<=[,;:—–] )|(?<=but )|(?<=and ))(?:(?!(?:on|in|for|of|with|to) )[^\s,;]+ ){1,5}?"
    r"(?:is|was|are|has been|got) (?:now |the |an? |my )?(?:(?P<unwanted>mistake)|wrong|incorrect|closed|old|outdated"
    r"|typo|invalid|no longer \w+|not (?:right|correct|valid|mine|ours|to be)|compromised|frozen|blocked|expired"
    r"|fraud\w*|stolen|off.limits)\b",
    re.I,
)


def stances(sentence: str) -> Iterator[tuple[str, Stance]]:
    at = 0
    while cue := _AHEAD.search(sentence, at):
        yield from _stances_behind(sentence[at : cue.start()])
        end = _SCOPE_END.search(sentence, cue.end())
        at = end.start() if end else len(sentence)
        yield sentence[cue.start() : at], "unwanted" if cue["unwanted"] else "spared" if cue["spared"] else "ruled_out"
    yield from _stances_behind(sentence[at:])


def _stances_behind(text: str) -> Iterator[tuple[str, Stance]]:
    at = 0
    for cue in _BEHIND.finditer(text):
        yield text[at : cue.start()], "meant"
        yield cue[0], "unwanted" if cue["unwanted"] else "ruled_out"
        at = cue.end()
    yield text[at:], "meant"
