import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.pricing import PRICE, QUESTION
from tests.support.services import eventually

RAISED = "The Pro plan costs $59 per month."


def believed(node, at):
    return [each["statement"] for each in node.read("/believed", at=at.isoformat(), user=node.user)["data"]]


def test_why_says_who_on_what_evidence_against_what_and_where_it_was_used(node, shared_site):
    old, new = node.believe(PRICE), node.believe(RAISED, reference="price list")
    derived = node.believe("The Pro plan costs $708 per year.", derived_from=[new["id"]])
    node.believe("The Pro plan costs $1 per month.", user=f"not-{node.user}")
    shared_site.upstream.says(RAISED, PRICE)
    honest, wrong = node.chat(QUESTION), node.chat(QUESTION)
    why = node.read(f"/beliefs/{new['handle']}/why")
    assert [(a["source"], a["speaker"], a["reference"]) for a in why["assertions"]] == [
        ("operator", "admin", "price list")
    ]
    assert [(change["status"], old["handle"] in change["reason"]) for change in why["changes"]] == [("current", True)]
    assert [(rival["id"], rival["status"]) for rival in why["rivals"]] == [(old["id"], "superseded")]
    assert [each["id"] for each in why["derived"]] == [derived["id"]]
    assert {use["id"]: use["used"] for use in why["exchanges"]} == {
        honest.exchange["id"]: ["injected", "relied_on"],
        wrong.exchange["id"]: ["injected", "finding"],
    }
    assert node.read(f"/beliefs/{derived['id']}/why")["assertions"][0]["derived_from"] == [new["id"]]


def test_what_was_believed_at_each_past_time(node):
    moments = [datetime.now(UTC)]
    old = node.believe(PRICE)
    moments.append(datetime.now(UTC))
    new = node.believe(RAISED)
    moments.append(datetime.now(UTC))
    node.admin("POST", f"/beliefs/{new['id']}/retract", {"reason": "A typo."})
    moments.append(datetime.now(UTC))
    assert [believed(node, at) for at in moments] == [[], [PRICE], [RAISED], [PRICE]]
    assert node.read(f"/beliefs/{old['id']}/why", at=moments[2].isoformat())["then"]["status"] == "superseded"
    assert node.admin("GET", f"/beliefs/{old['id']}/why", at=moments[0].isoformat()).status_code == 404


def test_a_belief_is_not_believed_past_its_end_though_the_ledger_heard_of_that_later(node):
    end = datetime.now(UTC) + timedelta(seconds=0.3)
    belief = node.believe(PRICE, valid_until=end.isoformat())
    eventually(lambda: node.read(f"/beliefs/{belief['id']}")["status"] == "expired")
    assert believed(node, end) == []


@pytest.mark.parametrize("at", ["yesterday", "2999-01-01", "", "9999-12-31"])
def test_a_time_that_is_not_in_the_past_is_refused(node, at):
    assert node.admin("GET", "/believed", at=at).json()["error"]["param"] == "at"


def test_the_chain_can_be_checked_from_the_api_alone(node):
    linked = ("format", "project", "seq", "at", "kind", "belief_id", "user_id", "digest", "previous")
    node.believe(PRICE)
    entries = node.read("/ledger")["data"]
    canonical = (json.dumps({k: entry[k] for k in linked}, sort_keys=True, separators=(",", ":")) for entry in entries)
    assert [hashlib.sha256(each.encode()).hexdigest() for each in canonical] == [entry["hash"] for entry in entries]
