"""Statistics, marks, filters and the export of exchanges, on both databases."""

import csv
import io
import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from factkeep.store.exchanges.exchange_filters import first_id_at
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.project import Project
from tests.support.upstream import plain


@pytest.fixture
def project(_node):
    return Project(_node, f"project-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def reply(project, shared_site):
    def reply(text, user=None):
        project.user = user
        shared_site.upstream.says(text)
        return project.chat(QUESTION).exchange["id"]

    return reply


@pytest.fixture
def backdate(project, shared_site):
    """Stores an exchange from the past for each of the times."""

    def backdate(age, verdict, times_ms, **more):
        at = datetime.now(UTC) - age
        detail = {
            "route": "",
            "status": 200,
            "error": None,
            "grounded": "none",
            "findings": [],
            "unchecked": [],
            **more,
        }
        rows = (
            f"('{first_id_at(at)}{uuid.uuid4().hex[:20]}', '{project.name}', '{at:%F %T.%f}', '{verdict}',"
            f" '{json.dumps(detail | {'added_ms': ms})}', '', '', '', '', '', '')"
            for ms in times_ms
        )
        columns = "id, project, at, verdict, detail, user_name, conversation, caller, link, injected_set, weighed_set"
        shared_site.sql(f"INSERT INTO exchanges ({columns}) VALUES {', '.join(rows)}")

    return backdate


def mark(project, exchange_id, word, finding=0):
    path = f"/exchanges/{exchange_id}/findings/{finding}/mark"
    return (project.admin("PUT", path, {"mark": word}) if word else project.admin("DELETE", path)).status_code


def ids(project, **filters):
    return [each["id"] for each in project.read("/exchanges", **filters)["data"]]


def test_an_empty_period_reports_no_share_and_no_time(project):
    stats = project.read("/overview")
    assert (stats["exchanges"], stats["unchecked_share"], stats["added_ms"], stats["checks"]) == (0, None, None, [])


def test_the_overview_follows_traffic_marks_and_erasure(project, reply, shared_site):
    belief = project.believe(PRICE)
    reply(PRICE)
    first, second, third = reply(WRONG), reply(WRONG, user="ana"), reply(WRONG)
    shared_site.upstream.answers(plain({"error": {"message": "Slow down."}}, 429))
    project.chat(QUESTION)
    stats = project.read("/overview")
    assert {name: n for name, n in stats["verdicts"].items() if n} == {"passed": 1, "blocked": 3, "failed": 1}
    assert stats["checks"] == [{"check": "contradiction", "findings": 3, "right": 0, "wrong": 0, "precision": None}]
    assert [(each["belief"]["id"], each["findings"]) for each in stats["contradicted"]] == [(belief["id"], 3)]
    assert stats["added_ms"]["sample"] == 4

    for exchange_id, word in [(first, "wrong"), (first, "right"), (second, "wrong"), (third, "right"), (third, None)]:
        assert mark(project, exchange_id, word) == 204
    assert project.read("/overview")["checks"][0]["precision"] == 0.5
    project.admin("DELETE", "/users/ana").raise_for_status()
    (check,) = project.read("/overview")["checks"]
    assert check == {"check": "contradiction", "findings": 2, "right": 1, "wrong": 0, "precision": 1}


def test_a_period_counts_its_own_exchanges_and_weighs_a_sample_by_what_it_stands_for(project, backdate):
    backdate(timedelta(hours=3), "passed", [2] * 970, model="A NUL \0 must not spoil the rest.")
    backdate(timedelta(hours=3), "unchecked", [500] * 30)
    backdate(timedelta(hours=3), "failed", [9000] * 10)
    backdate(timedelta(days=3), "passed", [None])
    totals = [project.read("/overview", period=each)["exchanges"] for each in ("1h", "24h", "7d", "30d")]
    assert totals == [0, 1010, 1011, 1011]
    stats = project.read("/overview")
    assert stats["added_ms"] == {"p50": 2, "p95": 2, "p99": 500, "sample": 130}
    assert stats["unchecked_share"] == 0.03
    (step,) = (each for each in stats["steps"] if each["verdicts"])
    end = datetime.fromisoformat(step["at"]) + timedelta(seconds=stats["step_s"])
    assert len(ids(project, verdict="unchecked", since=step["at"], until=end.isoformat())) == 30
    assert len(ids(project, until=step["at"])) == 1
    exported = project.admin("GET", "/exchanges/export").text
    assert len({row[0] for row in csv.reader(io.StringIO(exported))}) == 1 + 1011


def test_exchanges_are_found_by_check_and_mark(project, reply):
    project.believe(PRICE)
    project.policy(checks={"contradiction": "annotate"})
    passed, cited = reply(PRICE), reply("We are open on Sundays [m999].")
    twice = reply(f"{WRONG} The Pro plan costs $29 per month.")
    assert ids(project) == [twice, cited, passed]
    assert ids(project, flagged=True) == ids(project, mark="none") == [twice, cited]
    assert ids(project, check="citation") == [cited]
    mark(project, cited, "right")
    mark(project, twice, "wrong", finding=1)
    assert ids(project, mark="none") == ids(project, mark="wrong") == [twice]
    assert ids(project, mark="right", check="contradiction") == []
    mark(project, twice, "right")
    assert ids(project, mark="none") == []
    assert [each["mark"] for each in project.read(f"/exchanges/{twice}")["marks"]] == ["right", "wrong"]


def test_bad_marks_and_filters_are_refused(project, reply, _node):
    project.believe(PRICE)
    blocked = reply(WRONG)
    assert [mark(project, blocked, "right", finding) for finding in (-1, 1, 10**30)] == [404] * 3
    assert mark(project, blocked, "maybe") == 422
    assert mark(_node, blocked, "right") == 404
    assert project.admin("GET", "/exchanges/export", since="soon").json()["error"]["param"] == "since"
    assert ids(project, since="1000-01-01", until="9999-01-01") == [blocked]
    assert project.read(f"/exchanges/{blocked}")["marks"] == []


def test_the_export_holds_no_formula(project, reply):
    project.believe(PRICE)
    mark(project, reply(WRONG, user='=SUM(1,2)&"x"'), "right")
    (row,) = csv.DictReader(io.StringIO(project.admin("GET", "/exchanges/export").content.decode("utf-8-sig")))
    assert (row["user"], row["quote"], row["evidence"], row["mark"]) == ('\'=SUM(1,2)&"x"', WRONG, PRICE, "right")


def test_each_count_by_check_and_action_is_that_of_its_list(project, reply):
    project.believe(PRICE)
    reply(WRONG)
    project.policy(checks={"contradiction": "annotate"})
    twice = reply(f"{WRONG} The Pro plan costs $29 per month.")
    both = reply(f"{WRONG} We are open on Sundays [m999].")
    counts = {(each["check"], each["action"]): each["exchanges"] for each in project.read("/overview")["actions"]}
    assert counts == {("contradiction", "block"): 1, ("contradiction", "annotate"): 2, ("citation", "block"): 1}
    for (check, action), count in counts.items():
        assert project.read("/exchanges/count", check=check, action=action) == {"count": count, "has_more": False}
    assert ids(project, action="annotate") == [both, twice]


def test_a_search_takes_part_of_a_user_or_quote_in_any_case(project, reply, shared_site):
    shared_site.upstream.says("Hello.")
    project.believe(PRICE)
    emile = project.chat("Hi", user="Émile.Roux@example.com").exchange["id"]
    bob = reply(WRONG, user="bob")
    for words, found in {" éMILE ": [emile], "ROUX example": [emile], "$39": [bob], bob: [bob], "%": []}.items():
        assert ids(project, q=words) == found, words
    assert ids(project, q="bob émile") == []


def test_what_retention_and_erasure_would_delete_is_counted_first(project, reply, backdate):
    reply("Hello.", user="a/b")
    backdate(timedelta(days=10), "passed", [1, 1])
    assert [project.read("/policy/retention", days=days)["exchanges"] for days in (7, 11)] == [2, 0]
    stored = project.read("/users/a/b")["stored"]
    assert stored["exchanges"] == 1
    assert project.admin("DELETE", "/users/a/b").json()["removed"].items() >= stored.items()
    assert project.read("/users/a/b") == {"stored": {}}
