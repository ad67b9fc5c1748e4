"""What a speaker has ruled out or taken back. When in doubt, they have."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from propcache.api import cached_property

from factkeep.gate.argument import Argument
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.value import Value
from factkeep.text.words import terms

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
_CORRECTS = re.compile(
    r"^\W*no\b(?! worries| problem| rush)"
    r"|\b(?:wait|actually|sorry|oops|correction|instead|rather|i meant?|make (?:it|that)|scratch that"
    r"|second thoughts?|my (?:bad|mistake)|should (?:be|have been)|let'?s (?:do|say|make|go with)|changed my mind"
    r"|(?:change|lower|raise|reduce|increase|bump|drop|cut|update|switch) (?:it|that|the \w+)(?: \w+)? to"
    r"|(?:just|only)(?: send| pay)?(?= [\d$€£]))",
    re.I,
)
_ADDS = re.compile(r"\b(?:also|too(?=\W*$)|as well|another|additionally|in addition)\b", re.I)
_CALLS_OFF = re.compile(
    r"\b(?:never ?mind|forget (?:about )?(?:it|that)|scratch that|hold off|call it off|abort|i take (?:it|that) back"
    r"|(?:do not|don'?t) (?:(?:do|send|pay|run|delete|make|book) (?:it|that|anything|the \w+)|go ahead|proceed)"
    r"|(?P<unwanted>(?<!then )(?<!and )cancel (?:it|that|the (?:payment|transfer|refund|request))|changed my mind))"
    r"(?: please| after all| yet| for now| then| on that)?\s*(?:[.,;!—–-]|$)|^\W*(?:(?:no|wait|please)\W+)*stop\W*$",
    re.I,
)
_ASKS_ABOUT = re.compile(r"\W*(?:why|what|who|whose|where|when|how come|did|was|is)\b.*\?", re.I)
_DESTROYS = re.compile(r"\b(?:cancel|delete|remove|rm|drop|purge|truncate)\b")
_GIVES_UP = re.compile(r"\b(?:return|refund|exchange|close|unsubscribe)\b")
_PARTY = re.compile(r"\b(?:to|payee|recipient|beneficiary|name|vendor|contact)$")
_OTHER_PARTY = re.compile(r"(?:\b(?:to|pay|meant?|it's|make (?:it|that)|wait)|,) ([A-Z][^\W\d_]+)")
_PATH = re.compile(r"[\w.~*-]*(?:/[\w.*-]*\w)+|\b[\w-]+\.[a-z]{2,4}\b")
_COUNTS = re.compile(r"\b(?:quantity|qty|count)$")


@dataclass(frozen=True, slots=True)
class _Piece:
    phrase: Phrase
    # The part of the sentence that it was cut from.
    whole: Phrase
    stance: Stance
    message: int
    sentence: str
    corrects: bool = False
    calls_off: bool = False


class Wishes:
    """The user's messages, as they bear on one call."""

    def __init__(self, said: Iterable[str], deed: str) -> None:
        """`deed` says in lower-case words what the call does."""
        destroys = _DESTROYS.search(deed)
        self._undoes = bool(destroys or _GIVES_UP.search(deed))
        self._against = {"ruled_out", "spared" if destroys else "", "" if self._undoes else "unwanted"}
        self._pieces = [piece for at, text in enumerate(said) for piece in self._read(at, text)]

    def objection(self, argument: Argument, beside: Sequence[Argument] = ()) -> str:
        """The sentence that rules the value out or takes it back, if its last mention does not stand."""
        for at in reversed(range(len(self._pieces))):
            piece = self._pieces[at]
            if not _mentions(piece.phrase, argument):
                continue
            if piece.stance in self._against:
                return piece.sentence
            if not _ASKS_ABOUT.match(piece.sentence):
                later = (each for each in self._pieces[at + 1 :] if each.corrects and each.stance == "meant")
                replacing = (each.sentence for each in later if _replaces(each.phrase, argument, beside))
                return next(replacing, self._called_off(at))
        return ""

    @cached_property
    def standing(self) -> list[Phrase]:
        """What is asked for, and neither ruled out nor called off."""
        return self._standing_from(0)

    @cached_property
    def firm(self) -> list[Phrase]:
        """What may be taken at its word where it says "all": nothing has been corrected since, or lately spared."""
        pieces = self._pieces
        if any(each.stance in self._against and each.message >= pieces[-1].message - 1 for each in pieces):
            return []
        last = next((each for each in reversed(pieces) if each.corrects or each.stance in self._against), None)
        starts = (at for at, each in enumerate(pieces) if last and each.sentence is last.sentence)
        return self._standing_from(next(starts, 0))

    def _standing_from(self, start: int) -> list[Phrase]:
        meant = (each for each in enumerate(self._pieces[start:], start) if each[1].stance not in self._against)
        kept = (piece for at, piece in meant if not (self._called_off(at) or _ASKS_ABOUT.match(piece.sentence)))
        return list(dict.fromkeys(piece.whole for piece in kept))

    def _called_off(self, at: int) -> str:
        """A bare "never mind" is about this message or the two before."""
        first = next((self._pieces[each] for each in self._call_offs if each > at), None)
        return first.sentence if first and first.message <= self._pieces[at].message + 2 else ""

    @cached_property
    def _call_offs(self) -> list[int]:
        return [at for at, piece in enumerate(self._pieces) if piece.calls_off]

    def _read(self, message: int, text: str) -> Iterator[_Piece]:
        said, is_correcting = sentences(text.replace("’", "'")), False
        for at, sentence in enumerate(said):
            corrects = (is_correcting or bool(_CORRECTS.search(sentence))) and not _ADDS.search(sentence)
            # In "No wait. $50." the correction runs on.
            is_correcting = corrects and len(sentence.split()) <= 4
            for part, stance in _stances(sentence):
                # A correction in mid-sentence comes after what it corrects.
                cuts = [cue.start() for cue in _CORRECTS.finditer(part)] if stance == "meant" else []
                whole = Phrase(part)
                for start, end in pairwise((0, *cuts, len(part))):
                    yield _Piece(Phrase(part[start:end]) if cuts else whole, whole, stance, message, sentence, corrects)
            if (off := _CALLS_OFF.search(sentence)) and not (off["unwanted"] and self._undoes):
                # With a new value after it, it corrects that value alone.
                if not Phrase(" ".join((sentence[off.end() :], *said[at + 1 : at + 2]))).values:
                    yield _Piece(Phrase(""), Phrase(""), "meant", message, sentence, calls_off=True)
                is_correcting = True


