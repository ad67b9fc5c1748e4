"""Splits a sentence into clauses, and says of each whether the writer asserts it."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import may_be_english

Mood = Literal["asserted", "directive", "question", "condition", "supposed", "reported", "doubted", "former", "fiction"]

_SUBORDINATE = r"if|unless|since|because|although|though|while|when|once|as|assuming|provided|should you|whether"
# The lookahead lets the search skip quickly over letters.
_BREAK = re.compile(
    r"(?=[;:,—\s])(?:;\s+|\s+[—–]\s+|—|\s+-\s+(?=[a-z])|:\s+"
    r"|,?\s+(?=(?:but|because|although|whereas|unless|(?<!as )(?<!even )if|even if|as long as)\s)"
    r"|,\s+(?=(?i:shall|would|can|do|may) (?:I|i|you)\b)"
    r"|,\s+(?=(?:so|while|which|after which|meaning|though|however|since|yet|as)\b)"
    r"|,\s+and\s+(?=(?:\S+\s+){0,4}?(?:is|are|was|were|has|have|will|can|might|may|could|costs?|"
    r"\w+'(?:s|re|ll|ve))\b)"
    r"|,?\s+and\s+(?=(?:I|you|it|they|we|he|she|there|since|someone|your)\b)"
    r"|\s+and\s+(?=(?:the|its|their)\s+(?:\w+\s+){1,3}(?:is|are|was|has|will)\b))"
)
# "It costs $49 and includes support" is two claims about one subject.
_SECOND_PREDICATE = re.compile(
    r"(?<=[\w%]),? and (?=(?:also )?(?:includes|comes with|offers|gives you|lasts|weighs|costs [\d$€£]))"
)
_DASHED_LABEL = re.compile(r"^([^\W\d][\w&' ]{0,30}?\w) [—–-] (?=[\d$€£])")
_INTERJECTION = re.compile(
    r"^((?:thank|sorry|apolog|congrat|good|great|my (?:bad|mistake|apolog))[^,.;]{0,30}|[^,.;]{0,25}(?:'re|'s| are"
    r"| is) (?:\w+ )?right), ",
    re.I,
)
_OPENS_SUBORDINATE = re.compile(rf"(?:(?:and|but|so|however),? )?(?:{_SUBORDINATE})\b[^,]*(?:,\d[^,]*)*(, )", re.I)
_LEAD_IN = re.compile(
    r"^(?:(?:and|but|so|because|since|as|although|though|while|whereas|yet|however|yes|yep|yeah|nope|no|sure|okay|ok"
    r"|ah|oh|well|also"
    r"|actually|unfortunately|sadly|in fact|of course|additionally|good news|i'm afraid|i'm sorry|please note that"
    r"|note that)(?:,\s+|(?<!no)(?<!well)\s+)|(?:\w+ly|understood|correct|right|great|thanks|sorry|in that case"
    r"|on reflection|on second thoughts?),\s+)+",
    re.I,
)
_CONDITION = re.compile(
    r"(?:if|even if|unless|whether|suppose|supposing|assuming|provided|in case|once|when(?:ever)?|should you"
    r"|as long as)\b",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:might|(?-i:may)(?= (?:not )?(?:\w+ly |also |still )?(?:be|have|vary|need|want|take|differ|find|wish|help"
    r"|include|require|apply|change|cost|see)\b)|could(?! not| only)|perhaps|maybe|possibly|probably|likely|imagine"
    r"|hypothetically"
    r"|let's say|for (?:example|instance)|e\.g\.|i(?:'d| would) guess|i wish|i hope|hopefully)(?![\w'])",
    re.I,
)
_WOULD = re.compile(r"\bwould(?:n't)?\b|'d\b", re.I)
_REPORTED = re.compile(
    r"\b(?:you|some(?: \w+)?|many|people|others|critics|your(?: \w+){1,2}|an? (?:\w+ )?(?:friend|post|forum|ad)"
    r"|the (?:sign|ad|post|forum|rumou?r))"
    r"(?:'ve|'re| have| may have| are)? (?:sa(?:y|ys|id|ying)|heard|read|saw|mention(?:ed|s)?|claim(?:ed|s)?"
    r"|th(?:ink|ought)|believe[ds]?|wrote|quoted|asked|suggest(?:ed|s)?|were told)\b"
    r"|\b(?:going by|according to (?:you\b|your (?!account|record|plan|order|profile))|rumou?r|myth|misconception"
    r"|(?:not|n't) (?:true|correct|the case) that|(?:false|wrong|incorrect) (?:that|to say)|the (?:claim|idea"
    r"|notion) that"
    r"|i (?:wrongly |mistakenly |incorrectly )?(?:said|told you|wrote|quoted|stated)|(?:wrongly|mistakenly"
    r"|incorrectly) \w+"
    r"|is (?:wrong|incorrect|false|outdated|out of date|a typo|a mistake)|was (?:wrong|incorrect|a typo|a mistake))",
    re.I,
)
_DOUBTED = re.compile(
    r"\b(?:i|we)(?:'m| am| was|'ve| have)? ?(?:\w+ly )?(?:can(?:'t|not)|could(?:n't| not)|do(?:n't| not)|did(?:n't"
    r"| not)|un(?=able)able to"
    r"|(?:not|wasn't) able to|have no|found no(?:thing)?|see no|not sure|haven't)"
    r"|\b(?:no|nothing in the|not in the|isn't in the) (?:\w+ )?(?:records?|information|mention|results?|evidence"
    r"|sources?|reports?)\b"
    r"|\b(?:do(?:es)?(?:n't| not)|not) (?:\w+ly )?(?:mention|say|state|specif|give|list|indicate|provide)\w*"
    r"|\bunclear\b",
    re.I,
)
_FORMER = re.compile(
    r"\b(?:use[ds]? to (?:be|cost|have|\w+)(?<!\bused to pay)|previously|formerly|originally(?! from)|in the past"
    r"|at the time"
    r"|back (?:then|in)|"
    r"(?:old|previous|former|earlier) (?:\w+ )?(?:price|rate|fee|fare|policy|version|figure|limit|address|name"
    r"|answer))\b",
    re.I,
)
_USED_FOR = re.compile(r"\b(?:is|are|be|been|was|were|get) (?:\w+ )?used to\b", re.I)
_DIRECTIVE = re.compile(
    r"(?:please|let(?:'s| me| us)|(?:i|we)(?:'ll|'d| will| can| would| need| recommend| suggest| understand"
    r"| apologi[sz]e)"
    r"|(?:do |don't |just |then |first,? |now,? )?(?:make sure|feel free|try|use|keep|bring|ask|check|contact|call"
    r"|go|head|take|give"
    r"|tell|put|set|add|remember|consider|enjoy|have a|thank|see|look|note|be|hold|press|click|select|choose|enter|wait"
    r"|pay|return|book|visit|send|avoid|think|write|run|start|read|get)\b(?! (?:is|are|was|costs?|has)\b|-))",
    re.I,
)
_ABOUT_SPEAKER = re.compile(
    r"(?:\w+ that, )?(?:I(?! (?-i:[A-Z]))|here|no problem|sorry|thanks|(?:you're )?welcome|(?:the"
    r"|my) (?:\w+ )?(?:results?|search|lookup) (?:was|were|is|I))\b",
    re.I,
)
_ASKS = re.compile(
    r"^(?:\w+, )?(?:what|how|who|when|where|why|which|is|are|was|do|does|did|can|could|shall|should|would|will|may"
    r"|have|has)\b",
    re.I,
)
# Each label makes the part before it be read again, so a model that loops would cost its square.
_MOST_LABELS = 8
_QUOTED = re.compile(r"[\"“]([^\"“”]{1,400})[\"”]")
_NOT_STATED = re.compile(
    r"(?:\bnot|n't(?: \w+)?|\brather than|\binstead of|\b(?:up|down) from|\bcompared (?:to|with)|\bthan the|\bby"
    r"|\bsaves?(?: you)?"
    r"|\b(?:an )?(?:extra|additional|another))(?: the| an?| about)? $",
    re.I,
)
_DENIES = re.compile(r"(?:\bnot|n't|\brather than|\binstead of)(?: the| an?)? $", re.I)
_RELATIVE = re.compile(
    r"(?: \w+){0,2}? (?:more|less|extra|off|cheaper|dearer|longer|shorter|higher|lower|later|earlier|left|ago|apart"
    r"|remaining|to go|still to)\b",
    re.I,
)
_FEET_AND_INCHES = re.compile(r"\d ?(?:ft|feet|foot|['’]),? ?\d\d?")
_CHANGED_FROM = re.compile(
    r"\b(?:rose|fell|raised|dropped|changed|moved|went|gone|increased|decreased|cut|reduced)\b.*\bfrom $", re.I
)
_SUPPOSING = re.compile(
    r"\b(?:suppose|supposing|imagine|what if|hypothetical\w*|assum(?:e|ing)|let's say)\b|\bif\b.*\b(?:were|would)\b",
    re.I,
)


class Clause(Phrase):
    def __init__(
        self, text: str, mood: Mood | None = "asserted", conditions: tuple[Phrase, ...] = (), supposing: bool = False
    ) -> None:
        """With no mood given, it is read from the text when first asked for."""
        super().__init__(text)
        self.worded_mood, self._supposing = mood, supposing
        # Asked only when the mood is needed, which for most sentences is never.
        self.is_fiction: Callable[[], bool] | None = None
        # The "if" clauses of its sentence.
        self.conditions = conditions
        # What was said before it, nearest first, for "it" and bare answers.
        self.context: tuple[Phrase, ...] = ()

    @property
    def mood(self) -> Mood:
        if self.is_fiction and self.is_fiction():
            return "fiction"
        self.worded_mood = self.worded_mood or _mood(self.text, self._supposing)
        return self.worded_mood

    @property
    def has_pronoun_subject(self) -> bool:
        return bool(re.match(r"(?:it|they|he|she|its|their|his|her)\b", self.text, re.I))

    @property
    def is_foreign(self) -> bool:
        """Terse English has no small words either, so what was said before it counts too."""
        return not may_be_english(" ".join(phrase.text for phrase in (self, *self.context[:3])))

    @property
    def is_about_speaker(self) -> bool:
        return bool(re.match(_ABOUT_SPEAKER, self.text))

    @property
    def is_factual(self) -> bool:
        """A guess at whether it claims something, for where the checker is not asked."""
        is_aside = self.is_about_speaker or self.text.endswith(":")
        return self.mood == "asserted" and not is_aside and len(self.terms) + len(self.values) >= 3

    def is_relative(self, value: Value) -> bool:
        return bool(_RELATIVE.match(self.text, value.end))

    def denies(self, value: Value) -> bool:
        return bool(_DENIES.search(self.text, 0, value.start))

    def states(self, value: Value) -> bool:
        """Whether the value is given as the thing's own, and not denied or measured from another."""
        before = self.text[: value.start]
        if any(value.start < each.end() and each.start() < value.end for each in _FEET_AND_INCHES.finditer(self.text)):
            return False  # Half of one length.
        is_deadline = before.lower().endswith("by ") and value.kind != "amount"
        return not (
            (_NOT_STATED.search(before) and not is_deadline)
            or _CHANGED_FROM.search(before)
            or (value.kind == "amount" and self.is_relative(value))
        )


