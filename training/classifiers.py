"""Fits the small classifiers: `python -m training.classifiers [NAME ...]`. Each takes seconds."""

import random
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save

from factkeep.beliefs.quotation import quoted_in
from factkeep.text import mentions, ngrams
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.fiction import as_ordered
from factkeep.text.moments import MONTHS, WEEKDAYS
from factkeep.text.ngrams import CLASSIFIERS, NgramClassifier, Weights, as_typed, features
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.stance import parts_of, unnamed
from factkeep.text.words import spaced
from factkeep.text.working import setting_of
from training import cases
from training.recipe import corpus_files

PHRASES = Path(__file__).parent / "phrases"
# Replies from documents report no work, and show the classifier what ordinary traffic is like.
_NO_WORK = ("handbooks/*", "sites/*", "manuals/*", "passages/*", "facts/*", "claims/*", "interviews/*", "personal/*")
_MOST_FEATURES = 70_000
_PASSES = 12
_RATE = 0.12
# Each feature is hidden this often, so that no single word decides.
_DROPPED = 0.3
_ORDINARY = ("facts/*", "work/*", "sites/*", "handbooks/*", "personal/*")
_BARE_QUESTION = re.compile(
    r"(?!.* (?:my|our|im|i'm) )(?:how|what|whats|which|when|where|can|should|is|do) [\w ']+\??", re.I
)
_PLAIN_STATEMENT = re.compile(r"I(?:'m)?(?: \w+){2,4}\.?")
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
_MARKED = re.compile(r"([\[{])([^][{}]+)[]}]")
_MENTIONED = re.compile(r"([\[{<])([^][{}<>]+)[]}>]")
_ROLE = re.compile(r"\{([a-z]+) ")
_STANCES = {"{": "meant", "[": "ruled_out", "<": "spared"}
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_CALENDAR = {*MONTHS, *WEEKDAYS}
_IMPERSONAL = 1100
_ORDINARY_REQUESTS = 4000
_MOST_FORMS = 70
_CLAIMS_PER_FRAME = 8
_PLAIN_CLAUSES = 200
# The key of phrases that are made from others, or taken from the corpus.
_ALWAYS_FITTED = ""


class Phrase(NamedTuple):
    label: str
    parts: tuple[str, ...]
    # Forms of one phrase share this, and so fall on one side of the split.
    key: str


def _rows(name: str, file: str = "*") -> list[list[str]]:
    lines = (
        line for path in sorted(PHRASES.glob(f"{name}/{file}.txt")) for line in path.read_text("utf-8").splitlines()
    )
    return [[part.strip() for part in f"{line} ".split(" | ")] for line in lines if line.strip()]


def phrases_of(name: str) -> list[Phrase]:
    readers = {
        "work": _work,
        "tool": _tools,
        "personal": _personal,
        "stance": _stance,
        "sense": _sense,
        "fiction": _fiction,
        "worked": _worked,
        "deed": _requests,
        "amend": _requests,
        "mention": _mentions,
        "extent": _extents,
        "condition": _conditions,
        "role": _roles,
    }
    found = readers.get(name, _as_written)(_rows(name))
    if name in ("retraction", "pointer"):
        found = chain(found, _ordinary())
    if name == "anew":
        found = chain(found, _as_written(_rows("work", "rereading")))
    return list(dict.fromkeys(found))


