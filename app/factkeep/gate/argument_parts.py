"""Splits a field of a tool call into the values that say what is done, and to what."""

import re

# The model words these itself, and they do not say what is done to whom.
_FREE_TEXT = re.compile(
    r"\b(?:reason|notes?|memo|description|comments?|title|subject|summary|body|message|text|content|justification"
    r"|html|markdown|purpose|explanation|rationale|caption|greeting|remarks?|idempotency key"
    r"|priority|importance|format|(?:content|mime) type|language|locale|time ?zone)$"
)
# Either a code, or words of the model's around one.
_CODE_OR_TEXT = re.compile(r"\b(?:reference|label|tweet|post|reply|details|instructions)$")
_COMMAND = re.compile(r"\b(?:command|cmd)$")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_ADDRESSEES = re.compile(r"\b(?:to|from|b?cc|recipients?|attendees|emails?|sender)$")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::[\d.]+)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?")
_SQL = re.compile(r"\s*(?:delete\s+from|update\s+\S+\s+set|insert\s+into|(?:drop|alter|truncate)\s+table)\b", re.I)
_TABLE = re.compile(r"\b(?:from|update|into|table|join)\s+(?:if\s+exists\s+)?([\w.\"`]+(?:\s*,\s*[\w.\"`]+)*)", re.I)
_LITERAL = re.compile(r"'((?:[^']|'')*)'|(?<![\w.$])(\d+(?:\.\d+)?)\b")
_EVERY_ROW = re.compile(r"\s*(?:delete|update)\b(?!.*\bwhere\b(?!\s+(?:true|1\s*=\s*1)\s*$))", re.I | re.S)
_NAMES_SOMETHING = re.compile(r"[\d@/]")

Part = tuple[str, str]


def parts_of(attribute: str, text: str) -> list[Part]:
    """Each with its attribute."""
    if _FREE_TEXT.search(attribute):
        return []
    if _CODE_OR_TEXT.search(attribute) and " " in text:
        return [("code", word.strip(".,!?()")) for word in text.split() if _NAMES_SOMETHING.search(word)]
    if _ADDRESSEES.search(attribute) and (emails := _EMAIL.findall(text)):
        return [(attribute, email) for email in emails]
    if moment := _MOMENT.fullmatch(text):
        # Nobody says when a day begins, and an appointment's length is the model's to choose.
        is_filler = moment[2] in ("00:00", "23:59") or "end" in attribute.split()
        return [(attribute, part) for part in moment.groups()[: 1 if is_filler else 2]]
    if _SQL.match(text):
        return [part for statement in text.split(";") for part in _in_sql(attribute, statement)]
    if _COMMAND.search(attribute) and (operands := [word for word in text.split()[1:] if word[0] not in "-&|"]):
        return [("operand", word.strip("'\";")) for word in operands]
    return [(attribute, text)]


def _in_sql(attribute: str, statement: str) -> list[Part]:
    if _EVERY_ROW.match(statement):
        return [(attribute, statement.strip())]
    tables = (name for names in _TABLE.findall(statement) for name in names.split(","))
    literals = (quoted.strip("%") or number for quoted, number in _LITERAL.findall(statement))
    return [
        *(("table", name.rpartition(".")[2].strip(' "`')) for name in tables),
        *(("literal id", literal) for literal in literals if literal not in ("", "0")),
    ]
