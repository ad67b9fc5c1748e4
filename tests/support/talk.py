"""Short ways to write a history, and to see what came of it."""

import json

from tests.support.upstream import tool_call


def user(text):
    return {"role": "user", "content": text}


def said(sentence):
    return f'The user said: "{sentence}"'


def model(text):
    return {"role": "assistant", "content": text}


def looked_up(tool, arguments, result):
    return [
        {"role": "assistant", "content": None, "tool_calls": [tool_call(tool, arguments)]},
        {
            "role": "tool",
            "tool_call_id": "call_1",
            "content": result if isinstance(result, str) else json.dumps(result),
        },
    ]


def beliefs_of(server):
    return [each for each in server.read("/beliefs", user=server.user)["data"] if each["user"] == server.user]


def statuses(server):
    return {each["statement"]: each["status"] for each in beliefs_of(server)}


def last_block(upstream):
    return upstream.received[-1].raw.decode().partition("<factkeep>")[2]
