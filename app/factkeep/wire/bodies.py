"""What the request bodies of both APIs have in common."""

from collections.abc import Mapping

from factkeep.errors import BadRequest, TooLarge
from factkeep.wire import codec
from factkeep.wire.codec import Json
from factkeep.wire.content import string

# Both are beyond what any model reads. The parser lets no other thread run, so its work must have a bound.
MOST_MARKS, MOST_MESSAGES = 2_000_000, 50_000
_FIELD_TYPES: dict[str, tuple[type, str]] = {
    "model": (str, "a string"),
    "stream": (bool, "true or false"),
    "tools": (list, "an array"),
    "user": (str, "a string"),
    "safety_identifier": (str, "a string"),
}


def read_body(raw: bytes, own_types: Mapping[str, tuple[type, str]]) -> Json:
    if len(raw) > MOST_MARKS and sum(map(raw.count, b",[{")) > MOST_MARKS:
        raise TooLarge(f"The request body has more than {MOST_MARKS} commas and opening brackets.")
    try:
        body = codec.loads(raw)
    except ValueError as error:
        raise BadRequest(f"The request body is not valid JSON: {error}.", code="invalid_json") from None
    if not isinstance(body, dict):
        raise BadRequest("The request body must be a JSON object.")
    for name, value in body.items():
        expected = _FIELD_TYPES.get(name) or own_types.get(name)
        if expected and value is not None and type(value) is not expected[0]:
            raise BadRequest(f"'{name}' must be {expected[1]}.", param=name)
        if name in ("messages", "input") and isinstance(value, list) and len(value) > MOST_MESSAGES:
            raise TooLarge(f"'{name}' may have at most {MOST_MESSAGES} entries.", param=name)
    return body


def user_in(body: Json) -> str | None:
    return string(body.get("safety_identifier") or body.get("user")) or None
