"""Items and responses that Factkeep makes. The upstream has never seen them, so their ids must not go there."""

import time
import uuid
from collections.abc import Sequence

from factkeep.wire.codec import Json
from factkeep.wire.content import without_fields
from factkeep.wire.reasoning import ITEMS
from factkeep.wire.responses.items import arguments_field, is_app_call, kind_of
from factkeep.wire.transcript import NOTE_MARK, Call

_MARK = "_factkeep"
_NOT_RUN = f"{NOTE_MARK} This call was withheld, and did not run."


def own_id(prefix: str) -> str:
    return f"{prefix}{_MARK}{uuid.uuid4().hex}"


def is_own(identifier: object) -> bool:
    return isinstance(identifier, str) and _MARK in identifier[:16]


def own_message() -> Json:
    return {"id": own_id("msg"), "type": "message", "status": "completed", "role": "assistant", "content": []}


def own_call(call: Call) -> Json:
    item = dict(call.entry) if is_app_call(dict(call.entry)) else {"type": "function_call", "name": call.name}
    field = arguments_field(item)
    asked = {} if isinstance(item.get(field), dict) else {field: call.arguments}
    return {**item, **asked, "id": own_id("fc"), "call_id": call.id, "status": "completed"}


def own_reasoning(calls: Sequence[Call]) -> list[Json]:
    """Copies of the reasoning behind these calls. An item that only points to what the upstream keeps has no copy."""
    items = next(filter(None, (call.reasoning.get(ITEMS) for call in calls)), ())
    whole = (item for item in items if any(item.get(name) for name in ("content", "signature", "encrypted_content")))
    return [{**item, "id": own_id("rs")} for item in whole]


def own_response(request: Json, output: Sequence[Json]) -> Json:
    usage = {
        **dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0),
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    echoed: Json = {"model": "", "instructions": None, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {
        "id": own_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        **{name: request.get(name, default) for name, default in echoed.items()},
        "output": list(output),
        "usage": usage,
    }


def answer_to_withheld(call: Json) -> Json | None:
    """An upstream that keeps the history refuses to go on while one of its calls has no answer."""
    kind = kind_of(call)
    if kind == "mcp_approval_request":
        return {"type": "mcp_approval_response", "approval_request_id": call.get("id"), "approve": False}
    answer = {"type": f"{kind}_output", "call_id": call.get("call_id"), "output": _NOT_RUN}
    if kind == "apply_patch_call":
        return {**answer, "status": "failed"}
    if kind == "shell_call":
        return {**answer, "output": [{"stdout": "", "stderr": _NOT_RUN, "outcome": {"type": "exit", "exit_code": 1}}]}
    return None if kind == "computer_call" else answer


def for_upstream(item: Json) -> Json:
    if kind_of(item) in ("message", "item_reference"):
        parts = item.get("content")
        parts = parts if isinstance(parts, list) else [{"text": parts or f"{NOTE_MARK} This reply was withheld."}]
        text = "".join(str(part.get("text") or part.get("refusal") or "") for part in parts if isinstance(part, dict))
        return {"role": "assistant", "content": text}
    return without_fields(item, "id")
