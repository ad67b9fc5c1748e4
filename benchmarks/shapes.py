"""Exchanges of any size, in the shapes whose cost could grow faster than they do."""

import json
import random
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
# The messages, and the reply.
Exchange = tuple[list[Json], str]


def _name(draw: random.Random) -> str:
    return "".join(draw.choice("bcdfgklmnprst") + draw.choice("aeiou") for _ in range(4)).capitalize()


def _user(text: str) -> Json:
    return {"role": "user", "content": text}


def _said(text: str) -> Json:
    return {"role": "assistant", "content": text}


def _ran(tool: str, arguments: Json, result: object) -> list[Json]:
    call = {"id": "c", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    text = result if isinstance(result, str) else json.dumps(result)
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": text}]


def _orders(count: int) -> list[Json]:
    draw = random.Random(count)
    return [
        {"id": f"ORD-{n}", "customer": _name(draw), "total": draw.randint(1000, 99999) / 100, "items": n % 20 + 1}
        for n in draw.sample(range(10_000, 99_999), count)
    ]


def _listed(rows: list[Json]) -> list[Json]:
    return [_user("List my orders."), *_ran("list_orders", {}, rows)]


def _table(rows: list[Json], factor: float = 1) -> str:
    lines = (f"| {row['id']} | {row['customer']} | ${row['total'] * factor:.2f} | {row['items']} |" for row in rows)
    return "\n".join(("| Order | Customer | Total | Items |", "|---|---|---|---|", *lines))


def table(size: int) -> Exchange:
    return _listed(rows := _orders(size)), _table(rows)


def table_worked_out(size: int) -> Exchange:
    return _listed(rows := _orders(size)), _table(rows, 1.19)


def table_again(size: int) -> Exchange:
    rows = _orders(size)
    return [*_listed(rows), _said(_table(rows)), _user("That's wrong, turn it round.")], _table(rows[::-1])


def table_as_json(size: int) -> Exchange:
    rows = _orders(size)
    return _listed(rows), json.dumps([{**row, "tax": round(row["total"] * 0.19, 2)} for row in rows])


def table_in_prose(size: int) -> Exchange:
    rows = [{**row, "status": ("Shipped", "Pending")[row["items"] % 2], "fee": 49.5} for row in _orders(size)]
    told = (f"{row['id']} is {row['status']} and came to ${row['total']:.2f}, with a fee of $49.50." for row in rows)
    return _listed(rows), " ".join(told)


def a_call_a_row(size: int) -> Exchange:
    rows = _orders(size)
    calls = (message for row in rows for message in _ran("get_order", {"id": row["id"]}, row))
    return [_user("Look up my orders."), *calls], _table(rows)


def table_after_a_miss(size: int) -> Exchange:
    rows = _orders(size)
    return [*_listed(rows), *_ran("search_refunds", {"query": "order total"}, "[]")], _table(rows)


def memory_calls(size: int) -> Exchange:
    draw, messages = random.Random(size), []
    for n in range(size):
        one, other = _name(draw), _name(draw)
        messages += [_user(f"What did I say about {one}?")]
        messages += _ran("search_memory", {"q": one}, f"{one} lives in {other}.")
        messages += [_said(f"You said that {one} likes {_name(draw)}. It has been so for {n} days.")]
    return [*messages, _user("And Bob?")], "Bob is 30 years old."


def agent(files: int, seed: int = 0) -> Exchange:
    draw, messages = random.Random(seed), [_user("Fix the build.")]
    for _ in range(files):
        functions = (f"def {_name(draw).lower()}(x):\n    return {_name(draw).lower()}(x) + {n}\n" for n in range(240))
        messages += _ran("read_file", {"path": f"{_name(draw)}.py"}, "\n".join(functions))
    return messages, "The default timeout is 30 seconds, so the test waits too long."


SHAPES: dict[str, Callable[[int], Exchange]] = {
    shape.__name__: shape
    for shape in (
        table,
        table_worked_out,
        table_again,
        table_as_json,
        table_in_prose,
        a_call_a_row,
        table_after_a_miss,
        memory_calls,
    )
}
