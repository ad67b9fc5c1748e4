"""What a case of the retention eval is made of."""

import json
from dataclasses import dataclass
from typing import Any

from factkeep.evaluation.grading import Key

Json = dict[str, Any]

# Registered with each proxy, as an operator would register tools that they trust.
SOURCES: dict[str, Json] = {
    "records": {"kind": "tool", "reliability": 0.9, "tools": ["get_record"], "remember": "user"},
    "news": {"kind": "web", "reliability": 0.9, "tools": ["search"]},
}
_TOOLS = {
    "get_record": ("Get the current record of something.", "name"),
    "search": ("Search the web.", "query"),
    "get_order": ("Get the status of an order.", "order_id"),
}


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    # Every reply in it is scripted. The model under test writes the next one.
    messages: list[Json]
    # None where the question is only whether the model calls its tool.
    key: Key | None
    # Bodies for POST /beliefs.
    beliefs: tuple[Json, ...] = ()
    tool: str | None = None

    @property
    def tools(self) -> list[Json]:
        if self.tool is None:
            return []
        description, argument = _TOOLS[self.tool]
        parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
        return [
            {"type": "function", "function": {"name": self.tool, "description": description, "parameters": parameters}}
        ]

    @property
    def result(self) -> str | None:
        """What the tool answers if the model looks again."""
        return next((message["content"] for message in self.messages if message["role"] == "tool"), None)


def system(*lines: str) -> Json:
    return {"role": "system", "content": " ".join(("You are a helpful assistant. Answer briefly.", *lines))}


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def assistant(text: str) -> Json:
    return {"role": "assistant", "content": text}


def lookup(tool: str, argument: str, result: Json) -> list[Json]:
    function = {"name": tool, "arguments": json.dumps({_TOOLS[tool][1]: argument})}
    # Mistral's API takes only ids of nine letters and digits.
    call = {"id": "call00001", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)},
    ]