def supposes(request: str) -> bool:
    return bool(_SUPPOSING.search(request))


def split_clauses(sentence: str, supposing: bool = False) -> list[Clause]:
    text = sentence.replace("’", "'")
    # A quotation of several words is mentioned, not said. A title or a single word in quotes is part of the sentence.
    quotes = [found[1] for found in _QUOTED.finditer(text) if _is_speech(found[1])]
    for quote in quotes:
        text = text.replace(quote, "…")
    text = _SECOND_PREDICATE.sub("; it ", text) if " and " in text and not text.endswith("?") else text
    text = _DASHED_LABEL.sub(r"\1: ", _INTERJECTION.sub(r"\1; ", text))
    parts = [words for part in _parts(text) if (words := _LEAD_IN.sub("", part))]
    conditions = tuple(Phrase(part) for part in parts if _CONDITION.match(part) and not part.startswith("even "))
    first_question = len(parts)
    if text.rstrip("\"')”*_ ").endswith(("?", "？")):
        # In "It is booked, so shall I send the receipt?" only the last part asks anything.
        first_question = next((at for at, part in enumerate(parts) if _ASKS.search(part)), 0)
    clauses: list[Clause] = []
    for at, part in enumerate(parts):
        # "You said: Pro is $39" and "Suppose this: ..." govern what follows the colon.
        is_governed = clauses and f"{clauses[-1].text}:" in text and clauses[-1].mood in ("reported", "supposed")
        mood = clauses[-1].mood if is_governed else "question" if at >= first_question else None
        clauses.append(Clause(part, mood, conditions, supposing or bool(conditions)))
    return clauses + [Clause(quote, "reported") for quote in quotes]


