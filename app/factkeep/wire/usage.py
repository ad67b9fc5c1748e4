"""Token counts of two calls, as one."""

from typing import Any


def added(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return {name: added(first.get(name), second.get(name)) for name in {**second, **first}}
    if type(first) in (int, float) and type(second) in (int, float):
        return first + second
    return first if second is None else second
