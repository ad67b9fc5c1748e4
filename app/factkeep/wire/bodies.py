"""What the request bodies of both APIs have in common."""

from collections.abc import Mapping

from factkeep.errors import BadRequest
from factkeep.wire import codec
from factkeep.wire.codec import Json
from factkeep.wire.content import string

_FIELD_TYPES: dict[str, tuple[type, str]] = {
    "model": (str, "a string"),
    "stream": (bool, "true or false"),
    "tools": (list, "an array"),
    "user": (str, "a string"),
    "safety_identifier": (str, "a string"),
}


def read_body(raw: bytes, own_types: Mapping[str, tuple[type, str]]) -> Json:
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
    return body


def user_in(body: Json) -> str | None:
    return string(body.get("safety_identifier") or body.get("user")) or None
