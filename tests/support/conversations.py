"""Short ways to write a conversation, and to have a reply to it checked."""

import json

from tests.support.upstream import tool_call


def user(text):
    return [{"role": "user", "content": text}]


def assistant(text):
    return [{"role": "assistant", "content": text}]


def system(text):
    return [{"role": "system", "content": text}]


def called(tool, arguments, result):
    """A tool call and its result."""
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": None, "tool_calls": [tool_call(tool, arguments)]},
        {"role": "tool", "tool_call_id": "call_1", "content": content},
    ]


def offered(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


def verify(server, messages, reply, **fields):
    body = {"messages": messages, "reply": reply, "user": server.user, **fields}
    return server.admin("POST", "/verify", body).raise_for_status().json()


def faults(server, messages, reply, **fields):
    """The checks that fire, with their actions. A reply that could not be checked is never taken for a clean one."""
    result = verify(server, messages, reply, **fields)
    assert result["unchecked"] == []
    return {finding["check"]: finding["action"] for finding in result["findings"]}
