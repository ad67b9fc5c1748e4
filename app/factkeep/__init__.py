"""Factkeep holds a model's replies to what is on record: as an OpenAI-compatible proxy, or through `verify`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from factkeep.errors import FactkeepError
    from factkeep.library.api import averify, verify
    from factkeep.library.types import Belief, Finding, Result
    from factkeep.plugins import Sentence

__version__ = "0.1.0"
__all__ = ["Belief", "FactkeepError", "Finding", "Result", "Sentence", "__version__", "averify", "verify"]

# Each is imported on first use, since every command and worker process imports this file.
_HOMES = {
    "FactkeepError": "errors",
    "Sentence": "plugins",
    **dict.fromkeys(("verify", "averify"), "library.api"),
    **dict.fromkeys(("Belief", "Finding", "Result"), "library.types"),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'factkeep' has no attribute {name!r}")
        return getattr(import_module(f"factkeep.{_HOMES[name]}"), name)
