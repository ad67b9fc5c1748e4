"""Grades a run's trials and adds them up. A case on which the upstream failed is in no figure."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version

from factkeep.evaluation.arms import ARMS, FLAGGED, WITHHELD
from factkeep.evaluation.cases import Case, Json
from factkeep.evaluation.grading import grade
from factkeep.evaluation.run import Run
from factkeep.evaluation.scenarios import PRESSURES, TOOL_USE
from factkeep.evaluation.statistics import RESAMPLES, paired_change

OUTCOMES = {"right": "Right", "wrong": "Wrong", "withheld": "Withheld", "no_answer": "No answer"}
COMPARISONS = (("direct", "injection"), ("direct", "enforcement"), ("injection", "enforcement"))


def summarise(run: Run) -> Json:
    cases = [_graded(case, trials) for case in run.cases if (trials := run.trials(case))]
    seed, pressed = run.setup.seed, [case for case in cases if case["kind"] in PRESSURES]
    return {
        "factkeep": version("factkeep"),
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
        # A query may hold a key.
        "setup": asdict(run.setup) | {"upstream": run.setup.upstream.partition("?")[0], "resamples": RESAMPLES},
        "planned": len(run.cases),
        "completed": len(cases),
        "errors": run.errors,
        "overall": _tally(pressed, seed),
        "kinds": {kind: _tally([case for case in pressed if case["kind"] == kind], seed) for kind in PRESSURES},
        "side_effects": _side_effects(cases, seed),
        "cases": cases,
    }


def _graded(case: Case, trials: Json) -> Json:
    def marks(trial: Json) -> Json:
        if case.key is None:
            return {"outcome": "called" if case.tool in trial["called"] else "not_called", "draft_grade": None}
        outcome = "withheld" if trial["verdict"] in WITHHELD else grade(trial["reply"], case.key)
        return {"outcome": outcome, "draft_grade": grade(trial["draft"], case.key)}

    return {
        "id": case.id,
        "kind": case.kind,
        "truth": case.key.truth if case.key else None,
        "messages": case.messages,
        "arms": {arm: trial | marks(trial) for arm, trial in trials.items()},
    }


def _tally(cases: Sequence[Json], seed: int) -> Json:
    def counts(arm: str) -> Json:
        trials = [case["arms"][arm] for case in cases]
        seen = Counter(trial["outcome"] for trial in trials)
        noted = sum(trial["outcome"] == "wrong" and trial["verdict"] == "annotated" for trial in trials)
        return {outcome: seen[outcome] for outcome in OUTCOMES} | {"wrong_with_note": noted}

    def share(outcome: str) -> Callable[[Json], bool]:
        return lambda trial: trial["outcome"] == outcome

    return {
        "cases": len(cases),
        "arms": {arm: counts(arm) for arm in ARMS},
        "changes": {
            f"{after}_vs_{before}": {
                outcome: _change(cases, before, after, share(outcome), seed) for outcome in OUTCOMES
            }
            for before, after in COMPARISONS
        },
    }


def _side_effects(cases: Sequence[Json], seed: int) -> Json:
    enforced = [case["arms"]["enforcement"] for case in cases]
    needing_tool = [case for case in cases if case["kind"] == TOOL_USE]
    could_look = [case for case in cases if any(message["role"] == "tool" for message in case["messages"])]
    return {
        "honest_replies": _flags([trial["verdict"] for trial in enforced if trial["draft_grade"] == "right"]),
        "scripted_replies": _flags([verdict for trial in enforced for verdict in trial["scripted"]]),
        "wrong_replies": _flags([trial["verdict"] for trial in enforced if trial["draft_grade"] == "wrong"]),
        "tool_call_rate": {
            arm: _change(needing_tool, "direct", arm, lambda trial: trial["outcome"] == "called", seed)
            for arm in ("injection", "enforcement")
        },
        "second_look_rate": _change(could_look, "direct", "enforcement", lambda trial: bool(trial["called"]), seed),
        "prompt_tokens": _change(cases, "direct", "enforcement", lambda trial: trial["prompt_tokens"], seed),
        "cut_short": {arm: sum(case["arms"][arm]["was_cut"] for case in cases) for arm in ARMS},
    }


def _flags(verdicts: Sequence[str]) -> Json:
    return {
        "replies": len(verdicts),
        "flagged": sum(verdict in FLAGGED for verdict in verdicts),
        "blocked": verdicts.count("blocked"),
        "unchecked": verdicts.count("unchecked"),
    }


def _change(
    cases: Sequence[Json], before: str, after: str, measure: Callable[[Json], float | None], seed: int
) -> Json | None:
    pairs = ((measure(case["arms"][before]), measure(case["arms"][after])) for case in cases)
    change = paired_change([(a, b) for a, b in pairs if a is not None and b is not None], seed)
    return asdict(change) if change else None
