"""What a speaker has ruled out or taken back. When in doubt, they have."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from propcache.api import cached_property

from factkeep.gate.argument import Argument
from factkeep.gate.listings import Listings
from factkeep.gate.rivals import counts_alike, rivals_in
from factkeep.gate.stances import Stance, stances
from factkeep.text.mentions import around, as_asked
from factkeep.text.ngrams import AMEND, MENTION
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.words import WORD, term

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
# The classifiers' bars.
_AMENDS, _AGAINST = 0.5, 0.75


@dataclass(frozen=True, slots=True)
class _Piece:
    phrase: Phrase
    # The part of the sentence that it was cut from, and what bears on its values.
    whole: Phrase
    setting: Phrase
    stance: Stance
    message: int
    sentence: str
    corrects: bool = False
    amends: bool = False
    calls_off: bool = False


class Wishes:
    """The user's messages, as they bear on one call."""

    def __init__(self, said: Iterable[str], deed: str, listings: Listings) -> None:
        """`deed` says in lower-case words what the call does."""
        self.deed, self.listings, self._messages = deed, listings, list(said)
        self.destroys = bool(_DESTROYS.search(deed))
        self._undoes = self.destroys or bool(_GIVES_UP.search(deed))
        self._against = {"ruled_out", "spared" if self.destroys else "", "" if self._undoes else "unwanted"}
        self._pieces = [piece for at, text in enumerate(self._messages) for piece in self._read(at, text)]

    def objection(self, argument: Argument, beside: Sequence[Argument] = ()) -> str:
        """The sentence that rules the value out or takes it back, if its last mention does not stand."""
        aliases = self.listings.aliases(argument)
        for at in reversed(range(len(self._pieces))):
            piece = self._pieces[at]
            if not _mentions(piece.phrase, argument):
                if called := aliases & piece.phrase.words:
                    if self._speaks_against(piece, _span_of(called, piece.setting.text)):
                        return piece.sentence
                    aliases = frozenset()
                continue
            if self._speaks_against(piece, argument.span_in(piece.setting)):
                return piece.sentence
            if not _ASKS_ABOUT.match(piece.sentence):
                later = (each for each in self._pieces[at + 1 :] if self._may_replace(each, piece))
                replacing = (each.sentence for each in later if self._replaces(each, argument, beside))
                return next(replacing, self._called_off(at))
        return ""

    def _may_replace(self, later: _Piece, earlier: _Piece) -> bool:
        """An answer of one name or sum needs no word of correction. A bare number may answer any question."""
        is_answer = later.message == earlier.message + 1 == self._pieces[-1].message
        word = later.sentence.strip(".! ")
        return later.stance == "meant" and (later.corrects or (is_answer and " " not in word and not word.isdigit()))

    def _replaces(self, piece: _Piece, argument: Argument, beside: Sequence[Argument]) -> bool:
        starts = {rival: piece.setting.text.rfind(rival) for rival in rivals_in(piece.phrase, argument, beside)}
        meant = (rival for rival, at in starts.items() if not self._speaks_against(piece, (at, at + len(rival))))
        # After a word of correction, the classifier may not save the first value.
        return any(starts if _CORRECTS.search(piece.sentence) else meant)

    def _speaks_against(self, piece: _Piece, span: tuple[int, int] | None) -> bool:
        if piece.stance != "meant" or span is None:
            return piece.stance in self._against
        return 1 - MENTION(*around(piece.setting.text, *span))["meant"] >= _AGAINST

    def since_naming(self, targets: Sequence[Argument]) -> list[Phrase]:
        """What stands, from the first message to name one of these. A bare answer leans on the message before."""
        first = next((each for each in self._pieces if any(target.is_in(each.whole) for target in targets)), None)
        if first is None:
            return self.standing
        is_bare = len(first.whole.words.difference(*(target.words for target in targets))) <= 1
        return self._standing_from(sum(each.message < first.message - is_bare for each in self._pieces))

    def last_naming(self, target: Argument) -> Phrase | None:
        """The last message to name it, if that may be taken at its word."""
        last = next((each for each in reversed(self._pieces) if target.span_in(each.whole)), None)
        return Phrase(self._messages[last.message]) if last and last.whole in self.firm else None

    def amendment(self, message: int) -> str:
        """The first sentence of that message to change what was asked."""
        return next((each.sentence for each in self._pieces if each.message == message and each.amends), "")

    @cached_property
    def standing(self) -> list[Phrase]:
        """What is asked for, and neither ruled out nor called off."""
        return self._standing_from(0)

    @cached_property
    def words(self) -> frozenset[str]:
        """The terms of all that stands."""
        return frozenset[str]().union(*(phrase.words for phrase in self.standing))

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
        said, is_correcting, has_corrected = sentences(text.replace("’", "'")), False, False
        # A later message is read whole: one sentence of a long yes often sounds like a change.
        is_amendment = bool(message) and _amends(text)
        for at, sentence in enumerate(said):
            entire = Phrase(sentence)
            is_correcting |= has_corrected and not entire.terms
            amends = is_amendment if message else bool(at) and _amends(sentence)
            corrects = (is_correcting or amends or bool(_CORRECTS.search(sentence))) and not _ADDS.search(sentence)
            # In "No wait. Send $50." the correction runs on. It also reaches a bare value, however late.
            is_correcting, has_corrected = corrects and len(sentence.split()) <= 4, has_corrected or corrects
            for part, stance in stances(sentence):
                # A correction in mid-sentence comes after what it corrects.
                cuts = [cue.start() for cue in _CORRECTS.finditer(part)] if stance == "meant" else []
                whole = Phrase(part)
                setting = whole if len(entire.values) > len(whole.values) else entire
                for start, end in pairwise((0, *cuts, len(part))):
                    phrase = Phrase(part[start:end]) if cuts else whole
                    yield _Piece(phrase, whole, setting, stance, message, sentence, corrects, amends)
            if (off := _CALLS_OFF.search(sentence)) and not (off["unwanted"] and self._undoes):
                # With a new value after it, it corrects that value alone.
                if not Phrase(" ".join((sentence[off.end() :], *said[at + 1 : at + 2]))).values:
                    yield _Piece(Phrase(""), Phrase(""), Phrase(""), "meant", message, sentence, calls_off=True)
                is_correcting = True


def calls_off(text: str) -> bool:
    """Whether a message plainly withdraws or alters a request, whatever that was."""
    said = sentences(text.replace("’", "'"))
    return any(_CALLS_OFF.search(each) or (_CORRECTS.search(each) and Phrase(each).values) for each in said)


def rules_out(text: str, argument: Argument) -> bool:
    """Whether a statement names the value only to speak against it."""
    found = [stance for part, stance in stances(text.replace("’", "'")) if argument.is_in(Phrase(part))]
    return bool(found) and all(stance == "ruled_out" for stance in found)


def _amends(text: str) -> bool:
    return AMEND(as_asked(text))["amends"] >= _AMENDS


def _mentions(phrase: Phrase, argument: Argument) -> bool:
    if not argument.is_slight:
        return argument.is_in(phrase)
    return argument.value is not None and any(
        each.figures == argument.value.figures and counts_alike(each, argument) for each in phrase.values
    )


def _span_of(called: Set[str], sentence: str) -> tuple[int, int] | None:
    spans = [word.span() for word in WORD.finditer(sentence) if term(word[0]) in called]
    return (spans[0][0], spans[-1][1]) if spans else None
