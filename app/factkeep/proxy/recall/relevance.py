"""What a request is asking about, and how two rankings of beliefs become one."""

from collections.abc import Mapping

from factkeep.text.phrase import USER, Phrase
from factkeep.text.words import terms
from factkeep.wire.transcript import Transcript

_WORDS_CHARACTERS = 2000
_MEANING_CHARACTERS = 300
# With fewer terms than this, a message such as "And on Sundays?" leans on the one before.
_STANDS_ALONE = 3
# What the best match of words adds to a cosine.
_WORDS_WORTH = 0.3
# Words alone fill one place in so many: the model knows no codes, little but English, and not the newest beliefs.
_WORDS_EVERY = 4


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


def fused(by_words: Mapping[int, float], cosines: Mapping[int, float], limit: int) -> list[int]:
    """Belief numbers, best first. `by_words` has the best first, and was cut off at `limit`."""
    if not cosines:
        return list(by_words)
    best = max(by_words.values(), default=1)
    # What a search left out scores as its last hit did. Many beliefs tie on words, and the cut among them is chance.
    least_words = min(by_words.values()) if len(by_words) >= limit else 0
    least_cosine = min(cosines.values())
    scores = {
        number: cosines.get(number, least_cosine) + _WORDS_WORTH * by_words.get(number, least_words) / best
        for number in {**by_words, **cosines}
    }
    places: dict[int, float] = {number: at for at, number in enumerate(sorted(scores, key=lambda each: -scores[each]))}
    for at, number in enumerate(by_words):
        places[number] = min(places[number], _WORDS_EVERY * at + 0.5)
    return sorted(places, key=places.__getitem__)


def _ends(text: str, characters: int) -> str:
    # A question stands at the start or the end of a long message, seldom in the middle.
    return text if len(text) <= 2 * characters else f"{text[:characters]} {text[-characters:]}"
