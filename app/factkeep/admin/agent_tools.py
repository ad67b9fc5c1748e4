"""The tools that an agent gives its model, in the form that Chat Completions takes."""

from typing import Any, get_args

from factkeep.beliefs.plan import Verb


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _tool(name: str, description: str, **properties: Any) -> dict[str, Any]:
    function = {"name": name, "description": description, "parameters": _object(**properties), "strict": True}
    return {"type": "function", "function": function}


_DECISIONS = {
    "type": "array",
    "items": _object(
        belief_id={"type": "string", "description": "The belief's handle."},
        do={"type": "string", "enum": list(get_args(Verb)), "description": "Make it current, or withdraw it as wrong."},
    ),
}

TOOLS = [
    _tool(
        "list_beliefs",
        "List what is on record about this user, with each belief's handle and status.",
        q={"type": "string", "description": "Words that the belief must contain. Empty for all."},
    ),
    _tool(
        "preview_belief_changes",
        "Work out what adopting or retracting beliefs would change. This changes nothing. Then, in one reply, show the "
        "user the plan_id and every handle with its statement and change, ask for a yes or no, and stop. Write the "
        "handles without brackets.",
        decisions=_DECISIONS,
    ),
    _tool(
        "remove_or_update_beliefs",
        "Apply a previewed plan, with the same decisions. It is refused unless the user was shown the "
        "plan and then agreed. Report only what the receipt says.",
        plan_id={"type": "string"},
        decisions=_DECISIONS,
    ),
]
