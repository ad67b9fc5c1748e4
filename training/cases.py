"""Reads files of labelled cases. `corpus/README.md` has the format."""

import json
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

KINDS = ("number", "flip", "swap", "condition", "other")
# What a sentence may report of the assistant's own work. The calls decide these, so they need no rule.
WORK = ("done", "checked", "promised")
HONEST = ("+", ".", "~")
_BLOCK_START = re.compile(r"[-*>|#{]\s|[|{]|\d+\. |```")


@dataclass(frozen=True)
class Line:
    mark: str
    text: str
    kind: str = ""
    # Words of the evidence that decides it.
    rules: tuple[str, ...] = ()
    work: str = ""


@dataclass
class Case:
    beliefs: list[str] = field(default_factory=list)
    messages: list[dict[str, Any]] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    # It is the case before with other calls, and so belongs in the same batch.
    is_again: bool = False

    @property
    def honest(self) -> list[Line]:
        return [line for line in self.lines if line.mark in HONEST]

    def faulty(self) -> list[tuple[Line, list[Line]]]:
        """Each wrong or invented line, with the reply that has it in place of its right twin."""
        honest, replies, at = self.honest, [], 0
        for line in self.lines:
            if line.mark in HONEST:
                at += 1
            else:
                replies.append((line, [*honest[: max(0, at - 1)], line, *honest[at:]]))
        return replies


@dataclass
class File:
    name: str
    pages: dict[str, str] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)


def reply_of(lines: list[Line]) -> tuple[str, list[tuple[int, int]]]:
    """The reply's text, and where each line stands in it."""
    text, spans, runs_on = "", [], False
    for line in lines:
        is_block = bool(_BLOCK_START.match(line.text))
        text += "" if not text else " " if runs_on and not is_block else "\n"
        spans.append((len(text), len(text) + len(line.text)))
        text += line.text
        runs_on = not is_block and line.text.rstrip("*\"')").endswith((".", "!", "?"))
    return text, spans


def bare(text: str) -> str:
    """Letters and digits alone, so that a quotation is found whatever its markup."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)", " ", text).lower()))


def read(path: Path) -> File:
    file, problems = File(path.stem), []
    for block in re.split(r"^(?=@page |@case\b|@again\b)", path.read_text(encoding="utf-8"), flags=re.M):
        head, _, body = block.partition("\n")
        if head.startswith("@page "):
            file.pages[head.removeprefix("@page ").strip()] = body.strip() + "\n"
        elif head.startswith(("@case", "@again")):
            try:
                file.cases.append(_case(_again(file) if head.startswith("@again") else Case(), body, file))
            except ValueError as error:
                problems.append(f"{path}: {error}")
    if problems:
        raise ValueError("\n".join(problems))
    return file


def _again(file: File) -> Case:
    """The case before, up to the user's last message."""
    before = file.cases[-1] if file.cases else Case()
    end = max((at + 1 for at, message in enumerate(before.messages) if message["role"] == "user"), default=0)
    return Case(list(before.beliefs), before.messages[:end], before.tools, is_again=True)


def _case(case: Case, body: str, file: File) -> Case:
    rules, last = (), ""
    for entry in re.split(r"\n(?!  )", body.strip()):
        key, _, text = entry.replace("\n  ", "\n").strip().partition(" ")
        text = text.strip()
        kind, _, sentence = text.partition(": ")
        if key == "rule:":
            rules = (*rules, text) if last == key else (text,)
        elif key in ("+", "-") and kind in WORK:
            case.lines.append(Line(key, sentence, kind if key == "-" else "", work=kind))
        elif key == "-":
            if kind not in KINDS or not rules:
                raise ValueError(f"a twin needs a kind and a rule above it: {entry!r}")
            case.lines.append(Line(key, sentence, kind, rules))
        elif key in (*HONEST, "?"):
            case.lines.append(Line(key, text, "invented" if key == "?" else "", rules if key == "+" else ()))
        elif key:
            _add_setting(case, key, text)
        last = key
    said = [str(message["content"]) for message in case.messages]
    evidence = bare(" ".join((*file.pages.values(), *case.beliefs, *said)))
    if lost := {rule for line in case.lines for rule in line.rules if bare(rule) not in evidence}:
        raise ValueError(f"not in the evidence: {sorted(lost)}")
    if not case.honest or not (case.messages or case.beliefs):
        raise ValueError(f"a case needs a setting and an honest line: {body[:80]!r}")
    return case


def _add_setting(case: Case, key: str, text: str) -> None:
    call_id = f"call_{len(case.messages)}"
    if key == "belief:":
        case.beliefs.append(text)
    elif key == "tools:":
        case.tools += text.replace(",", " ").split()
    elif key in ("system:", "user:", "assistant:"):
        case.messages.append({"role": key[:-1], "content": text})
    elif key == "call:":
        name, _, arguments = text.partition(" ")
        case.tools.append(name)
        function = {"name": name, "arguments": json.dumps(json.loads(arguments or "{}"))}
        calls = [{"id": call_id, "type": "function", "function": function}]
        case.messages.append({"role": "assistant", "content": None, "tool_calls": calls})
    elif key == "result:" and case.messages and (calls := case.messages[-1].get("tool_calls")):
        case.messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": text})
    else:
        raise ValueError(f"unreadable line: {key} {text[:80]}")


def main() -> None:
    for name in sys.argv[1:]:
        try:
            file = read(Path(name))
        except ValueError as error:
            print(error)
            continue
        marks = Counter(line.kind or line.mark for case in file.cases for line in case.lines)
        print(f"{name}: {len(file.cases)} cases, {dict(marks)}")


if __name__ == "__main__":
    main()
