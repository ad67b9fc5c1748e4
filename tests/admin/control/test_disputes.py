import pytest

from tests.support.control import apply, decide, preview, status, tied
from tests.support.talk import last_block

WHY = {"reason": "One is the price in Canada."}


def disputes(node):
    return node.read("/disputes", user=node.user)["data"]


def both_true(node, dispute, body=WHY):
    return node.admin("POST", f"/disputes/{dispute['id']}/both-true", body)


def test_a_dispute_lists_each_side_with_who_said_it(node):
    sides = tied(node, 49, 59)
    (dispute,) = disputes(node)
    assert [side["id"] for side in dispute["sides"]] == [side["id"] for side in sides]
    said = [[(each["source"], each["reliability"]) for each in side["assertions"]] for side in dispute["sides"]]
    assert said == [[("desk-0", 0.9)], [("desk-1", 0.9)]]
    assert node.read(f"/disputes/{dispute['id']}") == dispute


def test_disputes_are_paged_whole(node):
    tied(node, 49, 59)
    for source, hour in (("desk-0", 8), ("desk-1", 9)):
        node.believe(f"The shop opens at {hour} am.", source=source)
    first = node.read("/disputes", user=node.user, limit=1)
    second = node.read("/disputes", user=node.user, limit=1, cursor=first["next"])
    assert first["data"] + second["data"] == disputes(node)
    assert [len(each["sides"]) for each in disputes(node)] == [2, 2]


@pytest.mark.parametrize(("do", "after"), [("adopt", ["current", "declined"]), ("retract", ["retracted", "current"])])
def test_a_dispute_closes_when_a_status_changes(node, do, after):
    sides = tied(node, 49, 59)
    apply(node, preview(node, decide(do, sides[0]))).raise_for_status()
    assert (status(node, *sides), disputes(node)) == (after, [])


def test_a_dispute_cannot_be_dismissed_or_ruled_on_without_a_reason(node):
    tied(node, 49, 59)
    (dispute,) = disputes(node)
    assert node.admin("DELETE", f"/disputes/{dispute['id']}").status_code == 405
    assert node.admin("POST", f"/disputes/{dispute['id']}/dismiss", WHY).status_code == 404
    assert both_true(node, dispute, {}).status_code == 422
    assert both_true(node, {"id": "dsp_101_0000000000000000"}).status_code == 404
    assert disputes(node) == [dispute]


def test_both_true_is_on_record_and_outlasts_repeats_but_not_a_stronger_word(node):
    sides = tied(node, 49, 59)
    (dispute,) = disputes(node)
    assert [side["status"] for side in both_true(node, dispute).json()["sides"]] == ["current", "current"]
    for side in sides:
        (entry,) = node.read("/ledger", belief_id=side["id"], kind="dispute.both_true")["data"]
        assert entry["reason"] == WHY["reason"]
    tied(node, 49)
    assert (status(node, *sides), disputes(node)) == (["current", "current"], [])
    node.believe("The Pro plan costs $69 per month.")
    assert status(node, *sides) == ["superseded", "superseded"]


def test_a_ruling_never_covers_a_side_that_was_not_seen(node):
    tied(node, 49, 59)
    (seen,) = disputes(node)
    sides = tied(node, 49, 59, 69)
    assert both_true(node, seen).status_code == 404
    assert status(node, *sides) == ["disputed"] * 3


def test_replies_may_give_either_of_two_true_values_and_no_third(node, model):
    node.believe("The office is in Leeds.", user=None)
    sides = tied(node, 49, 59)
    both_true(node, *disputes(node)).raise_for_status()
    for price, side in zip((49, 59), sides, strict=True):
        model.says(f"The Pro plan costs ${price} per month [{side['handle']}].")
        assert node.chat("What does Pro cost?").checks == []
        assert side["handle"] in last_block(model)
    model.says("The Pro plan costs $20 per month.")
    assert node.chat("What does Pro cost?").verdict == "blocked"
