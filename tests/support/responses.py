"""Items, responses and stream events in the form of the Responses API."""

import json
import uuid

USAGE = {
    "input_tokens": 11,
    "output_tokens": 5,
    "total_tokens": 16,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def message(*texts, annotations=()):
    parts = [{"type": "output_text", "text": text, "annotations": list(annotations), "logprobs": []} for text in texts]
    return {"id": _id("msg"), "type": "message", "role": "assistant", "status": "completed", "content": parts}


def call_item(chat_call):
    named = {"id": _id("fc"), "type": "function_call", "status": "completed", "call_id": chat_call["id"]}
    return {**named, **chat_call["function"]}


def reasoning(summary):
    return {"id": _id("rs"), "type": "reasoning", "summary": [{"type": "summary_text", "text": summary}]}


def provider_call(kind, **fields):
    return {"id": _id("pc"), "type": f"{kind}_call", "status": "completed", **fields}


def as_input(messages):
    """Chat messages as the items that say the same."""
    items = []
    for each in messages:
        if each["role"] == "tool":
            items.append({"type": "function_call_output", "call_id": each["tool_call_id"], "output": each["content"]})
        elif each.get("content"):
            items.append({"role": each["role"], "content": each["content"]})
        items += map(call_item, each.get("tool_calls", ()))
    return items


def response(request, items, **fields):
    echoed = {name: request.get(name) for name in ("instructions", "previous_response_id")}
    head = {"id": _id("resp"), "object": "response", "created_at": 1700000000, "model": "scripted", "error": None}
    tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {**head, "status": "completed", **echoed, **tools, "output": list(items), "usage": USAGE, **fields}


def stream_events(whole, size=5):
    opening = {**whole, "status": "in_progress", "output": [], "usage": None}
    found = [("created", {"response": opening}), ("in_progress", {"response": opening})]
    for index, item in enumerate(whole["output"]):
        found += _item_events(index, item, size)
    found.append((whole["status"], {"response": whole}))
    return [{"type": f"response.{kind}", "sequence_number": at, **rest} for at, (kind, rest) in enumerate(found)]


def _item_events(index, item, size):
    where = {"item_id": item["id"], "output_index": index}
    empty = {"message": {"content": []}, "function_call": {"arguments": ""}, "reasoning": {"summary": []}}
    opened = {**item, **empty.get(item["type"], {}), "status": "in_progress"}
    yield "output_item.added", {"output_index": index, "item": opened}
    for at, part in enumerate(item.get("content", ())):
        here, text = {**where, "content_index": at}, part["text"]
        yield "content_part.added", {**here, "part": {**part, "text": "", "annotations": []}}
        for start in range(0, len(text), size):
            yield "output_text.delta", {**here, "delta": text[start : start + size], "logprobs": []}
        for place, note in enumerate(part["annotations"]):
            yield "output_text.annotation.added", {**here, "annotation_index": place, "annotation": note}
        yield "output_text.done", {**here, "text": text, "logprobs": []}
        yield "content_part.done", {**here, "part": part}
    if item["type"] == "function_call":
        arguments = item["arguments"]
        for start in range(0, len(arguments), size):
            yield "function_call_arguments.delta", {**where, "delta": arguments[start : start + size]}
        yield "function_call_arguments.done", {**where, "name": item["name"], "arguments": arguments}
    yield "output_item.done", {"output_index": index, "item": item}


def frame(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def frames(whole, size=5):
    return [frame(event) for event in stream_events(whole, size)]


def assert_well_formed(found):
    """The events are numbered in order, and add up to the response that the last of them holds."""
    assert [event["sequence_number"] for event in found] == list(range(len(found)))
    assert found[0]["type"] == "response.created"
    opened, done, texts = [], [], {}
    for event in found:
        kind, key = event["type"].removeprefix("response."), (event.get("output_index"), event.get("content_index"))
        if kind == "output_item.added":
            assert event["output_index"] == len(opened)
            opened.append(event["item"]["id"])
        elif "item_id" in event:
            assert opened[event["output_index"]] == event["item_id"]
        if kind == "content_part.added":
            assert key not in texts
            texts[key] = ""
        elif kind in ("output_text.delta", "refusal.delta"):
            texts[key] += event["delta"]
        elif kind == "output_text.done":
            assert event["text"] == texts[key]
        elif kind == "content_part.done":
            assert event["part"].get("text", event["part"].get("refusal")) == texts[key]
        elif kind == "output_item.done":
            done.append(event["item"])
            for at, part in enumerate(event["item"].get("content", ())):
                assert part.get("text", part.get("refusal")) == texts.pop((key[0], at))
    assert not texts
    assert [item["id"] for item in done] == opened
    assert found[-1]["response"]["output"] == done