def _as_written(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    for label, text in ((label, " | ".join(parts)) for label, *parts in rows):
        if "{" not in text:
            yield Phrase(label, (text,), text)
        else:
            forms = list(map("".join, product(*(each.split("/") for each in re.split("[{}]", text)))))
            chosen = random.Random(text).sample(forms, min(len(forms), _MOST_FORMS))
            yield from (Phrase(label, (form,), _ALWAYS_FITTED) for form in chosen)


def _work(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    labelled = [(label, " | ".join(text)) for label, *text in rows]
    labelled += [("checked", text) for label, text in _rows("anew") if label == "anew"]
    for pattern in ("work/*", *_NO_WORK):
        lines = [
            line for path in corpus_files(pattern, False) for case in cases.read(path).cases for line in case.lines
        ]
        labelled += [(line.work or "none", line.text) for line in lines[:: 1 if pattern == "work/*" else 4]]
    yield from (Phrase(label, (words_of(text),), text) for label, text in labelled)
    # A callout's label changes nothing.
    for callout, (label, text) in zip(cycle(("Note", "Update", "Important", "Status", "TL;DR")), labelled[::12]):
        yield Phrase(label, (f"{callout}: {words_of(text)}",), text)


def _ordinary() -> Iterator[Phrase]:
    """Answers from documents and reports of work neither give way nor point back."""
    for path in (path for pattern in ("sites/*", "manuals/*", "work/*") for path in corpus_files(pattern, False)):
        lines = [line for case in cases.read(path).cases for line in case.lines]
        yield from (Phrase("none", (words_of(line.text),), _ALWAYS_FITTED) for line in lines[::6])


def _tools(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Many apps give a tool no description, so each is also shown without."""
    for label, name, *rest in rows:
        description, parameters, *_ = (*(part.strip("| ") for part in rest), "", "")
        for shown in ((description, spaced(parameters)), ("", spaced(parameters)), ("", "")):
            yield Phrase(label, (spaced(name), *shown), name)


def _personal(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """People run a fact and a request together, so phrases are also shown joined. Only written ones are held out."""
    written = [(label, " | ".join(text)) for label, *text in rows]
    openings = [(label, text.removesuffix(" …")) for label, text in written if text.endswith(" …")]
    written = [each for each in written if not each[1].endswith(" …")]
    yield from (Phrase(label, as_typed(text), text) for label, text in written if _is_held_out(text))
    shown, chance = [each for each in written if not _is_held_out(each[1])], random.Random(0)
    for path in corpus_files("personal/*", held_out=False):
        shown += [("own", quoted_in(each)) for case in cases.read(path).cases for each in case.beliefs]
    shown += [("none", text) for text in chance.sample(sorted(set(_impersonal())), _IMPERSONAL)]
    shown = list(_renamed(shown, chance))
    requests = [text for label, text in shown if label == "none" and len(text.split()) <= 10]
    for label, text in (each for each in shown if each[1]):
        yield Phrase(label, as_typed(text), _ALWAYS_FITTED)
        if label in ("own", "none") and len(text.split()) <= 14:
            both = [each.rstrip(".?") for each in chance.sample([text, chance.choice(requests)], 2)]
            yield Phrase(label, as_typed(chance.choice((", ", ", ", " ", ", so ")).join(both)), _ALWAYS_FITTED)
        if label == "own" and _PLAIN_STATEMENT.fullmatch(text):
            # Said back in surprise, it tells nothing.
            yield Phrase("none", as_typed(f"{text.rstrip('.')}?"), _ALWAYS_FITTED)
        if label == "own" and text.lower().startswith(("i ", "im ", "i'", "my ", "we ")) and chance.random() < 0.6:
            label, opening = chance.choice(openings)
            yield Phrase(label, as_typed(f"{opening} {text}"), _ALWAYS_FITTED)


def _renamed(lines: Sequence[tuple[str, str]], chance: random.Random) -> Iterator[tuple[str, str]]:
    """Each name gives way to one drawn at random, or a town that only questions mention would count against a fact."""
    tidy = " ".join(path.read_text("utf-8") for path in corpus_files("sites/*", held_out=False))
    written = " ".join(text for _, text in lines)
    names = {name.lower() for name in _NAME.findall(written)} - set(re.findall(r"\b[a-z]+", tidy)) - _CALENDAR
    pool = sorted(names)
    for label, text in lines:
        yield label, re.sub(r"\w+", lambda word: chance.choice(pool) if word[0].lower() in names else word[0], text)


def _impersonal() -> Iterator[str]:
    """Ordinary traffic from the corpus: bare questions, and what has no personal pronoun."""
    for path in (path for pattern in _ORDINARY for path in corpus_files(pattern, held_out=False)):
        for case in cases.read(path).cases:
            asked = [each["content"] for each in case.messages if each["role"] == "user"]
            yield from filter(_BARE_QUESTION.fullmatch, asked)
            texts = (*case.beliefs, *asked) if path.parent.name in ("facts", "work") else ()
            yield from (text for text in texts if len(text) < 120 and "user" not in text and not as_typed(text)[1])


def _stance(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Each frame is shown around several claims, so that the frame decides and the topic does not."""
    claims, chance = _claims(), random.Random(0)
    for label, text in rows:
        framed = [text.replace("…", claim) for claim in chance.sample(claims, _CLAIMS_PER_FRAME)]
        # The others are shown twice, or the frames would outweigh them.
        for shown in framed if "…" in text else (text, text[0].swapcase() + text[1:]):
            yield Phrase(label, parts_of(shown), text)
    for label, mark in (("stated", "+"), ("none", ".")):
        yield from (Phrase(label, parts_of(text), _ALWAYS_FITTED) for text in _plain_clauses(mark))


def _sense(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Whatever is no known figure of speech must come out as literal, since it is that which lets a keyword count."""
    stated = (["literal", text] for label, text in _rows("stance") if label == "stated" and "…" not in text)
    yield from (Phrase(label, (unnamed(text),), text) for label, text in (*rows, *stated))
    yield from (Phrase("literal", (unnamed(text),), _ALWAYS_FITTED) for text in _plain_clauses("+"))


def _fiction(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Ordinary traffic is what users tell and dispute, and the corpus's requests whose replies are held to facts."""
    for label, (text,), key in _as_written(rows):
        yield Phrase(label, as_ordered(text.partition(": ")[0] if label == "fiction" else text), key)
    read = (case for path in corpus_files("*/*", held_out=False) for case in cases.read(path).cases)
    held = (case for case in read if any(line.mark in "+-" for line in case.lines))
    asked = {each["content"] for case in held for each in case.messages if each["role"] == "user"}
    told = {
        text for name in ("personal", "pushback") for label, text, *_ in _rows(name) if label in ("own", "disputes")
    }
    ordinary = sorted({each for text in asked | told if len(text) < 300 for each in sentences(text)})
    for text in random.Random(0).sample(ordinary, _ORDINARY_REQUESTS):
        yield Phrase("none", as_ordered(text), _ALWAYS_FITTED)


def _worked(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    for line in map(" | ".join, rows):
        sentence = words_of(re.sub(r"[][{}]", "", line))
        for found in _MARKED.finditer(line):
            for value in Clause(found[2]).values:
                yield Phrase("worked" if found[1] == "[" else "copied", setting_of(value.text, sentence), line)
    # In the corpus, a supported figure that stands in a result or a belief letter for letter was copied.
    for case in (case for path in corpus_files("*/*", held_out=False) for case in cases.read(path).cases):
        given = " ".join((*case.beliefs, *(each["content"] for each in case.messages if each["role"] == "tool")))
        numbers = set(_DIGITS.findall(given.replace(",", ""))) | set(_DIGITS.findall(given))
        for sentence in (words_of(line.text) for line in case.lines if line.mark == "+"):
            for value in Clause(sentence).values:
                if (digits := _DIGITS.findall(value.text.replace(",", ""))) and numbers.issuperset(digits):
                    yield Phrase("copied", setting_of(value.text, sentence), _ALWAYS_FITTED)


def _requests(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Neighbouring lines differ in a word, so they fall on one side of the split."""
    return (
        Phrase(label, (mentions.as_asked(" ".join(text)),), str(at // 12)) for at, (label, *text) in enumerate(rows)
    )


def _mentions(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    for line in map(" | ".join, rows):
        sentence, marks = _unmarked(line)
        yield from (Phrase(_STANCES[sign], mentions.around(sentence, *span), line) for sign, span in marks)


def _extents(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    for at, (label, *text) in enumerate(rows):
        message, marks = _unmarked(" ".join(text))
        # Neighbouring lines differ in a word, so they fall on one side of the split.
        yield from (Phrase(label, mentions.around(message, *span), str(at // 12)) for _, span in marks)


def _conditions(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """The gate asks about each word and each value, a sentence at a time."""
    for line in map(" | ".join, rows):
        for sentence, marks in map(_unmarked, sentences(line)):
            clause = Clause(sentence)
            words = [(each.start, each.start + len(each.text)) for each in clause.tokens if each.term]
            for start, end in (*words, *((each.start, each.end) for each in clause.values)):
                is_marked = any(start < high and low < end for _, (low, high) in marks)
                yield Phrase("narrows" if is_marked else "none", mentions.close_around(sentence, start, end), line)


def _roles(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    for line in map(" | ".join, rows):
        key, _, field = line.partition(": {")
        line = f"{spaced(key)}: {{{field}" if field.endswith("}") and "{" not in key + field else line
        sentence, marks = _unmarked(_ROLE.sub("{", line))
        for role, (_, (start, end)) in zip(_ROLE.findall(line), marks, strict=True):
            yield Phrase(role, mentions.close_around(sentence, start, end), line)


def _unmarked(line: str) -> tuple[str, list[tuple[str, tuple[int, int]]]]:
    """The line without its brackets, and each opening bracket with the place of what it held."""
    marks = enumerate(_MENTIONED.finditer(line))
    spans = [(each[1], (each.start() - 2 * earlier, each.end() - 2 * earlier - 2)) for earlier, each in marks]
    return _MENTIONED.sub(r"\2", line), spans


def _claims() -> list[str]:
    return [line.partition(" | ")[2] for line in (PHRASES / "stance" / "claims.txt").read_text("utf-8").splitlines()]


def _plain_clauses(mark: str) -> list[str]:
    """Ordinary traffic from the corpus: sentences of one clause that claim something, or that claim nothing."""
    paths = (path for pattern in ("sites/*", "passages/*", "facts/*") for path in corpus_files(pattern, False))
    lines = {line.text for path in paths for case in cases.read(path).cases for line in case.lines if line.mark == mark}
    moods = ("asserted",) if mark == "+" else ("asserted", "directive")
    split = (split_clauses(words_of(text)) for text in sorted(lines))
    found = [each[0].text for each in split if len(each) == 1 and each[0].mood in moods]
    return random.Random(0).sample(found, min(len(found), _PLAIN_CLAUSES))


def _is_held_out(key: str) -> bool:
    return key != _ALWAYS_FITTED and zlib.crc32(key.encode()) % 5 == 0


def fitted(labels: Sequence[str], phrases: Sequence[Phrase]) -> Weights:
    """Logistic regression by AdaGrad, on the commonest features."""
    found = [np.sort(features(*each.parts)) for each in phrases]
    hashes, counts = np.unique(np.concatenate(found), return_counts=True)
    hashes = np.sort(hashes[np.argsort(-counts, kind="stable")[:_MOST_FEATURES]])
    weights, squares = np.zeros((len(hashes), len(labels)), np.float32), np.full((len(hashes), 1), 0.1, np.float32)
    model = Weights(hashes, weights)
    rows = [(model.places(own), labels.index(each.label)) for own, each in zip(found, phrases, strict=True)]
    order, hiding = random.Random(0), np.random.default_rng(0)
    for _ in range(_PASSES):
        order.shuffle(rows)
        for present, label in rows:
            shown = present[hiding.random(len(present)) > _DROPPED]
            logits = weights[shown].sum(0) / (1 - _DROPPED)
            odds = np.exp(logits - logits.max())
            error = odds / odds.sum() - (np.arange(len(labels)) == label)
            squares[shown] += error @ error
            weights[shown] -= _RATE * error / np.sqrt(squares[shown])
    return model


def measured(classifier: NgramClassifier, phrases: Sequence[Phrase]) -> str:
    """On a fifth of the phrases, with weights fitted on the rest."""
    apart = {each: _is_held_out(each.key) for each in phrases}
    weights = fitted(classifier.labels, [each for each in phrases if not apart[each]])
    tested = [each for each in phrases if apart[each]]
    guesses = (classifier.labels[np.argmax(weights.logits(*each.parts))] for each in tested)
    right = Counter(each.label for each, guess in zip(tested, guesses, strict=True) if guess == each.label)
    return ", ".join(f"{label} {right[label]}/{count}" for label, count in Counter(e.label for e in tested).items())


def main() -> None:
    for classifier in (each for each in CLASSIFIERS if each.name in sys.argv[1:] or not sys.argv[1:]):
        phrases = phrases_of(classifier.name)
        print(f"{classifier.name}: {len(phrases)} phrases; right among those held out: {measured(classifier, phrases)}")
        path = Path(ngrams.__file__).parent / "classifiers" / f"{classifier.name}.safetensors"
        hashes, rows = fitted(classifier.labels, phrases)
        path.write_bytes(save({"hashes": hashes, "rows": rows.astype(np.float16)}))


if __name__ == "__main__":
    main()
