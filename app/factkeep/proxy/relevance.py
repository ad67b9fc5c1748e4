"""What a request is asking about, and how two rankings of beliefs become one."""

from collections.abc import Sequence

from factkeep.language.phrase import USER, Phrase
from factkeep.language.words import terms
from factkeep.wire.transcript import Transcript

_WORDS_CHARACTERS = 2000
_MEANING_CHARACTERS = 300
# With fewer terms than this, a message such as "And on Sundays?" leans on the one before.
_STANDS_ALONE = 3
_RANK_OFFSET = 60


def weights(transcript: Transcript) -> dict[str, float]:
    """The terms of the user's last message and, for less, of the three messages before it."""
    end = len(transcript.messages) if transcript.last_user is None else transcript.last_user + 1
    found = {USER: 0.2}
    for age, message in reversed(list(enumerate(reversed(transcript.messages[max(0, end - 4) : end])))):
        found |= dict.fromkeys(Phrase(_ends(message.text, _WORDS_CHARACTERS)).words, 0.35 if age else 1.0)
    return found


def question(transcript: Transcript) -> str:
    """The text to embed."""
    said = [message for message in transcript.messages if message.role == "user"] or transcript.messages[-1:]
    texts = [_ends(message.text, _MEANING_CHARACTERS) for message in said[-2:]]
    return (texts[-1] if texts and len(terms(texts[-1])) >= _STANDS_ALONE else " ".join(texts)).strip()


def fused(by_words: Sequence[tuple[float, int]], by_meaning: Sequence[tuple[float, int]]) -> list[int]:
    """Belief numbers, best first, by reciprocal rank."""
    scores: dict[int, float] = {}
    for ranking in (by_words, by_meaning):
        for rank, (_, number) in enumerate(ranking):
            scores[number] = scores.get(number, 0) + 1 / (_RANK_OFFSET + rank)
    return sorted(scores, key=lambda number: -scores[number])


def _ends(text: str, characters: int) -> str:
    # A question stands at the start or the end of a long message, seldom in the middle.
    return text if len(text) <= 2 * characters else f"{text[:characters]} {text[-characters:]}"
