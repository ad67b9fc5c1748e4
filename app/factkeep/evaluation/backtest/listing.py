"""A backtest's report, for the terminal."""

from collections import Counter
from collections.abc import Iterator

from factkeep.evaluation.backtest.habits import STYLE
from factkeep.evaluation.cases import Json
from factkeep.evaluation.statistics import FEWEST_GROUPS
from factkeep.evaluation.tables import aligned, interval, printable

_NAMED = 3
_LABELS = {"rubric": ("The judge's grade, 1 to 5", 1), "tool_call_rate": ("Calls a tool, %", 100)}


def lines(report: Json) -> Iterator[str]:
    for change in report["changes"]:
        yield from map(printable, _change(change))
        yield ""
    skipped = sum(map(len, report["skipped"].values()))
    baseline = "what happened" if report["against"] == "recorded" else "the current policy"
    yield f"Judged {report['judged']}, skipped {skipped}. Against {baseline}, {len(report['changes'])} would change."
    moves = Counter(f"{each['before']['verdict']} -> {each['after']['verdict']}" for each in report["changes"])
    yield from (f"  {count} {move}" for move, count in moves.most_common())
    for reason, names in report["skipped"].items():
        examples = "; ".join(names[:_NAMED]) + ("; ..." if len(names) > _NAMED else "")
        yield printable(f"Skipped {len(names)}: {reason} [{examples}]")
    for cause, count in report["unchecked"].items():
        yield f"Not fully checked under the candidate: {count} ({cause})"
    if count := report["unlike_record"]:
        yield f"For {count}, the current policy's verdict is not the one given at the time. See --against recorded."
    if report["judged"]:
        before, after = report["verdicts"]["before"], report["verdicts"]["after"]
        rows = [[verdict, str(before[verdict]), str(after[verdict])] for verdict in sorted({*before, *after})]
        yield "\n" + aligned([["Verdict", "Before", "Candidate"], *rows])
    if replay := report.get("replay"):
        yield from _replay(replay)


def _change(change: Json) -> Iterator[str]:
    before, after = change["before"], change["after"]
    whose = f"  user {change['user']}" if change["user"] else ""
    yield f"{change['id']}  {change['at']}{whose}  {before['verdict']} -> {after['verdict']}"
    old, new = ({(each["check"], each["quote"]): each for each in side["findings"]} for side in (before, after))
    for key, finding in (old | new).items():
        was, now = (side[key]["action"] if key in side else "nothing" for side in (old, new))
        if was != now:
            yield f'  {finding["check"]}: {was} -> {now}  "{finding["quote"]}"'
            yield f"    {finding['reason']}"


def _replay(replay: Json) -> Iterator[str]:
    yield f"\nResent {replay['pairs']} of {replay['eligible']} turns under both policies."
    yield from (f"Left out {count}: {reason}" for reason, count in replay["left_out"].items())
    if errors := replay["errors"]:
        yield printable(f"The upstream failed on {len(errors)}, which are in no figure. {next(iter(errors.values()))}")
    if (grading := replay["grading"]) and grading["graded"] < grading["replies"]:
        first = next(iter(grading["errors"].values()))
        yield printable(f"The judge graded {grading['graded']} of {grading['replies']} replies. {first}")
    rows = [["For each reply", "Pairs", "Conversations", "Current", "Candidate", "Change (95% interval)"]]
    for name, change in replay["changes"].items():
        label, scale = (STYLE[name].label, 1) if name in STYLE else _LABELS[name]
        if change:
            means = (f"{change[side] * scale:.2f}" for side in ("before", "after"))
            rows.append([label, str(change["pairs"]), str(change["groups"]), *means, interval(change, scale, 2)])
    if replay["pairs"]:
        yield aligned(rows)
    if any(change and change["too_small"] for change in replay["changes"].values()):
        yield f"With fewer than {FEWEST_GROUPS} conversations, the sample is too small to tell a change from chance."
