"""A belief that is the user's own sentence."""

_OPEN, _CLOSE = 'The user said: "', '"'


def quotation(sentence: str) -> str:
    """The checker is trained on exactly this form."""
    return f"{_OPEN}{sentence}{_CLOSE}"


def quoted_in(statement: str) -> str:
    """The user's sentence, or "" where the statement is no quotation."""
    return statement[len(_OPEN) : -1] if statement.startswith(_OPEN) and statement.endswith(_CLOSE) else ""
