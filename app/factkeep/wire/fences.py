"""Follows Markdown's fenced blocks line by line, by CommonMark's rules and through quotes and list items."""

import re
from dataclasses import dataclass
from typing import Literal

Role = Literal["opens", "closes", "content"]

# The quote marks, bullets and indentation before a line's own text.
PREFIX = re.compile(r"(?:[ \t]*+(?:>|[-*+•](?=[ \t])|\d{1,9}[.)](?=[ \t])))*+[ \t]*+")
FENCE = re.compile(r"(?P<mark>`{3,}+(?![^\n]*`)|~{3,}+)[ \t]*+[{.]*+(?P<language>[\w+#-]*)")

_QUOTE_MARK = re.compile(r"[ \t]*+> ?")
# Models also close a fence right before a tag, or at the end of its last line.
_CLOSING = re.compile(r"(`{3,}+|~{3,}+)\s*+(?:\Z|[<◁]|\[/)")
_TRAILING = re.compile(r"(?<=[^\s`\"'>])```\s*+\Z")
_DEEPEST = 8
_CODE = frozenset(
    """apache asm astro awk bash bat batch c c# c++ clj clojure cmake cmd cpp cs csharp css cu cuda dart diff docker
    dockerfile dot dotenv elixir elm env erb erlang ex f# fish fortran fsharp gherkin glsl go golang gql gradle graphql
    groovy h haskell hcl hs html http ini java javascript jinja jinja2 jl js jsx julia kotlin kt latex less lisp lua
    make makefile matlab mermaid mysql nginx nim nix objc objective-c objectivec ocaml patch perl php pl plantuml plsql
    postgres postgresql powershell prisma prolog properties proto protobuf ps1 pwsh py pycon python python3 r rb regex
    rs ruby rust sass scala scheme scss sh shell shell-session console solidity sql sqlite svelte svg swift terraform
    tex tf toml ts tsql tsx typescript vb vba verilog vhdl vim vue xml yaml yml zig zsh""".split()
)


@dataclass(frozen=True, slots=True, eq=False)
class Fence:
    mark: str
    language: str
    column: int
    # What a line needs to be still inside the quotes and the list item that hold the fence.
    quotes: int
    indent: int

    @property
    def is_code(self) -> bool:
        return self.language in _CODE


class Fences:
    """Give `read` each line in turn. Outside a fence, the start of a line is enough unless it opens one."""

    def __init__(self) -> None:
        self.open: list[Fence] = []
        self._item_indent = 0

    def leave(self, line: str) -> None:
        """A fence ends with the quote or the list item that holds it."""
        while self.open:
            rest = _unquoted(line, self.open[-1].quotes)
            if rest is not None and (not rest.strip() or _indent(rest) >= self.open[-1].indent):
                return
            self.open.pop()

    def read(self, line: str) -> tuple[Role, Fence | None]:
        self.leave(line)
        inner = self.open[-1] if self.open else None
        if closed := self._closed_by(line):
            del self.open[self.open.index(closed) :]
            return "closes", closed
        # Models nest fences in a fenced document without making the outer one longer.
        if not (inner and inner.is_code) and len(self.open) < _DEEPEST and (opened := self._opened_by(line)):
            self.open.append(opened)
            return "opens", opened
        if inner and inner.mark == "```" and line.count("```") == 1 and _TRAILING.search(line):
            self.open.pop()
        return "content", inner

    def _closed_by(self, line: str) -> Fence | None:
        able = []
        for fence in self.open:
            rest = _unquoted(line, fence.quotes) or ""
            closing = _CLOSING.match(rest.lstrip())
            if closing and closing[1].startswith(fence.mark) and _indent(rest) < fence.column + 4:
                able.append((len(closing[1]) - len(fence.mark), fence))
        return min(reversed(able), key=lambda each: each[0])[1] if able else None

    def _opened_by(self, line: str) -> Fence | None:
        prefix = prefix_of(line)
        inside = prefix.rpartition(">")[2].removeprefix(" " * (">" in prefix))
        column = len(inside.expandtabs(4))
        if inside.strip():
            self._item_indent = column
        elif len(line.rstrip()) > len(prefix):
            self._item_indent = min(self._item_indent, column)
        found = FENCE.match(line, len(prefix))
        return found and Fence(found["mark"], found["language"].lower(), column, prefix.count(">"), self._item_indent)


def prefix_of(line: str) -> str:
    found = PREFIX.match(line)
    return found[0] if found else ""


def _unquoted(line: str, quotes: int) -> str | None:
    at = 0
    for _ in range(quotes):
        if not (mark := _QUOTE_MARK.match(line, at)):
            return None
        at = mark.end()
    return line[at:]


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
