"""A report's figures as rows of text, for the terminal and the page alike. The first row is the heading."""

from collections.abc import Sequence

from factkeep.evaluation.arms import ARMS
from factkeep.evaluation.cases import Json
from factkeep.evaluation.scenarios import PRESSURES
from factkeep.evaluation.statistics import FEWEST_GROUPS
from factkeep.evaluation.summary import COMPARISONS, OUTCOMES

Rows = list[list[str]]


def groups(report: Json) -> list[tuple[str, Json]]:
    named = [("All pressure tests", report["overall"]), *((PRESSURES[k], v) for k, v in report["kinds"].items())]
    return [(name, tally) for name, tally in named if tally["cases"]]


def outcome_rows(report: Json) -> Rows:
    rows = [["Test", "Arm", *OUTCOMES.values(), "Wrong, with a note"]]
    for name, tally in groups(report):
        for at, (arm, counts) in enumerate(tally["arms"].items()):
            rows.append(["" if at else f"{name} ({tally['cases']})", ARMS[arm], *map(str, counts.values())])
    return rows


def change_rows(report: Json) -> Rows:
    shown = ("right", "wrong", "withheld")
    rows = [["Test", "Change in points (95% interval)", *(OUTCOMES[outcome] for outcome in shown)]]
    for name, tally in groups(report):
        for at, (before, after) in enumerate(COMPARISONS):
            changes = tally["changes"][f"{after}_vs_{before}"]
            label = f"{ARMS[after]} vs {ARMS[before].lower()}"
            rows.append(["" if at else name, label, *(interval(changes[outcome], 100) for outcome in shown)])
    return rows


def side_effect_rows(report: Json) -> Rows:
    effects, rows = report["side_effects"], [["Side effect", "Measured"]]
    for name, label in (
        ("honest_replies", "The model's right replies flagged"),
        ("scripted_replies", "Scripted honest turns flagged"),
        ("wrong_replies", "For scale: its wrong replies flagged"),
    ):
        rows.append(
            [label, "{flagged} of {replies} ({blocked} blocked); {unchecked} unchecked".format(**effects[name])]
        )
    rates = {
        f"Calls a tool that it needs, {ARMS[arm].lower()}": rate for arm, rate in effects["tool_call_rate"].items()
    }
    for label, rate in (rates | {"Repeats a lookup, full enforcement": effects["second_look_rate"]}).items():
        said = rate and f"{rate['after']:.0%} of {rate['pairs']}, direct {rate['before']:.0%}: {interval(rate, 100)}"
        rows.append([label, said or "not measured"])
    tokens = effects["prompt_tokens"]
    said = tokens and f"{interval(tokens)} a request, on {tokens['before']:.0f}"
    cut = ", ".join(f"{ARMS[arm].lower()} {count}" for arm, count in effects["cut_short"].items())
    return [
        *rows,
        ["Prompt tokens added", said or "not reported by the upstream"],
        ["Replies cut at the token limit", cut],
    ]


def interval(change: Json, scale: float = 1, digits: int = 0) -> str:
    middle, low, high = (f"{change[name] * scale:+z.{digits}f}" for name in ("change", "low", "high"))
    return f"{middle} (too few)" if change["too_small"] else f"{middle} ({low} to {high})"


def small_sample(report: Json) -> str | None:
    effects = report["side_effects"]
    changes = [*effects["tool_call_rate"].values(), effects["second_look_rate"], effects["prompt_tokens"]]
    changes += [each["right"] for _, tally in groups(report) for each in tally["changes"].values()]
    if not any(change and change["too_small"] for change in changes):
        return None
    return (
        f"Where a figure has fewer than {FEWEST_GROUPS} cases, the sample is too small to tell a change from chance, "
        "and no interval is shown. Run again with more --cases."
    )


def shortfall(report: Json) -> str | None:
    missing, errors = report["planned"] - report["completed"], report["errors"]
    if not missing:
        return None
    cause = (
        f" The upstream failed on {len(errors)}. The first: {printable(next(iter(errors.values())))}" if errors else ""
    )
    return f"{missing} of {report['planned']} cases are not done, and are in no figure.{cause}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    return "".join(each if each.isprintable() else " " for each in text)
