"""No request that Schemathesis derives from the OpenAPI document, valid or not, makes the admin API fail.

FUZZ_EXAMPLES=200 runs it for longer.
"""

import contextlib
import functools
import itertools
import json
import os
import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.support.pricing import PRICE, WRONG
from tests.support.server import TOKEN, serve
from tests.support.tenants import Project, ask, bearer, make_token, manage
from tests.support.upstream import tool_call

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))


@functools.cache
def generated(document):
    """The operations, and their cases. Those are seeded and slow to make, so both databases get the same ones."""
    cases = []

    def generate(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode), st.sampled_from([True, True, False]))
        def keep(case, use_real_ids):
            cases.append((case, use_real_ids))

        keep()

    schema = schemathesis.openapi.from_dict(json.loads(document))
    operations = [each.ok() for each in schema.include(path_regex="^/(admin|agent)/").get_all_operations()]
    # Those that take things away go last.
    for operation in sorted(operations, key=lambda each: ("get", "put", "patch", "post", "delete").index(each.method)):
        generate(operation, GenerationMode.POSITIVE)
        # Some routes take nothing that could be invalid.
        with contextlib.suppress(Unsatisfiable):
            generate(operation, GenerationMode.NEGATIVE)
    return operations, cases


def things_on_record(server, upstream):
    """A project, and a real id for each kind of path, so that requests get past 404."""
    project = Project(server)
    project.admin("PUT", "/sources/wiki", {"kind": "operator", "reliability": 1.0}).raise_for_status()
    project.believe(PRICE)
    project.believe("The Team plan costs $99 per month.")
    project.believe("The Team plan costs $89 per month.", source="wiki")
    upstream.says(WRONG, "I will check the invoice and get back to you tomorrow.")
    for _ in range(2):
        ask(server, project.key(user="ann")[1]).raise_for_status()
    project.admin("PATCH", "/policy", {"tools": {"pay": {"irreversible": True}}}).raise_for_status()
    upstream.says(None, calls=[tool_call("pay", {"amount": 1234, "account": "DE44 5001 0517"})])
    ask(server, project.key(user="ann")[1]).raise_for_status()
    ids = {"users": "ann", "sources": "wiki", "tokens": make_token(server)["id"]}
    for kind in ("beliefs", "exchanges", "keys", "disputes", "doubts", "obligations", "approvals"):
        if listed := project.admin("GET", f"/{kind}").json().get("data"):
            ids[kind] = listed[0]["id"]
    return project.name, ids


def aim(case, project, ids, use_real_ids, upstream):
    parts = case.path.split("/")
    for kind, part in itertools.pairwise(parts):
        name = part.strip("{}").partition(":")[0]
        if part.startswith("{") and case.path_parameters is not None:
            if kind == "projects" and (use_real_ids or parts[-1] != part):
                case.path_parameters[name] = project
            elif use_real_ids and kind in ids:
                case.path_parameters[name] = ids[kind]
    # No chat request follows, so no upstream is called. Even so, no made-up host is left on record.
    if isinstance(case.body, dict) and "://" in str(case.body.get("upstream")):
        case.body["upstream"] = upstream.url


def test_no_generated_request_gets_a_server_error(upstream, tmp_path, database_url):
    failures, statuses = {}, {}
    with serve(upstream.url, tmp_path, database_url=database_url) as server:
        project, ids = things_on_record(server, upstream)
        agent_token = manage(server, "POST", f"/projects/{project}/agent-tokens", {"user": "ann"}).json()["token"]
        upstream.reset()
        operations, cases = generated(server.http.get("/openapi.json").text)
        for case, use_real_ids in cases:
            aim(case, project, ids, use_real_ids, upstream)
            token = agent_token if case.path.startswith("/agent/") else TOKEN
            answer = case.call(server.url, headers=bearer(token), timeout=120, allow_redirects=False)
            statuses.setdefault(case.operation.label, set()).add(answer.status_code)
            if answer.status_code >= 500:
                failures[case.operation.label] = f"{answer.request.url} {answer.request.body!r:.500}"
    assert not failures, f"{failures}\n{server.log.read_text()[-5000:]}"
    assert len(statuses) == len(operations)
    assert sum(min(seen) < 300 for seen in statuses.values()) > len(operations) * 2 / 3, statuses
    assert upstream.received == []


def test_no_route_finds_another_projects_thing_by_its_id(own_server, upstream):
    project, ids = things_on_record(own_server, upstream)
    stranger, tried = Project(own_server), 0
    before = manage(own_server, "GET", f"/projects/{project}/ledger").json()
    for path, verbs in own_server.http.get("/openapi.json").json()["paths"].items():
        found = re.fullmatch(r"/admin/v1/projects/\{project\}/(\w+)/\{[^}]+\}([^{]*)", path)
        if found and found[1] in ids.keys() - {"users", "sources"}:
            for verb in verbs:
                body = {"reason": "Not mine."} if verb == "post" else None
                answer = stranger.admin(verb, f"/{found[1]}/{ids[found[1]]}{found[2]}", body)
                assert answer.status_code in (404, 422), (verb, path)
                tried += answer.status_code == 404
    assert tried >= 8
    assert manage(own_server, "GET", f"/projects/{project}/ledger").json() == before
