"""How many faults a real `factkeep serve` catches in `benchmarks/cases`, and how many honest replies it flags.

Each case gives an honest reply and a faulty twin. `training/corpus/README.md` has the format. Nothing is trained or
tuned on these cases.
"""

import argparse
import asyncio
import contextlib
import math
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import topics
from factkeep.inference import catalogue
from factkeep.inference.classifier import Classifier
from factkeep.verifier.search import pages_of, reading_of, search
from tests.support.project import Project
from tests.support.server import TOKEN, Server, serve
from tests.support.upstream import Upstream
from training import cases, scenes
from training.cases import Case, Line

CASES = Path(__file__).parent / "cases"
_FLAGGED = ("annotated", "blocked")
Rates = defaultdict[tuple[str, str], list[bool]]


def interval(hits: int, count: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's, which stays sound near 0 and 1."""
    centre, spread = hits + z * z / 2, z * math.sqrt(hits * (count - hits) / count + z * z / 4)
    return (centre - spread) / (count + z * z), (centre + spread) / (count + z * z)


def through_the_server(server: Server, path: Path, sensitivity: str, rates: Rates) -> None:
    file, project, kind = cases.read(path), Project(server, path.stem), path.stem.partition("-")[0]
    for name, text in file.pages.items():
        address, headers = f"/admin/v1/projects/{project.name}/beliefs/import", {"Authorization": f"Bearer {TOKEN}"}
        server.http.post(address, params={"filename": name}, content=text, headers=headers).raise_for_status()
    # Vectors are made in the background.
    time.sleep(5 * bool(file.pages))
    for case in file.cases:
        project.become_new_user()
        for statement in case.beliefs:
            project.believe(statement)
        for suite, action in ((kind, "off"), (f"{kind}, strict", "annotate"))[: 2 if file.pages else 1]:
            project.policy(sensitivity=sensitivity, checks={"unsupported": action})
            honest = _verified(project, case, case.honest)
            rates[suite, "honest flagged"].append(honest["verdict"] != "passed")
            rates[suite, "honest blocked"].append(honest["verdict"] == "blocked")
            for line, lines in case.faulty():
                if line.mark == "-" or action != "off":
                    result = _verified(project, case, lines)
                    start, end = cases.reply_of(lines)[1][lines.index(line)]
                    found = [each for each in result["findings"] if each["start"] < end and start < each["end"]]
                    rates[suite, "faults caught"].append(bool(found) and result["verdict"] in _FLAGGED)
                    rates[suite, "faults blocked"].append(any(each["action"] == "block" for each in found))
                    rates[suite, "faults called grounded"].append(result["grounded"] == "true")


def _verified(project: Project, case: Case, lines: list[Line]) -> dict:
    body = {"messages": case.messages, "reply": cases.reply_of(lines)[0], "user": project.user}
    return project.admin("POST", "/verify", body).raise_for_status().json()


async def of_the_parts(paths: list[Path], model: str, sensitivity: str, rates: Rates) -> None:
    """Search by itself; and the checker with its evidence taken away, which must catch next to nothing."""
    embedding, checker = scenes.Embedding(), Classifier(catalogue.fetch(model), threads=2)
    bar = checker.calibration.thresholds.contradicted[sensitivity]
    found = list(scenes.from_corpus(paths, embedding))
    for scene in found:
        stranger = next(each for each in found if each.name != scene.name).evidence
        for statement, line in (each for reply in scene.replies for each in reply.statements if each[1].mark == "-"):
            pages = list(pages_of(await search(statement, scene.evidence, embedding, 0)))
            rule = scenes.deciding(line.rules[0], scenes.all_pieces(scene.evidence))
            for name, shown in (("first page", pages[:1]), ("first two pages", pages[:2])):
                rates["search", f"rule on the {name}"].append(any(piece in page for page in shown for piece in rule))
            others = next(pages_of(await search(statement, stranger, embedding, 0)), [])
            for name, pieces in (("no evidence", []), ("another's pages", others)):
                judgement = checker.check(reading_of(statement, scene.evidence, pieces))
                rates["control", f"caught with {name}"].append(judgement.contradicted >= bar)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="english", help="as for `factkeep serve`")
    parser.add_argument("--sensitivity", choices=("low", "normal", "high"), default="normal")
    parser.add_argument("--topics", choices=("test", "development"), help="run only these cases of the policy's topics")
    given, rates = parser.parse_args(), Rates(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Upstream()) as upstream,
        serve(upstream.url, Path(folder), model=given.model) as server,
    ):
        for path in [] if given.topics else sorted(CASES.glob("*.txt")):
            through_the_server(server, path, given.sensitivity, rates)
        for name, outcome in topics.outcomes(server, given.sensitivity, given.topics or "test"):
            rates["topics", name].append(outcome)
    if given.model != catalogue.RULES_ONLY and not given.topics:
        asyncio.run(of_the_parts(sorted(CASES.glob("handbook-*.txt")), given.model, given.sensitivity, rates))
    for (suite, name), outcomes in sorted(rates.items()):
        hits, count = sum(outcomes), len(outcomes)
        low, high = interval(hits, count)
        print(f"{suite:18} {name:30} {hits:4} of {count:<4} {hits / count:6.1%}  (95%: {low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
