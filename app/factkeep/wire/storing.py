"""JSON from the wire, in a form that a database column takes."""

from typing import Any

from factkeep.wire.codec import storable


def storable_json(value: Any) -> Any:
    """Well-formed JSON may hold half a surrogate pair, a NUL, or an integer beyond 64 bits."""
    if isinstance(value, dict):
        return {storable(name): storable_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(storable_json, value))
    if isinstance(value, int) and value.bit_length() > 63:
        return str(value)
    return storable(value) if isinstance(value, str) else value
