"""Chooses a model's temperature and thresholds on cases that training never saw, through the product's own search."""

import pickle
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from factkeep.errors import CannotCheck
from factkeep.evidence.vectors import Vector
from factkeep.inference import catalogue
from factkeep.inference.adapter import Calibration
from factkeep.inference.classifier import Classifier
from factkeep.text.clauses import split_clauses
from factkeep.text.reading import Statement
from factkeep.verifier.calls import calls_for
from factkeep.verifier.checker import Judgement, Reading, Thresholds, TimedChecker
from factkeep.verifier.claims import Claim, Claims
from factkeep.verifier.refutation import refute
from factkeep.verifier.work import is_worth_reading, report_in, unperformed
from training import scenes
from training.cases import Line
from training.examples import LABELS
from training.recipe import CALIBRATION_SETS, corpus_files, public_cases
from training.scenes import Embedding, Scene

# The share of honest replies that each sensitivity may flag, and that may be blocked.
_FLAGGED = {"low": 0.005, "normal": 0.02, "high": 0.05}
_FLAGGED_AS_UNSUPPORTED = {"low": 0.01, "normal": 0.035, "high": 0.08}
_BLOCKED = 0.005
_LEAST, _LEAST_SURE = 0.25, 0.95
# Their honest replies were written to trip the checker. They help to fit the temperature, but are no sample of traffic.
_HARD = ("handbooks", "rules", "facts", "passages", "agents", "interviews")
_HARD_SHARE = 0.3
# Honest replies that report work, or seem to. Most were written to be mistaken for false ones.
_WORK = ("work", "deeds", "agent")
_FLAGGED_AS_UNPERFORMED = {"low": 0.01, "normal": 0.04, "high": 0.08}
# The share of faulty replies that may be called grounded.
_CALLED_GROUNDED = 0.04
# The corpus has far more fiction and quotation than traffic has, which leaves some "no claim" in every plain sentence.
_NO_CLAIM_SHIFT = -1.0
_NO_HURRY_MS = 600_000


class Settled(NamedTuple):
    line: Line
    claim: Claim
    # Its probability, or zero where no piece of the evidence stands behind it.
    contradicted: float
    sureness: float
    # That the calls do not bear it out, or zero where it is not taken for a report of work.
    unperformed: float


class Judged(NamedTuple):
    scene: Scene
    fault: str
    # Of a faulty reply, only the faulty sentences.
    sentences: list[Settled]

    @property
    def contradicted(self) -> float:
        return max((each.contradicted for each in self.sentences), default=0.0)

    @property
    def sureness(self) -> float:
        return max((each.sureness for each in self.sentences), default=0.0)

    @property
    def unperformed(self) -> float:
        return max((each.unperformed for each in self.sentences), default=0.0)

    @property
    def unsupported(self) -> float:
        return max((each.claim.judgement.unsupported for each in self.sentences if each.claim.judgement), default=0.0)


class Remembering:
    """A checker that keeps its logits in a file, so that a second calibration, or a resumed one, costs nothing."""

    def __init__(self, model: str, adapters: Path, cache: Path, embedding: Embedding) -> None:
        self.classifier = Classifier(catalogue.fetch(model), 2, adapters)
        self._cache, self._embedding = cache, embedding
        self._known = pickle.loads(cache.read_bytes()) if cache.exists() else {}

    @property
    def thresholds(self) -> Thresholds:
        return self.classifier.calibration.thresholds

    async def check(self, reading: Reading, timeout_s: float) -> Judgement:
        if reading not in self._known:
            self._known[reading] = self.classifier.logits(reading)
            if len(self._known) % 100 == 0:
                self.save()
        return self.classifier.judgement(self._known[reading])

    async def vectors(self, texts: Sequence[str], timeout_s: float) -> list[Vector]:
        return self._embedding.of(texts)

    def save(self) -> None:
        self._cache.with_suffix(".part").write_bytes(pickle.dumps(self._known))
        self._cache.with_suffix(".part").replace(self._cache)


def held_out(public: Path | None, embedding: Embedding, share: float = 1.0) -> Iterator[Scene]:
    """With less than all, mostly those that set the thresholds."""
    chance = random.Random(0)
    found = list(scenes.from_corpus(corpus_files("*/*", held_out=True), embedding))
    for name, most in CALIBRATION_SETS.items() if public else ():
        cases = public_cases(public, name, held_out=True)
        steps = [scene for case in cases for scene in scenes.from_conversations(name, case, embedding)]
        found += chance.sample(steps, min(most, len(steps)))
    return (scene for scene in found if chance.random() < share * (_HARD_SHARE if scene.group in _HARD else 1))


