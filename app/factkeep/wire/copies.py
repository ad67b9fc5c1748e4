"""Takes out copies of what the caller must not see: a blocked reply in vendors' fields, and our block in errors."""

import re
from collections.abc import Collection, Iterable

from factkeep.wire.codec import Json, dumps
from factkeep.wire.transcript import Draft

# The fields of each kind of object that the specification has, and that are edited or hold no reply text.
COMPLETION = frozenset("id object created model system_fingerprint service_tier usage choices error".split())
CHOICE = frozenset("index message delta finish_reason".split())
RESPONSE = frozenset(
    """id object model status error incomplete_details output output_text usage instructions tools tool_choice
    conversation previous_response_id metadata prompt prompt_cache_key reasoning safety_identifier service_tier
    truncation user""".split()
)
EVENT = frozenset({"type", "response", "error"})
ITEM = frozenset("id type role status phase content".split())
PART = frozenset("type text annotations".split())

NAME = re.compile(r"[\w.:/+=-]*", re.ASCII)
# The block as it stands inside a JSON string, where an error may also have cut it short.
_ECHOED_BLOCK = re.compile(
    rb"(?:<|\\u003c)factkeep(?:>|\\u003e)(?:[^\"\\]|\\.)*?"
    rb"(?:(?:<|\\u003c)\\?/factkeep(?:>|\\u003e)|(?=\")|\\?\Z)",
    re.S | re.I,
)


def without_echo(body: bytes) -> bytes:
    """An upstream's error, less any copy of the injected block. Some providers quote the request back."""
    return _ECHOED_BLOCK.sub(b"", body)


def all_said(drafts: Iterable[Draft]) -> str:
    said = ((draft.text, *draft.asides.values(), *(call.arguments for call in draft.calls)) for draft in drafts)
    return "\n".join(text for texts in said for text in texts)


def without_copies(holder: Json, known: Collection[str], withheld: str) -> Json:
    return {name: value for name, value in holder.items() if name in known or not _may_copy(value, withheld)}


def has_quote(value: object, quote: str) -> bool:
    return dumps(quote)[1:-1] in dumps(value)


def without_quote(value: object, quote: str) -> object:
    """`value`, or an empty one of its kind where the quote is anywhere in it."""
    return type(value)() if isinstance(value, str | list | dict) and has_quote(value, quote) else value


def _may_copy(field: object, withheld: str) -> bool:
    """A copy may be whole, reworded, in tokens or in token ids. Costs, flags and names such as `safe` are none."""
    pending = [field]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and value and (not NAME.fullmatch(value) or value in withheld):
            return True
        if isinstance(value, dict):
            if not all(map(NAME.fullmatch, value)):
                return True
            pending += value.values()
        elif isinstance(value, list):
            if any(isinstance(each, int) for each in value):
                return True
            pending += value
    return False
