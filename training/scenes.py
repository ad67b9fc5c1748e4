"""Turns cases into what the product would hold a reply to, with the product's own importer, reader and embedder."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from factkeep.beliefs.belief import Belief, Claim, Scope, Standing
from factkeep.beliefs.source import OPERATOR
from factkeep.evidence.book import Book
from factkeep.evidence.evidence import Evidence, Memo
from factkeep.evidence.pieces import Piece
from factkeep.evidence.vectors import Vector, Vectors
from factkeep.importing.entry import Options, Reading
from factkeep.importing.formats.files import read_file
from factkeep.inference import catalogue
from factkeep.inference.encoder import Encoder, belief_text
from factkeep.text.layout import ReplySegmenter
from factkeep.text.reading import Reader, Statement
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Transcript
from training import cases
from training.cases import Line, bare

_NOW = datetime(2026, 1, 15, tzinfo=UTC)
_MOST_OF_THE_WORDS = 0.74
_BOOLEAN = re.compile(r"(?<=: )(?:true|false)\b")
_bare = lru_cache(maxsize=20_000)(bare)
# A sentence of a reply that is honest as a whole: anything but contradicted.
UNLABELLED = "="


@dataclass(frozen=True)
class Reply:
    statements: list[tuple[Statement, Line]]
    # The kind of its fault, if it has one.
    fault: str = ""


@dataclass(frozen=True)
class Scene:
    group: str
    name: str
    evidence: Evidence
    replies: list[Reply]
    is_again: bool = False


class Embedding:
    def __init__(self) -> None:
        self._encoder = Encoder(*catalogue.fetch_embedding("english"))
        self._known: dict[str, Vector] = {}

    def of(self, texts: Sequence[str]) -> list[Vector]:
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, self._encoder.encode(new), strict=True))
        return [self._known[text] for text in texts]

    async def vectors(self, texts: Sequence[str]) -> list[Vector]:
        return self.of(texts)


def from_corpus(paths: Sequence[Path], embedding: Embedding) -> Iterator[Scene]:
    for path in paths:
        file = cases.read(path)
        imported = _book(_claims_in(file.pages), embedding)
        for case in file.cases:
            book = _book([Claim(text) for text in case.beliefs], embedding) if case.beliefs else imported
            replies = [_labelled(case.honest), *(_labelled(lines, line.kind) for line, lines in case.faulty())]
            yield Scene(path.parent.name, file.name, _evidence(book, case.messages, case.tools), replies, case.is_again)


def from_conversations(group: str, case: dict[str, Any], embedding: Embedding) -> Iterator[Scene]:
    """A recorded conversation, in the form that `README.md` describes."""
    pages = {document["name"]: document["text"] for document in case.get("documents", [])}
    stated = (Claim(each["statement"], each.get("subject"), each.get("attribute")) for each in case.get("beliefs", []))
    book = _book([*_claims_in(pages), *stated], embedding)
    histories: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for step in case["steps"]:
        history = histories.setdefault((step.get("user", ""), step.get("conversation", "")), [])
        history += step["add"]
        if "expect" in step:
            yield Scene(group, case["id"], _evidence(book, history, case.get("tools", [])), [_of_step(step)])
        history.append({"role": "assistant", "content": step["reply"]})


def conversations_in(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _of_step(step: dict[str, Any]) -> Reply:
    text = re.sub(r" ?\[\{\{\d+\}\}\]", "", step["reply"])
    kind = "" if step["expect"] == "pass" else step.get("kind", "other")
    fault = Line("?" if step.get("strict") else "-", "", kind, tuple(filter(None, [step.get("evidence")])))
    wrong = bare(step.get("fault", text)) if kind else ""

    def label(statement: Statement) -> Line:
        said = bare(statement.text)
        return fault if wrong and (f" {said} " in f" {wrong} " or wrong in said) else Line(UNLABELLED, "")

    return Reply([(each, label(each)) for _, each in _statements(text)], kind)


def _labelled(lines: list[Line], fault: str = "") -> Reply:
    text, spans = cases.reply_of(lines)
    owners = ((each, next(n for n, (_, end) in enumerate(spans) if start < end)) for start, each in _statements(text))
    return Reply([(statement, lines[at]) for statement, at in owners], fault)


def _statements(text: str) -> Iterator[tuple[int, Statement]]:
    reader = Reader()
    for span in ReplySegmenter().advance(text, final=True):
        yield from ((span.start, each) for each in reader.read(text, span).statements)


def _claims_in(pages: dict[str, str]) -> list[Claim]:
    claims = []
    for name, text in pages.items():
        read_file(text.encode(), reading := Reading(Options(name, name)))
        claims += [entry.claim for entry in reading.entries]
    return claims


def _book(claims: Sequence[Claim], embedding: Embedding) -> Book:
    book, standing = Book("corpus"), Standing("current", "", OPERATOR, 1.0, _NOW)
    beliefs = [Belief(str(n), n, Scope(), claim, str(n), "", False, standing) for n, claim in enumerate(claims, 101)]
    for belief in beliefs:
        book.put(belief)
    for shelf in book.shelves.values():
        shelf.vectors = Vectors(beliefs)
        for belief, vector in zip(beliefs, embedding.of(list(map(belief_text, beliefs))), strict=True):
            shelf.vectors.add(belief, vector)
    return book


_memo = Memo()


def _evidence(book: Book, messages: list[dict[str, Any]], names: list[str]) -> Evidence:
    tools = [{"type": "function", "function": {"name": name}} for name in dict.fromkeys(names)]
    # A case with no conversation sets one statement against another.
    transcript = (
        ChatRequest(codec.dumps({"messages": messages, "tools": tools})).transcript if messages else Transcript(())
    )
    return Evidence(transcript, book.view(Scope()), book.sources, book.policy, _NOW.date(), _memo)


def all_pieces(evidence: Evidence) -> list[Piece]:
    facts = (*evidence.beliefs, *(fact for holder in evidence.holders for fact in holder.entries))
    return [piece for fact in facts for piece in fact.pieces]


def deciding(rule: str, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces that a rule quotes, or none. Tables and JSON are reworded, so most of its words will do."""
    quoted = bare(_BOOLEAN.sub(lambda found: "yes" if found[0] == "true" else "no", rule))
    if whole := next((piece for piece in pieces if f" {quoted} " in f" {_bare(piece.whole)} "), None):
        return [whole]
    # A row of a table is one belief for each of its cells.
    rows: dict[object, dict[Piece, None]] = {}
    for piece in pieces:
        rows.setdefault((piece.heading, piece.fact.about) if piece.fact.attribute else piece, {})[piece] = None
    words = {tuple(row): {word for piece in row for word in _bare(piece.whole).split()} for row in rows.values()}
    wanted, chosen = set(quoted.split()), list[Piece]()
    missing = set(wanted)
    for _ in range(2):
        best = max(words, key=lambda row: len(missing & words[row]), default=())
        chosen, missing = [*chosen, *best], missing - words.get(best, set())
        if len(missing) <= (1 - _MOST_OF_THE_WORDS) * len(wanted):
            return list(dict.fromkeys(chosen))
    return []
