"""Tells text that an English model cannot read."""

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from factkeep.text.words import FUNCTION_WORDS, WORD, plain

# These are words in other languages too, so they are no sign of English.
_SHARED = frozenset("a an in on no me so do to as i he am was will has her us per via also all".split())


class LanguageGuesser:
    def __init__(self) -> None:
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def is_foreign(self, text: str) -> bool:
        # Names are foreign in every language, so only the words in lower case are asked about.
        words = [word for word in WORD.findall(text[:2000]) if word == word.lower() and word.replace("'", "").isalpha()]
        english = sum(plain(word) in FUNCTION_WORDS and plain(word) not in _SHARED for word in words)
        common = " ".join(words)
        if english * 8 >= len(words) or (common.isascii() and len(words) < 3):
            return False
        ranked = dict(self._identifier.rank(common))
        return bool(ranked["en"] < 0.005)
