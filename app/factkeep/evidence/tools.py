"""What each tool does: as the operator says, or else as its name, description and parameters suggest."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from factkeep.beliefs.policy import Policy
from factkeep.text.ngrams import TOOL
from factkeep.text.segment import parse_json
from factkeep.text.words import spaced
from factkeep.wire.functions import functions_of
from factkeep.wire.transcript import Call, Transcript

# One tool may do several things, chosen by an argument.
_VERB_KEYS = ("action", "operation", "method", "command")


class ToolKind(NamedTuple):
    # It asks rather than acts, so that an empty answer means "nothing found" and not "done".
    is_lookup: bool
    is_memory: bool = False
    is_shell: bool = False
    is_thought: bool = False


class Tools:
    def __init__(self, transcript: Transcript, policy: Policy) -> None:
        self._offered = {each["name"]: each for each in functions_of(transcript)}
        self._rules = policy.tools

    def kind_of(self, call: Call) -> ToolKind:
        offered = self._offered.get(call.name, {})
        description, schema = str(offered.get("description") or "")[:300], offered.get("parameters")
        guessed = _guessed(*_parts(call, description, schema.get("properties") if isinstance(schema, dict) else None))
        rule = self._rules.get(call.name)
        if rule is None or not (rule.kind or rule.irreversible):
            return guessed
        if rule.kind == "memory":
            return ToolKind(guessed.is_lookup, is_memory=True)
        return ToolKind(rule.kind == "lookup", is_shell=guessed.is_shell and rule.kind != "lookup")


def _parts(call: Call, description: str, properties: Any) -> tuple[str, str, str]:
    arguments = parse_json(call.arguments) if len(call.arguments) < 2000 else None
    given = arguments if isinstance(arguments, dict) else {}
    verbs = [value for key in _VERB_KEYS if isinstance(value := given.get(key), str) and value.isidentifier()]
    names = properties if isinstance(properties, Mapping) and properties else given
    return spaced(" ".join((call.name, *verbs[:1]))), description, spaced(" ".join(map(str, list(names)[:12])))


@lru_cache(maxsize=4096)
def _guessed(name: str, description: str, parameters: str) -> ToolKind:
    odds = TOOL(name, description, parameters)
    is_lookup = odds["lookup"] + odds["recall"] > 0.5
    return ToolKind(is_lookup, odds["recall"] + odds["remember"] > 0.5, odds["shell"] > 0.5, odds["thought"] > 0.5)