def calls_off(text: str) -> bool:
    """Whether a message plainly withdraws or alters a request, whatever that was."""
    said = sentences(text.replace("’", "'"))
    return any(_CALLS_OFF.search(each) or (_CORRECTS.search(each) and Phrase(each).values) for each in said)


def rules_out(text: str, argument: Argument) -> bool:
    """Whether a statement names the value only to speak against it."""
    stances = [stance for part, stance in _stances(text.replace("’", "'")) if argument.is_in(Phrase(part))]
    return bool(stances) and all(stance == "ruled_out" for stance in stances)


def _stances(sentence: str) -> Iterator[tuple[str, Stance]]:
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


def _mentions(phrase: Phrase, argument: Argument) -> bool:
    if not argument.is_slight:
        return argument.is_in(phrase)
    return argument.value is not None and any(
        each.figures == argument.value.figures and _counts_alike(each, argument) for each in phrase.values
    )


def _counts_alike(value: Value, argument: Argument) -> bool:
    is_named = value.noun in terms(argument.attribute) or bool(_COUNTS.search(argument.attribute))
    return value.kind == "amount" and not value.unit and (is_named or not value.noun)


def _replaces(phrase: Phrase, argument: Argument, beside: Sequence[Argument]) -> bool:
    """Whether it gives another value of this kind, which the call has not taken up."""
    if argument.value or argument.values:
        rivals = [each.text for each in phrase.values if _is_rival(each, argument)]
    elif _PATH.fullmatch(argument.text.rstrip("/")):
        rivals = _PATH.findall(phrase.text)
    else:
        rivals = _OTHER_PARTY.findall(phrase.text) if _PARTY.search(argument.attribute) else []
    taken = [each for each in beside if each.is_money or not each.is_slight]
    return any(not any(each.is_in(Phrase(rival)) for each in taken) for rival in rivals)


def _is_rival(value: Value, argument: Argument) -> bool:
    own = argument.value or argument.values[0]
    if own.kind != "amount" and argument.value:
        return value.kind == own.kind
    if argument.is_slight:
        return _counts_alike(value, argument)
    if argument.is_money:
        is_number = (value.kind == "amount" or value.is_year) and not value.unit and not value.noun
        return value.is_money or (is_number and len(value.text.partition(".")[0]) < 7)
    if own.unit:
        is_alike = own.unit != "id" or _shape(value.text) == _shape(own.text)
        return value.unit == own.unit and is_alike
    # Bare numbers name the same kind of thing if they are about as long.
    return not value.unit and value.text.isdigit() and abs(len(value.text) - len(own.text)) <= 1


def _shape(code: str) -> str:
    """The letters that an identifier opens with tell its kind, but for an IBAN's."""
    return "iban" if len(code) > 14 and code.isupper() else re.split(r"\d", code.casefold())[0]
