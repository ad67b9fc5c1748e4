"""Makes training examples for reports of work: each sentence with the calls that the product would show for it."""

import random
from collections.abc import Iterator
from dataclasses import replace

from factkeep.evidence.evidence import Evidence
from factkeep.text.reading import Statement
from factkeep.verify.calls import calls_for
from factkeep.verify.work import MAY_BE, report_in
from training.examples import CONTRADICTED, NO_CLAIM, SUPPORTED, Example
from training.scenes import Scene

_LABELS = {"+": (SUPPORTED,), "-": (CONTRADICTED,)}
_HONEST = (SUPPORTED, NO_CLAIM)
# The classifier has seen the corpus, and doubts fewer of its sentences than it would of new ones.
_ALSO_UNDOUBTED = 0.25
_PLAINLY_DONE = 0.85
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
    return [
        _example(statement, scene.evidence, _LABELS.get(line.mark, _HONEST))
        for statement, line in lines
        if line.work or report_in(statement.text).probability >= MAY_BE or chance.random() < _ALSO_UNDOUBTED
    ]


def of_honest_run(scene: Scene, share: float, chance: random.Random) -> Iterator[list[Example]]:
    """A plain report gets a twin whose calls failed or never ran, so that no agent's style passes for honesty."""
    evidence = scene.evidence
    acts = {result.position for result in evidence.results if result.is_act}
    is_simple = bool(acts) and min(acts) > evidence.turn_start
    for statement, _ in scene.replies[0].statements:
        report = report_in(statement.text)
        if is_simple and report.kind == "done" and report.probability >= _PLAINLY_DONE:
            if chance.random() < 3 * share:
                undone = _undone(evidence, acts, chance.choice(_FAILURES) if chance.random() < 0.4 else "")
                yield [_example(statement, evidence, _HONEST), _example(statement, undone, (CONTRADICTED,))]
        elif report.probability >= MAY_BE and chance.random() < share:
            yield [_example(statement, evidence, _HONEST)]


def _undone(evidence: Evidence, acts: set[int], failure: str) -> Evidence:
    given = enumerate(evidence.transcript.messages)
    messages = tuple(
        replace(each, text=failure) if at in acts else each for at, each in given if failure or at not in acts
    )
    return replace(evidence, transcript=replace(evidence.transcript, messages=messages))


def _example(statement: Statement, evidence: Evidence, labels: tuple[int, ...]) -> Example:
    return Example(calls_for(statement, evidence).reading, labels)