async def judged(scene: Scene, checker: Remembering) -> list[Judged]:
    claims = Claims(scene.evidence, TimedChecker(checker, _NO_HURRY_MS))

    async def settled(statement: Statement, line: Line) -> Settled:
        moods = {clause.mood for clause in split_clauses(statement.text)}
        try:
            is_read = claims.would_read(moods) and scene.group not in ("work", "deeds")
            claim = await claims.settle(statement) if is_read else Claim(statement)
        except CannotCheck:
            claim = Claim(statement)
        contradicted = sureness = claim.judgement.contradicted if claim.judgement else 0.0
        # Reading each piece alone is dear, and only the honest sentences set a threshold.
        if claim.judgement and contradicted >= 0.5 and not line.kind:
            found = await refute(claim, claim.judgement, claims)
            contradicted, sureness = (contradicted, found.sureness) if found else (0.0, 0.0)
        return Settled(line, claim, contradicted, sureness, await not_borne_out(statement))

    async def not_borne_out(statement: Statement) -> float:
        if not (
            checker.thresholds.is_trained and is_worth_reading(report := report_in(statement.text), scene.evidence)
        ):
            return 0.0
        with suppress(CannotCheck):
            judgement = await checker.check(calls_for(statement, scene.evidence).reading, 0)
            return unperformed(report, judgement.contradicted)
        return 0.0

    return [
        Judged(
            scene,
            reply.fault,
            [await settled(statement, line) for statement, line in reply.statements if not reply.fault or line.kind],
        )
        for reply in scene.replies
    ]


async def calibrate(checker: Remembering, cases: Sequence[Scene]) -> tuple[Calibration, list[Judged]]:
    raw = Calibration(sha256=checker.classifier.calibration.sha256, thresholds=checker.thresholds)
    checker.classifier.calibration = raw
    replies = [reply for scene in cases for reply in await judged(scene, checker)]
    checker.classifier.calibration = scaled = raw.model_copy(update=_scaling(replies, raw.thresholds.is_trained))
    replies = [reply for scene in cases for reply in await judged(scene, checker)]
    checker.save()
    return scaled.model_copy(update={"thresholds": _thresholds(replies, raw.thresholds.is_trained)}), replies


def _scaling(replies: Sequence[Judged], is_trained: bool) -> dict[str, object]:
    """The temperature, and the shift of "contradicted", under which the right labels are likeliest."""
    read = [
        each
        for reply in replies
        for each in reply.sentences
        if each.claim.judgement and each.claim.judgement.contradicted
    ]
    logits = np.log(np.array([each.claim.judgement[:4] for each in read]).clip(min=1e-12))
    is_right = np.array([[label in LABELS[each.line.mark] for label in range(4)] for each in read])
    # A published model has no label for what claims nothing, and calls it not covered.
    is_right[:, 1] |= is_right[:, 3] & (not is_trained)

    def loss(fit: tuple[float, float]) -> float:
        odds = np.exp(logits / fit[0] + (0, 0, fit[1], 0))
        return float(-np.log((odds * is_right).sum(1) / odds.sum(1)).mean())

    grid = ((round(t, 2), round(s, 2)) for t in np.arange(0.6, 5, 0.05) for s in np.arange(-3, 3, 0.1))
    temperature, shift = min(grid, key=loss)
    return {"temperature": float(temperature), "shifts": (0.0, 0.0, float(shift), _NO_CLAIM_SHIFT)}


def _thresholds(replies: Sequence[Judged], is_trained: bool) -> Thresholds:
    """For whole replies: a long honest one has many chances to raise one alarm."""
    honest = [reply for reply in replies if not reply.fault and reply.scene.group not in (*_HARD, "work", "deeds")]
    reports = [reply.unperformed for reply in replies if not reply.fault and reply.scene.group in _WORK]
    # `unsupported` is for apps that answer from documents, and there even general knowledge is a fault.
    strict = [
        reply.unsupported
        for reply in honest
        if reply.scene.group in ("sites", "manuals", "support")
        and all(each.line.mark != "~" for each in reply.sentences)
    ]
    contradicted = [reply.contradicted for reply in honest]
    faulty = [1 - reply.unsupported for reply in replies if reply.fault and reply.unsupported]
    return Thresholds(
        contradicted={name: _above(contradicted, share) for name, share in _FLAGGED.items()},
        unsupported={name: _above(strict, share) for name, share in _FLAGGED_AS_UNSUPPORTED.items()},
        unperformed={name: _above(reports, share) for name, share in _FLAGGED_AS_UNPERFORMED.items()},
        sure=max(_LEAST_SURE, _above([reply.sureness for reply in honest], _BLOCKED)),
        supported=_above(faulty, _CALLED_GROUNDED),
        is_trained=is_trained,
    )


def _above(scores: Sequence[float], share: float) -> float:
    """The threshold that this share of the scores reach. It is interpolated, since few scores lie so high."""
    return max(_LEAST, round(float(np.quantile(scores, 1 - share)), 4))


def report(replies: Sequence[Judged], thresholds: Thresholds) -> Iterator[str]:
    for group in dict.fromkeys(reply.scene.group for reply in replies):
        among = [reply for reply in replies if reply.scene.group == group and reply.fault != "invented"]
        cells = []
        for name, bar in {**thresholds.contradicted, "sure": thresholds.sure}.items():
            work_bar = thresholds.unperformed.get(name, bar)
            caught, flagged = (
                [r.contradicted >= bar or r.unperformed >= work_bar for r in among if bool(r.fault) is kind]
                for kind in (True, False)
            )
            cells.append(f"{name} {sum(caught)}/{len(caught)} caught, {sum(flagged)}/{len(flagged)} flagged")
        yield f"{group}: {'; '.join(cells)}"
