import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.control import apply, command, decide, everything, preview, status, tied
from tests.support.talk import last_block


@pytest.fixture
def chain(node):
    """A price that displaced another, and a belief derived from it."""
    old = node.believe("The Pro plan costs $49 per month.", as_of="2024-01-01")
    new = node.believe("The Pro plan costs $59 per month.", as_of="2025-01-01")
    return old, new, node.believe("The Pro plan costs $708 per year.", derived_from=[new["id"]])


def test_a_preview_names_every_cascade_and_writes_nothing(node, shared_site, chain):
    node.read("/exchanges")
    before = everything(shared_site)
    plan = preview(node, decide("retract", chain[1]))
    assert plan["belief_ids"] == [each["id"] for each in chain]
    assert [(each["do"], each["before"], each["after"]) for each in plan["changes"]] == [
        (None, "superseded", "current"),
        ("retract", "current", "retracted"),
        (None, "current", "retracted"),
    ]
    assert preview(node, [{"belief_id": chain[1]["handle"], "do": "retract"}] * 2) == plan
    assert everything(shared_site) == before


def test_applying_does_what_was_previewed_once_and_every_receipt_agrees(node, shared_site, model, chain):
    plan = preview(node, decide("retract", chain[1]))
    node.believe("The office has 12 desks.")
    receipt = apply(node, plan).raise_for_status().json()
    assert status(node, *chain) == [each["after"] for each in plan["changes"]] == [c["now"] for c in receipt["changes"]]
    assert receipt["still_recallable"] is False
    before = everything(shared_site)
    assert apply(node, plan).json() == receipt == node.read(f"/receipts/{plan['plan_id']}")
    assert everything(shared_site) == before
    assert json.loads(command(shared_site, "receipt", plan["plan_id"]).stdout) == receipt
    node.chat("What does Pro cost?")
    assert "$49" in last_block(model)
    assert "$59" not in last_block(model)


def test_a_receipt_says_when_a_retired_claim_can_still_be_recalled(node):
    statement = f"The code of locker {node.user} is 4417."
    own, shared = node.believe(statement), node.believe(statement, user=None)
    receipt = apply(node, preview(node, decide("retract", own))).json()
    assert (receipt["still_recallable"], receipt["changes"][0]["recalled_as"]) == (True, [shared["handle"]])
    node.admin("POST", f"/beliefs/{shared['id']}/retract", {"reason": "Gone."}).raise_for_status()
    assert node.read(f"/receipts/{receipt['plan_id']}")["still_recallable"] is False
    node.believe(statement)
    (change,) = node.read(f"/receipts/{receipt['plan_id']}")["changes"]
    assert (change["after"], change["now"], change["recalled_as"]) == ("retracted", "current", [own["handle"]])


def retract_and_restore(node, belief):
    for verb in ("retract", "restore"):
        node.admin("POST", f"/beliefs/{belief['id']}/{verb}", {"reason": "Tried."}).raise_for_status()


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda node, chain: node.believe(chain[1]["statement"], as_of="2025-01-01"),
        lambda node, chain: node.believe(chain[2]["statement"], derived_from=[chain[1]["id"]]),
        lambda node, chain: node.believe("The deposit is $118.", derived_from=[chain[1]["id"]]),
        lambda node, chain: node.believe("The Pro plan costs $55 per month.", as_of="2024-06-01"),
        lambda node, chain: retract_and_restore(node, chain[2]),
    ],
    ids=["repeated", "cascade repeated", "new cascade", "new heir", "changed and changed back"],
)
def test_any_change_to_what_a_plan_touches_makes_it_stale(node, chain, meanwhile):
    plan = preview(node, decide("retract", chain[1]))
    meanwhile(node, chain)
    refused = apply(node, plan)
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "stale_plan")
    assert status(node, chain[1]) == ["current"]
    assert node.admin("GET", f"/receipts/{plan['plan_id']}").status_code == 404


def test_an_id_is_good_for_its_own_decisions_only_before_and_after_it_is_applied(node, chain):
    plan, other = preview(node, decide("retract", chain[2])), decide("retract", chain[1])
    shown = [each["id"] for each in chain]
    assert apply(node, plan, decisions=other, shown=shown).status_code == 409
    apply(node, plan).raise_for_status()
    assert apply(node, plan, decisions=other, shown=shown).status_code == 409
    assert status(node, chain[1]) == ["current"]


def test_a_cascade_that_was_not_shown_is_refused(node, chain):
    refused = apply(node, preview(node, decide("retract", chain[1])), shown=[chain[0]["id"], chain[1]["id"]])
    assert refused.status_code == 422
    assert chain[2]["id"] in refused.json()["error"]["message"]
    assert status(node, *chain) == ["superseded", "current", "current"]


def test_concurrent_applies_of_one_plan_apply_it_once(node, chain):
    plan = preview(node, decide("adopt", chain[0]))
    with ThreadPoolExecutor(4) as pool:
        receipts = [each.raise_for_status().json() for each in pool.map(lambda _: apply(node, plan), range(4))]
    assert receipts == receipts[:1] * 4
    assert node.read(f"/beliefs/{chain[0]['id']}")["times_asserted"] == 2


def test_of_two_concurrent_rival_plans_one_is_stale(node):
    sides = tied(node, 49, 59)
    plans = [preview(node, decide("adopt", side)) for side in sides]
    with ThreadPoolExecutor(2) as pool:
        codes = [each.status_code for each in pool.map(lambda plan: apply(node, plan), plans)]
    assert sorted(codes) == [200, 409]
    assert [each == "current" for each in status(node, *sides)] == [code == 200 for code in codes]


@pytest.mark.parametrize(
    "fields", [{"source": "hearsay"}, {"as_of": "2999-01-01"}, {"valid_until": "2020-01-01"}, {"as_of": "2020-01-01"}]
)
def test_adopting_makes_any_belief_current_even_against_an_equal_source(node, fields):
    node.admin("PUT", "/sources/board", {"kind": "operator", "reliability": 1.0}).raise_for_status()
    rival = node.believe("The Pro plan costs $59 per month.", source="board")
    belief = node.believe("The Pro plan costs $49 per month.", **fields)
    apply(node, preview(node, decide("adopt", belief))).raise_for_status()
    assert status(node, belief, rival) == ["current", "superseded"]


def test_decisions_that_cannot_all_hold_are_refused(node):
    sides = tied(node, 49, 59)
    for decisions, code in (
        ([], 422),
        (decide("forget", sides[0]), 422),
        (decide("adopt", sides[0]) + decide("retract", sides[0]), 422),
        (decide("adopt", *sides), 409),
        (decide("retract", {"id": "blf_none"}), 404),
    ):
        assert node.admin("POST", "/plans/preview", {"decisions": decisions}).status_code == code
    assert status(node, *sides) == ["disputed", "disputed"]


def test_the_command_says_when_there_is_no_receipt(node, shared_site):
    result = command(shared_site, "receipt", "plan_none")
    assert result.exit_code == 1
    assert "no such plan was applied" in result.stderr
