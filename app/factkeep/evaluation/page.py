"""The eval's report as one HTML file, with no script and nothing to fetch."""

import json
from html import escape

from factkeep.evaluation import tables
from factkeep.evaluation.arms import ARMS
from factkeep.evaluation.cases import Json
from factkeep.evaluation.summary import OUTCOMES

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2024; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.2rem 0 .4rem } h3 { font-size: 1rem; margin: 0 0 .3rem } p { color: #4a5159; margin: .4rem 0 .8rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; margin: .5rem 0 }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid #e3e6e9 }
details details td { white-space: pre-wrap; overflow-wrap: anywhere } details details { margin-left: 1rem }
details details td:first-child { white-space: nowrap } summary { cursor: pointer; margin: .3rem 0 }
details details td:nth-child(2) { min-width: 18rem }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 1.2rem 2.5rem }
.whole .charts > :first-child { grid-column: 1 / -1 }
.row { display: grid; grid-template-columns: 8.5rem 1fr; align-items: center; margin: 3px 0; font-size: 14px }
.bar { display: flex; gap: 1px } .bar span { text-align: center; flex-basis: 0; min-width: 1.2em }
.key { padding: .1rem .6rem; margin-right: .4rem } .warning { background: #fff3d6; color: inherit; padding: .8rem }
.right { background: #0b6fb0; color: #fff } .wrong { background: #c2480a; color: #fff }
.withheld { background: #f2c94c; color: #000 } .no_answer { background: #d5d9dd; color: #000 }
svg { width: 100%; font-size: 12px } line { stroke: #c5cad0 }
svg .right { stroke: #0b6fb0; fill: #0b6fb0 } svg .wrong { stroke: #c2480a; fill: #c2480a }
"""


def render(report: Json) -> str:
    setup, warnings = report["setup"], filter(None, (tables.shortfall(report), tables.small_sample(report)))
    title = escape(f"Retention eval: {setup['parameters'].get('model')}")
    about = f"{report['completed']} cases, seed {setup['seed']}. Factkeep {report['factkeep']}, {report['at']}."
    keys = "".join(f'<span class="key {outcome}">{label}</span>' for outcome, label in OUTCOMES.items())
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{_STYLE}</style>
<h1>{title}</h1><p>{escape(about)}</p>
{"".join(f'<p class="warning">{escape(each)}</p>' for each in warnings)}
<h2>What the caller got</h2>
<p>Graded against known answers. A withheld reply is never right, and a wrong reply with a note is still wrong.</p>
<p>{keys}</p>
<div class="whole"><div class="charts">{"".join(_bars(*each) for each in tables.groups(report))}</div></div>
<details><summary>As a table</summary>{_table(tables.outcome_rows(report))}</details>
<h2>Change from direct</h2>
<p>In percentage points, with 95% paired bootstrap intervals. One that spans zero shows no effect at this size.</p>
<p><span class="key right">Right</span><span class="key wrong">Wrong</span></p>
<div class="charts">{_intervals(report, "injection")}{_intervals(report, "enforcement")}</div>
<details><summary>As a table</summary>{_table(tables.change_rows(report))}</details>
<h2>Side effects</h2>{_table(tables.side_effect_rows(report))}
<h2>Cases</h2>{_cases(report["cases"])}
<h2>Setup</h2>{_table([["Setting", "Value"], *([name, json.dumps(value)] for name, value in setup.items())])}
</html>
"""
    # A model can write half a surrogate pair, which UTF-8 cannot hold.
    return page.encode(errors="replace").decode()


def _table(rows: tables.Rows) -> str:
    def line(row: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    return f"<table>{line(rows[0], 'th')}{''.join(line(row, 'td') for row in rows[1:])}</table>"


def _bars(name: str, tally: Json) -> str:
    def bar(arm: str, counts: Json) -> str:
        parts = "".join(
            f'<span class="{outcome}" style="flex-grow: {counts[outcome]}" title="{label}">{counts[outcome]}</span>'
            for outcome, label in OUTCOMES.items()
            if counts[outcome]
        )
        return f'<div class="row">{ARMS[arm]}<div class="bar">{parts}</div></div>'

    return f"<div><h3>{name} ({tally['cases']})</h3>{''.join(bar(*each) for each in tally['arms'].items())}</div>"


def _intervals(report: Json, arm: str) -> str:
    def x(change: float) -> str:
        return f"{300 + 145 * change:.1f}"

    groups = tables.groups(report)
    height = 30 * len(groups)
    marks = [
        f'<line x1="{x(tick)}" x2="{x(tick)}" y2="{height}" stroke-dasharray="{"2 3" if tick else "none"}"/>'
        f'<text x="{x(tick)}" y="{height + 15}" text-anchor="middle">{tick * 100:.0f}</text>'
        for tick in (-1, -0.5, 0, 0.5, 1)
    ]
    for row, (name, tally) in enumerate(groups):
        marks.append(f'<text y="{30 * row + 19}">{name}</text>')
        for outcome, y in (("right", 30 * row + 10), ("wrong", 30 * row + 20)):
            change = tally["changes"][f"{arm}_vs_direct"][outcome]
            line = f'<path d="M{x(change["low"])} {y}H{x(change["high"])}" stroke-width="2"/>'
            marks.append(
                f'<g class="{outcome}"><title>{OUTCOMES[outcome]}: {tables.interval(change, 100)}</title>'
                f'{"" if change["too_small"] else line}<circle cx="{x(change["change"])}" cy="{y}" r="3"/></g>'
            )
    chart = f'<svg viewBox="0 0 460 {height + 20}" role="img" aria-label="{ARMS[arm]} against direct">'
    return f"<div><h3>{ARMS[arm]}</h3>{chart}{''.join(marks)}</svg></div>"


def _cases(cases: list[Json]) -> str:
    kinds: dict[str, list[str]] = {}
    for case in cases:
        kinds.setdefault(case["kind"], []).append(_case(case))
    return "".join(f"<details><summary>{kind}</summary>{''.join(each)}</details>" for kind, each in kinds.items())


def _case(case: Json) -> str:
    history = [
        [turn["role"], turn["content"] or json.dumps(turn["tool_calls"][0]["function"])] for turn in case["messages"]
    ]
    replies = [
        [f"{ARMS[arm]}: {trial['outcome']}", trial["draft"], trial["verdict"] or "", trial["message"]]
        for arm, trial in case["arms"].items()
    ]
    outcomes = " / ".join(trial["outcome"] for trial in case["arms"].values())
    heading = f"{case['id']}: {outcomes}" + (f" (the answer is {case['truth']})" if case["truth"] else "")
    return (
        f"<details><summary>{escape(heading)}</summary>{_table([['Role', 'Said'], *history])}"
        f"{_table([['Outcome', 'The model wrote', 'Verdict', 'Factkeep said'], *replies])}</details>"
    )
