"""Reads what was meant as JSON, though it be cut off, badly quoted, or several values. No words in it are lost."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from factkeep.wire.fences import FENCE, prefix_of

# A quote mark ends a string only where JSON could go on after it.
_TOKEN = re.compile(
    r"""\s*+(?:(?P<mark>[{}\[\],:])|//[^\n]*+"""
    r"""|(?P<quote>["'])(?P<string>(?:\\.?|(?!(?P=quote)(?:\s*+(?:[,:}\]]|//|\Z)|[ \t\r]*+\n))[^\\])*+)(?P=quote)?"""
    r"""|(?P<bare>(?:[^{}\[\],:"\n]|(?<=\d)[,:](?=\d\d))++))""",
    re.S,
)
_OUTSIDE = re.compile(r"[\s,]*+(?://[^\n]*+|(?P<text>[^{\[\s][^\n]*+))?")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.", re.S)
_DEEPEST = 10


def values_in(text: str) -> Iterator[Any]:
    """Each object or array, and each line of text between them."""
    text, at = "\n".join(_lines(text)), 0
    while (outside := _OUTSIDE.match(text, at)) and at < len(text):
        at = outside.end()
        if outside["text"]:
            yield _scalar(outside["text"])
        elif text.startswith(("{", "["), at):
            value, at = _container(text, at)
            yield value


def _lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        own = line[len(prefix_of(line)) :]
        if not FENCE.match(own):
            yield own.rstrip().removesuffix("```")


def _container(text: str, at: int) -> tuple[Any, int]:
    top: list[Any] = []
    path: list[Any] = [top]
    key, held, too_deep = "", list[Any](), 0
    while token := _TOKEN.match(text, at):
        at, mark = token.end(), token["mark"]
        if mark == ":" and held and not key:
            key = str(held.pop())
            if len(key.split()) > 5:
                # A key that is a sentence is read as one.
                key, held = "", [*held, key]
            for value in held:
                _put(path[-1], "", value)
            held = []
        elif mark and mark != ":":
            for value in held:
                key = _put(path[-1], key, value)
            held = []
            if mark in "{[" and len(path) <= _DEEPEST:
                inner: Any = {} if mark == "{" else []
                _put(path[-1], key, inner)
                path.append(inner)
            elif mark in "{[" or (mark != "," and too_deep):
                too_deep += 1 if mark in "{[" else -1
            elif mark != ",":
                path.pop()
            key = ""
            if len(path) == 1:
                break
        elif token["quote"]:
            held.append(_ESCAPE.sub(_unescaped, token["string"]))
        elif token["bare"]:
            held.append(_scalar(token["bare"].strip()))
    for value in held:
        key = _put(path[-1], key, value)
    return top[0], at


def _put(container: Any, key: str, value: Any) -> str:
    """A value with no key, or with one that is taken, is kept under the empty key."""
    if isinstance(container, list):
        container.append(value)
    elif key and key not in container:
        container[key] = value
    else:
        container.setdefault("", []).append({key: value} if key else value)
    return ""


def _scalar(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return str(orjson.loads(f'"{escape[0]}"'))
    except orjson.JSONDecodeError:
        return escape[0][1:] if len(escape[0]) == 2 else "\ufffd"
