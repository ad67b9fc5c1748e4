"""What `factkeep beliefs` prints."""

import contextlib
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import click

_KINDS = ("added", "updated", "superseded", "retired", "unchanged")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def _inert(text: object) -> str:
    """On one line, and unable to steer the terminal."""
    return _CONTROLS.sub(" ", str(text))


def line(belief: Mapping[str, Any], with_reason: bool = False) -> str:
    owner = f" (user {belief['user']})" if belief["user"] else ""
    text = _inert(f"{belief['handle']:<8} {belief['status']:<11} {belief['statement']}{owner}")
    return f"{text}\n{_inert(belief['reason'])}" if with_reason and belief["reason"] else text


def details(belief: Mapping[str, Any], history: Sequence[Mapping[str, Any]]) -> str:
    fields = (f"{name:<15} {_inert(value)}" for name, value in belief.items() if value is not None)
    events = (_inert(f"  {each['at'][:19]}  {each['kind']:<17} {each['actor']}: {each['reason']}") for each in history)
    return "\n".join((*fields, "history", *events))


def report(result: Mapping[str, Any]) -> str:
    lines = []
    for kind in _KINDS:
        shown = [change for change in result["changes"] if change["change"] == kind]
        for change in shown:
            is_idle = change["place"] and change["status"] != "current"
            why = f" [{change['place']} is {change['status']}: {change['reason']}]" if is_idle else ""
            why = f" [still current: {change['reason']}]" if kind == "unchanged" and not change["place"] else why
            lines.append(_inert(f"{kind:<11} {change['handle'] or '':<8} {change['statement']}{why}"))
        if kind != "unchanged" and 0 < len(shown) < result[kind]:
            lines.append(f"{kind:<11} and {result[kind] - len(shown):,} more; --show sets how many are listed")
    lines += [_inert(f"{'skipped':<11} {each['file']}: {each['reason']}") for each in result.get("skipped", ())]
    lines += [_inert(f"{'gone':<11} {name}") for name in result.get("removed", ())]
    lines += [
        _inert(
            f"Note: This looks like a new edition of {each['name']}, which stays as it is. "
            f"If so, import it with --replaces {shlex.quote(each['name'])}."
        )
        for each in result.get("may_replace", ())
    ]
    lines += [_inert(f"Note: {note}") for note in result["notes"]]
    counts = ", ".join(f"{result[kind]:,} {kind}" for kind in _KINDS)
    lines.append(_inert(f"{result['name']}: {counts}."))
    if result["not_in_force"]:
        lines.append(f"Not in force: {result['not_in_force']:,} of the file's beliefs.")
    if result.get("still_in_force"):
        lines.append(f"No longer in the file, but still in force: {result['still_in_force']:,}.")
    if result.get("rivals_pending"):
        lines.append(f"The server will search {result['rivals_pending']:,} of them for rivals in other words.")
    return "\n".join([*lines, "This was a dry run: nothing was changed."] if result["dry_run"] else lines)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """On standard error: one line that is redrawn on a terminal, and a line every few seconds elsewhere."""
    is_terminal, shown_at = sys.stderr.isatty(), time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= (0.2 if is_terminal else 2):
            shown_at = time.monotonic()
            text = f"{stage.capitalize()}: {done:,} of {total:,} ({done / total:.0%})" if total else "Reading the file"
            click.echo(f"\r{text:<50}" if is_terminal else text, nl=not is_terminal, err=True)

    try:
        yield show
    finally:
        if is_terminal:
            click.echo(f"\r{'':<50}\r", nl=False, err=True)
