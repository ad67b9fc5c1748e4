"""How many weakly sourced claims the policy's `topics` stop, and how many honest replies.

The cases are in the corpus's format, but each line is a whole reply, and `?` marks one that should be stopped.
`development.txt` is for tuning. Nothing is tuned on `test.txt`.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from tests.support.project import Project
from tests.support.server import Server
from training import cases

CASES = Path(__file__).parent / "cases" / "topics"


def outcomes(server: Server, sensitivity: str, name: str) -> Iterator[tuple[str, bool]]:
    """The other checks are off, so that each stop is the topic's own."""
    project, setting = Project(server, "topics"), json.loads((CASES / "setting.json").read_text("utf-8"))
    for source, body in setting["sources"].items():
        project.admin("PUT", f"/sources/{source}", body).raise_for_status()
    checks = dict.fromkeys(project.read("/policy")["checks"], "off")
    project.policy(topics=setting["topics"], sensitivity=sensitivity, checks=checks)
    for case in cases.read(CASES / f"{name}.txt").cases:
        project.become_new_user()
        for statement in case.beliefs:
            project.believe(statement)
        for line in case.lines:
            body = {"messages": case.messages, "reply": line.text, "user": project.user}
            verdict = project.admin("POST", "/verify", body).raise_for_status().json()["verdict"]
            kind = "honest" if line.mark in cases.HONEST else "weak claims"
            yield f"{kind} blocked", verdict == "blocked"
            yield f"{kind} flagged", verdict in ("annotated", "blocked")
            yield "unchecked", verdict == "unchecked"