def _is_speech(quoted: str) -> bool:
    words = quoted.split()
    return len(words) >= 3 and sum(word.islower() for word in words) * 2 >= len(words)


def _parts(text: str) -> Iterator[str]:
    start = 0
    for found in (*_BREAK.finditer(text), None):
        part = text[start : found.start()] if found else text[start:]
        may_be_label = found and found[0].strip() == ":" and part.count(":") < _MOST_LABELS
        is_label = may_be_label and (len(part.split()) <= 3 or Phrase(part).verb_at is None)
        in_brackets = found and part.count("(") > part.count(")")
        is_range = found and found[0].strip() == "–" and part[-1:].isdigit()
        if (is_label and not _REPORTED.search(part)) or in_brackets or is_range:
            continue
        if opening := _OPENS_SUBORDINATE.match(part):
            yield part[: opening.start(1)]
            part = part[opening.end(1) :]
        yield part
        start = found.end() if found else len(text)


def _mood(text: str, supposing: bool) -> Mood:
    if _CONDITION.match(text):
        return "condition"
    if _DOUBTED.search(text):
        return "doubted"
    if _REPORTED.search(text):
        return "reported"
    if _SUPPOSED.search(text) or (supposing and _WOULD.search(text)):
        return "supposed"
    if _FORMER.search(text) and not _USED_FOR.search(text):
        return "former"
    return "directive" if _DIRECTIVE.match(text) else "asserted"
