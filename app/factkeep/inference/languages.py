"""Tells text that an English model cannot read."""

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from factkeep.text.words import common_words, may_be_english


class LanguageGuesser:
    def __init__(self) -> None:
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

    def is_foreign(self, text: str) -> bool:
        return not may_be_english(text) and dict(self._identifier.rank(" ".join(common_words(text))))["en"] < 0.005
