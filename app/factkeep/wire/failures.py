"""Reads the cause out of an error, as a body or as the last events of a stream."""

from collections.abc import Iterable

from factkeep.wire import codec

# Where providers put it, the most exact first.
_PLACES = (("error", "message"), ("response", "error", "message"), ("error",), ("message",), ("detail",))
_LARGEST = 2**20
_SHORTEST_QUOTATION, _QUOTATION, _LONGEST_CAUSE = 6, 20, 300


def cause_in(error: bytes) -> str:
    """Empty where it is not JSON, or names none."""
    events = [line[5:] for line in error[:_LARGEST].splitlines() if line.startswith(b"data:")]
    for data in events or [error[:_LARGEST]]:
        document = codec.loads_or_none(data)
        document = document[0] if isinstance(document, list) and document else document
        if cause := next(filter(None, (_text_at(document, place) for place in _PLACES)), ""):
            return cause
    return ""


def before_quotation(cause: str, texts: Iterable[str]) -> str:
    """A provider's complaint may quote the request, so it is cut where it begins to."""
    cause, quoted = cause[: _LONGEST_CAUSE + _QUOTATION], [each for each in texts if len(each) >= _SHORTEST_QUOTATION]
    whole = "\0".join(quoted)[-_LARGEST:]
    starts = [cause.find(each) for each in quoted if len(each) < _QUOTATION and each in cause]
    starts += [at for at in range(len(cause) - _QUOTATION + 1) if cause[at : at + _QUOTATION] in whole][:1]
    return f"{cause[: min(starts)]}…" if starts else cause


def _text_at(document: object, place: tuple[str, ...]) -> str:
    for name in place:
        document = document.get(name) if isinstance(document, dict) else None
    return document.strip() if isinstance(document, str) else ""
