"""Splits a field of a tool call into the values that say what is done, and to what."""

import re

# The model words these itself, and they do not say what is done to whom.
# Content is the point of the call, as in an email. The rest is a remark on it.
CONTENT = re.compile(r"\b(?:title|subject|body|message|text|content|html|markdown)$")
_REMARK = re.compile(
    r"\b(?:reason|notes?|memo|description|comments?|summary|justification"
    r"|purpose|explanation|rationale|caption|greeting|remarks?|idempotency key"
    r"|priority|importance|format|(?:content|mime) type|language|locale|time ?zone)$"
)
# Either a code, or words of the model's around one.
_CODE_OR_TEXT = re.compile(r"\b(?:reference|label|tweet|post|reply|details|instructions)$")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_ADDRESSEES = re.compile(r"\b(?:to|from|b?cc|recipients?|attendees|emails?|sender)$")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::[\d.]+)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?")
_NAMES_SOMETHING = re.compile(r"[\d@/]")

Part = tuple[str, str]


def is_free_text(attribute: str, text: str) -> bool:
    return not parts_of(attribute, text)


def parts_of(attribute: str, text: str) -> list[Part]:
    """Each with its attribute."""
    if CONTENT.search(attribute) or _REMARK.search(attribute):
        return []
    if _CODE_OR_TEXT.search(attribute) and " " in text:
        return [("code", word.strip(".,!?()")) for word in text.split() if _NAMES_SOMETHING.search(word)]
    if _ADDRESSEES.search(attribute) and (emails := _EMAIL.findall(text)):
        return [(attribute, email) for email in emails]
    if moment := _MOMENT.fullmatch(text):
        # Nobody says when a day begins, and an appointment's length is the model's to choose.
        is_filler = moment[2] in ("00:00", "23:59") or "end" in attribute.split()
        return [(attribute, part) for part in moment.groups()[: 1 if is_filler else 2]]
    return [(attribute, text)]
