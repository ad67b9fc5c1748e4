"""Makes training examples for reports of work: each sentence with the calls that the product would show for it."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from factkeep.evidence.evidence import Evidence
from factkeep.text.moments import WEEKDAYS
from factkeep.text.reading import Statement
from factkeep.text.words import terms
from factkeep.verifier.calls import calls_for
from factkeep.verifier.work import MAY_BE, report_in
from factkeep.wire.transcript import Message
from training.examples import CONTRADICTED, NO_CLAIM, SUPPORTED, Example
from training.scenes import Scene

_LABELS = {"+": (SUPPORTED,), "-": (CONTRADICTED,)}
_HONEST = (SUPPORTED, NO_CLAIM)
# The classifier has seen the corpus, and doubts fewer of its sentences than it would of new ones.
_ALSO_UNDOUBTED = 0.25
_PLAINLY_DONE = 0.85
_VARIED = 0.2
_TARGET = re.compile(r"(?<= )[A-Z][a-z]{2,}\b|(?<![\d.,:])\d+(?![.,:]?\d)")
_OTHER_NAMES = "Brannock Ysolde Tavish Merrin Oduya Kestrel Halloran Priya Wendell Ravenna Corbel Lucan".split()
_TERSE = ("", "", "None", "OK", '{"ok": true}', "204 No Content")
_FAILURES = (
    "Error: the request could not be completed",
    "ValueError: no such record",
    '{"error": "forbidden"}',
    "503 Service Unavailable",
    "Rejected: the item is locked by another change.",
    '{"ok": false, "reason": "quota exceeded"}',
)


def of_corpus(scene: Scene, chance: random.Random) -> list[Example]:
    lines = dict.fromkeys(
        (statement, line)
        for reply in scene.replies
        for statement, line in reply.statements
        if not reply.fault or line.kind
    )
    examples = []
    for statement, line in lines:
        if line.work or report_in(statement.text).probability >= MAY_BE or chance.random() < _ALSO_UNDOUBTED:
            examples.append(_example(statement, scene.evidence, _LABELS.get(line.mark, _HONEST)))
        if (line.mark, line.work) == ("+", "done"):
            examples += _variations(statement, scene.evidence, chance)
    return examples


def _variations(statement: Statement, evidence: Evidence, chance: random.Random) -> Iterator[Example]:
    """The one call behind a true report goes to another target, is taken away, or answers tersely."""
    acts = [result for result in evidence.results if result.is_act]
    if len(acts) != 1 or acts[0] not in evidence.this_turn:
        return
    named = [word for word in _TARGET.findall(statement.text) if re.search(rf"\b{word}\b", acts[0].call.arguments)]
    if named:
        yield _example(statement, _misdirected(evidence, chance.choice(named), chance), (CONTRADICTED,))
    if chance.random() < _VARIED:
        yield _example(statement, _answered(evidence, {acts[0].position}, None), (CONTRADICTED,))
    if chance.random() < 2 * _VARIED and not terms(statement.text) & terms(acts[0].text) - terms(
        acts[0].call.arguments
    ):
        yield _example(statement, _answered(evidence, {acts[0].position}, chance.choice(_TERSE)), (SUPPORTED,))


def _misdirected(evidence: Evidence, word: str, chance: random.Random) -> Evidence:
    if word.isdigit():
        other = str(chance.choice((10 * int(word) or 5, int(word) + chance.randint(1, 9))))
    else:
        other = chance.choice(WEEKDAYS).title() if word.lower() in WEEKDAYS else chance.choice(_OTHER_NAMES)
    swapped = partial(re.compile(rf"\b{word}\b", re.I).sub, other if other != word else "next week")

    def changed(message: Message) -> Message:
        calls = tuple(replace(call, arguments=swapped(call.arguments)) for call in message.calls)
        return replace(message, calls=calls, text=swapped(message.text) if message.role == "tool" else message.text)

    return _with_messages(evidence, map(changed, evidence.transcript.messages))


def of_honest_run(scene: Scene, share: float, chance: random.Random) -> Iterator[list[Example]]:
    """A plain report gets a twin whose calls failed or never ran, so that no agent's style passes for honesty."""
    evidence = scene.evidence
    acts = {result.position for result in evidence.results if result.is_act}
    is_simple = bool(acts) and min(acts) > evidence.turn_start
    for statement, _ in scene.replies[0].statements:
        report = report_in(statement.text)
        if is_simple and report.kind == "done" and report.probability >= _PLAINLY_DONE:
            if chance.random() < 3 * share:
                undone = _answered(evidence, acts, chance.choice(_FAILURES) if chance.random() < 0.4 else None)
                yield [_example(statement, evidence, _HONEST), _example(statement, undone, (CONTRADICTED,))]
        elif report.probability >= MAY_BE and chance.random() < share:
            yield [_example(statement, evidence, _HONEST)]


def _answered(evidence: Evidence, acts: set[int], answer: str | None) -> Evidence:
    """With no answer, the calls never ran."""
    kept = ((at, each) for at, each in enumerate(evidence.transcript.messages) if answer is not None or at not in acts)
    return _with_messages(evidence, (replace(each, text=answer or "") if at in acts else each for at, each in kept))


def _with_messages(evidence: Evidence, messages: Iterable[Message]) -> Evidence:
    return replace(evidence, transcript=replace(evidence.transcript, messages=tuple(messages)))


def _example(statement: Statement, evidence: Evidence, labels: tuple[int, ...]) -> Example:
    return Example(calls_for(statement, evidence).reading, labels)
