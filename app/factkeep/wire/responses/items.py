"""The items that the Responses API takes and gives, read as messages."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from factkeep.wire import codec
from factkeep.wire.codec import Json
from factkeep.wire.content import is_text_part, objects, string, text_of
from factkeep.wire.transcript import UNSHOWN, Call, Message, Role

MESSAGE_GAP = "\n\n"
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
# Calls that the app runs, and the field that holds what each asks for.
_APP_CALLS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
    "mcp_approval_request": "arguments",
}
# These say which tools and settings there are, or answer a prompt for consent. They hold no evidence.
_BOOKKEEPING = (
    "additional_tools",
    "mcp_list_tools",
    "mcp_approval_response",
    "tool_search_output",
    "configuration_update",
)
# It finds only the definitions of tools.
_TOOL_SEARCH = "tool_search_call"
# The fields in which this API's items carry something for the model to read, and the most that a setting takes.
_CARRIERS = "content encrypted_content summary text output result results data file_id file_url image_url".split()
_LONGEST_SETTING = 500


def kind_of(item: Json) -> str:
    return string(item.get("type")) or ("message" if "role" in item else "item_reference")


def is_hosted(call_or_tool: Json) -> bool:
    """A tool such as the shell runs in the app or at the provider, as its environment says."""
    environment = call_or_tool.get("environment")
    is_remote = isinstance(environment, dict) and environment.get("type") not in ("local", None)
    return is_remote or call_or_tool.get("execution") == "server"


def is_app_call(item: Json) -> bool:
    kind = kind_of(item)
    # A client runs any function call that it gets, whatever else the item says.
    return kind in _APP_CALLS and (kind in ("function_call", "custom_tool_call") or not is_hosted(item))


def is_provider_call(item: Json) -> bool:
    kind = kind_of(item)
    if kind == _TOOL_SEARCH:
        return is_hosted(item)
    return (kind.endswith("_call") or kind == "program") and not is_app_call(item)


def is_result(item: Json) -> bool:
    return kind_of(item).endswith("_output") and kind_of(item) not in _BOOKKEEPING


def call_id_of(item: Json) -> str:
    return string(item.get("call_id") or item.get("id"))


def arguments_field(item: Json) -> str:
    return _APP_CALLS.get(kind_of(item), "arguments")


def app_call(item: Json) -> Call:
    name = string(item.get("name")) or kind_of(item).removesuffix("_call")
    return Call(call_id_of(item), name, _written(item.get(arguments_field(item))), item)


def parts_of(item: Json) -> list[Json]:
    content = item.get("content")
    parts = content if isinstance(content, list) else [content]
    return objects([{"type": "output_text", "text": part} if isinstance(part, str) else part for part in parts])


def provider_step(item: Json) -> tuple[Message, Message]:
    """A call that the provider ran, and its result. Where the provider keeps the result, that is marked unread."""
    name, queries = string(item.get("name")) or kind_of(item).removesuffix("_call"), item.get("queries")
    action: Json = item["action"] if isinstance(item.get("action"), dict) else {}
    asked = item.get(arguments_field(item)) or {
        "query": "; ".join(map(str, queries)) if isinstance(queries, list) else action.get("query"),
        "url": action.get("url"),
        "code": item.get("code"),
    }
    asked = {key: value for key, value in asked.items() if value} if isinstance(asked, dict) else asked
    call, (text, opaque) = Call(call_id_of(item), name, _written(asked)), _provider_result(item)
    return Message("assistant", "", (call,)), Message("tool", text, call_id=call.id, name=name, opaque=opaque)


def _provider_result(item: Json) -> tuple[str, bool]:
    if item.get("error") or item.get("status") in ("failed", "incomplete"):
        return _written({"error": item.get("error") or "failed"}), False
    if isinstance(item.get("output"), str):
        return string(item["output"]), False
    if isinstance(item.get("results"), list):
        found = [
            {name: each[name] for name in ("filename", "title", "url", "text", "snippet") if each.get(name)}
            for each in objects(item["results"])
        ]
        # The model reads more of a page than the excerpt that a web search shows.
        return _written(found), bool(found) and kind_of(item) != "file_search_call"
    logs = "\n".join(filter(None, (string(each.get("logs")) for each in objects(item.get("outputs")))))
    return logs or UNSHOWN, kind_of(item) != _TOOL_SEARCH


def messages_in(items: Iterable[Json]) -> Iterator[tuple[int, Message]]:
    """Each message with the place of its last item. Items that the model wrote in a row make one message."""
    turn, last, items = None, 0, list(items)
    answered = {call_id_of(item) for item in items if is_result(item)}
    for at, item in enumerate(items):
        for message in _read(item, answered):
            if message.role == "assistant":
                turn, last = _joined(turn, message) if turn else message, at
                continue
            if turn:
                yield last, turn
            turn = None
            yield at, message
    if turn:
        yield last, turn


def is_unread(item: Json) -> bool:
    """It stands for context that only the provider can read, such as a compacted history."""
    kind = kind_of(item)
    is_read = kind in ("message", "program", *_APP_CALLS, *_BOOKKEEPING) or kind.endswith(("_call", "_output"))
    if is_read or is_reasoning(item):
        return False
    # New kinds of item keep coming. One that holds only a time, a count or a setting hides no evidence.
    carries = any(item.get(name) for name in _CARRIERS) or len(codec.dumps(item)) > _LONGEST_SETTING
    return kind in ("item_reference", "compaction") or carries


def is_reasoning(item: Json) -> bool:
    return kind_of(item) == "reasoning" or (kind_of(item) == "item_reference" and string(item.get("id"))[:3] == "rs_")


def _read(item: Json, answered: Collection[str]) -> tuple[Message, ...]:
    kind = kind_of(item)
    if kind == "message":
        role, content = _ROLES.get(string(item.get("role")), "system"), item.get("content")
        return (Message(role, text_of(content, "" if role == "assistant" else "\n"), opaque=_is_opaque(content)),)
    if kind == "reasoning":
        parts = (*objects(item.get("summary")), *objects(item.get("content")))
        thoughts = "\n".join(string(part.get("text")) for part in parts)
        return (Message("assistant", "", signature=string(item.get("signature")), reasoning=thoughts),)
    if is_app_call(item):
        return (Message("assistant", "", (app_call(item),)),)
    if is_provider_call(item):
        # Some of the provider's calls hold their result, and others are followed by it.
        return provider_step(item)[: 1 if call_id_of(item) in answered else 2]
    return (result_of(item),) if is_result(item) else ()


def result_of(item: Json) -> Message:
    output, call_id = item.get("output", item.get("result")), call_id_of(item)
    if kind_of(item) == "shell_call_output":
        return Message("tool", _written(output), call_id=call_id)
    return Message("tool", text_of(output, "\n"), call_id=call_id, opaque=_is_opaque(output))


def _joined(first: Message, then: Message) -> Message:
    return replace(
        first,
        text=MESSAGE_GAP.join(filter(None, (first.text, then.text))),
        calls=first.calls + then.calls,
        opaque=first.opaque or then.opaque,
        signature=first.signature or then.signature,
        reasoning="\n".join(filter(None, (first.reasoning, then.reasoning))),
    )


def _is_opaque(content: Any) -> bool:
    parts = [content] if isinstance(content, dict) else objects(content)
    return any(not is_text_part(part) and part.get("type") != "refusal" for part in parts)


def _written(value: Any) -> str:
    return string(codec.dumps(value).decode() if isinstance(value, dict | list) else value)
