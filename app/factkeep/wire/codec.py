"""JSON and content encodings, read without changing what they say."""

import io
import json
import math
import sys
import zlib
from typing import Any, NoReturn

import orjson

from factkeep.errors import BadRequest, TooLarge

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Json = dict[str, Any]


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _finite(written: str) -> float:
    if math.isinf(number := float(written)):
        raise ValueError(f"the number {written[:30]} is too large")
    return number


# The standard parser keeps integers beyond 64 bits and half a surrogate pair; orjson does neither.
_strict = json.JSONDecoder(parse_constant=_no_constant, parse_float=_finite)
_lenient = json.JSONDecoder()
# Another thread can run only when the parser calls back.
_yielding = {
    False: json.JSONDecoder(parse_constant=_no_constant, parse_float=_finite, object_hook=lambda made: made),
    True: json.JSONDecoder(object_hook=lambda made: made),
}
_LONG_BYTES = 200_000


def loads(data: bytes, lenient: bool = False) -> Any:
    """Raises ValueError for anything that is not JSON.

    `lenient` admits `NaN` and `-Infinity`, which some upstreams write as log probabilities and Python clients read.
    """
    try:
        decoder = _yielding[lenient] if len(data) > _LONG_BYTES else _lenient if lenient else _strict
        return decoder.decode(data.decode("utf-8-sig"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def loads_or_none(data: bytes) -> Any:
    """For what an upstream wrote, which is read leniently and may not be JSON at all."""
    try:
        return loads(data, lenient=True)
    except ValueError:
        return None


def dumps(value: object) -> bytes:
    try:
        data = orjson.dumps(value)
    except TypeError:
        try:
            return json.dumps(value, separators=(",", ":")).encode()
        except RecursionError:
            raise BadRequest("The JSON is nested too deeply.", code="invalid_json") from None
    if data.isascii():
        return data
    # Some clients split lines at these.
    for separator in "\u2028\u2029\u0085":
        data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return data


def storable(text: str) -> str:
    """`text` at the same length, without the characters that databases and tokenizers refuse."""
    return (text if text.isascii() else text.encode("utf-8", "replace").decode()).replace("\0", " ")


def storable_json(value: Any) -> Any:
    """Well-formed JSON may hold half a surrogate pair, a NUL, or an integer beyond 64 bits."""
    if isinstance(value, dict):
        return {storable(str(name)): storable_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(storable_json, value))
    is_plain = value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 64)
    return value if is_plain else storable(str(value))


def decompress(body: bytes, encoding: str, limit: int) -> bytes:
    if encoding in ("", "identity"):
        return body
    if encoding == "zstd":
        return _from_zstd(body, limit)
    if encoding not in ("gzip", "deflate"):
        raise BadRequest(f"Content-Encoding {encoding[:20]!r} is not supported. Send gzip, deflate, zstd or none.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        data = inflater.decompress(body, limit + 1)
    except zlib.error:
        raise BadRequest(f"The body is not valid {encoding} data.") from None
    if len(data) > limit:
        raise too_large(limit)
    if not inflater.eof:
        raise BadRequest(f"The {encoding} body is cut short.")
    return data


def _from_zstd(body: bytes, limit: int) -> bytes:
    data = bytearray()
    try:
        with zstd.open(io.BytesIO(body)) as frames:
            while piece := frames.read(65536):
                data += piece
                if len(data) > limit:
                    raise too_large(limit)
    except zstd.ZstdError:
        raise BadRequest("The body is not valid zstd data.") from None
    except EOFError:
        raise BadRequest("The zstd body is cut short.") from None
    return bytes(data)


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"The request body is larger than the limit of {limit} bytes.")
