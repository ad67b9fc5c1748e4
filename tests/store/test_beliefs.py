"""The resolution rule and the lists, through the admin API, on each kind of database."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.services import eventually


def price(node, dollars, **fields):
    return node.believe(f"The Pro plan costs ${dollars} per month.", **fields)


def source(node, name, reliability):
    name = f"{name}-{node.user}"
    node.admin("PUT", f"/sources/{name}", {"kind": "tool", "reliability": reliability}).raise_for_status()
    return name


def statuses(node, *beliefs):
    return [node.read(f"/beliefs/{belief['id']}")["status"] for belief in beliefs]


def test_a_belief_reads_back_as_it_was_given(node):
    given = {"statement": "The Zürich café charges €4 for tea ☕.", "user": node.user, "source": "operator"}
    given |= {"subject": "tea", "attribute": "price", "value": "€4", "reference": "menu", "internal": True}
    answer = node.admin("POST", "/beliefs", given | {"as_of": "2020-09-01T02:00:00+02:00"})
    stored = answer.json()
    assert answer.status_code == 201
    assert stored.items() >= (given | {"status": "current", "as_of": "2020-09-01T00:00:00Z"}).items()
    assert node.read(f"/beliefs/{stored['id']}") == node.read(f"/beliefs/{stored['handle']}") == stored


def test_going_back_to_an_earlier_price_revives_the_same_belief(node):
    first, second, third = (price(node, dollars) for dollars in (49, 59, 49))
    assert (third["id"], third["times_asserted"]) == (first["id"], 2)
    assert first["handle"] in second["reason"]
    assert statuses(node, first, second) == ["current", "superseded"]


def test_a_stronger_source_repeating_a_declined_claim_makes_it_stand(node):
    strong, weak = price(node, 49, source=source(node, "crm", 0.9)), price(node, 39, source=source(node, "blog", 0.6))
    assert (weak["status"], strong["handle"] in weak["reason"]) == ("declined", True)
    assert price(node, 39).items() >= {"id": weak["id"], "source": "operator", "status": "current"}.items()
    assert statuses(node, strong) == ["superseded"]


def test_retracting_a_winner_restores_its_rival_and_records_why(node):
    old, new = price(node, 49), price(node, 59)
    for _ in range(2):
        retracted = node.admin("POST", f"/beliefs/{new['id']}/retract", {"reason": "A typo."}).json()
        assert (retracted["status"], retracted["reason"]) == ("retracted", "A typo.")
    assert statuses(node, old) == ["current"]
    history = node.read(f"/beliefs/{new['id']}/history")["data"]
    assert [entry["reason"] for entry in history if entry["kind"] == "belief.retracted"] == ["A typo."]


def test_changing_a_sources_reliability_weighs_its_words_again(node):
    rivals = price(node, 49, source=source(node, "sales", 0.9)), price(node, 59, source=source(node, "billing", 0.9))
    assert statuses(node, *rivals) == ["disputed", "disputed"]
    source(node, "billing", 0.95)
    assert statuses(node, *rivals) == ["superseded", "current"]
    source(node, "billing", 0.5)
    assert statuses(node, *rivals) == ["current", "superseded"]


def test_neither_side_of_a_dispute_blocks(node, shared_site):
    price(node, 49, source=source(node, "sales", 0.9))
    price(node, 59, source=source(node, "billing", 0.9))
    shared_site.upstream.says("The Pro plan costs $59 per month.", "The Pro plan costs $49 per month.")
    assert [node.chat("How much is the Pro plan?").checks for _ in range(2)] == [[], []]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"as_of": "9999-12-31"}, "scheduled"),
        ({"as_of": "1000-01-01", "valid_until": "2020-01-01"}, "expired"),
        ({"source": "model"}, "attributed"),
    ],
)
def test_a_claim_that_is_not_in_force_says_why_and_is_not_injected(node, shared_site, fields, status):
    belief = price(node, 49, **fields)
    assert (belief["status"], bool(belief["reason"])) == (status, True)
    assert belief["id"] not in node.chat("How much is the Pro plan?").exchange["injected"]


def test_a_scheduled_price_takes_over_without_any_write(node):
    new = price(node, 59, as_of=(datetime.now(UTC) + timedelta(seconds=1)).isoformat())
    old = price(node, 49, as_of="2020-01-01")
    eventually(lambda: new["id"] in node.chat("How much is the Pro plan?").exchange["injected"])
    assert statuses(node, new) == ["current"]
    assert statuses(node, old) != ["current"]


def test_posting_a_claim_again_with_an_end_ends_it(node):
    price(node, 49)
    assert price(node, 49, valid_until="2020-01-01")["status"] == "expired"


def test_differently_qualified_claims_and_other_users_do_not_conflict(node):
    kept = [price(node, 49), node.believe("The Pro plan costs $490 per year."), price(node, 9, user=f"{node.user}b")]
    assert statuses(node, *kept) == ["current"] * 3


def test_fifty_concurrent_posts_of_one_claim_leave_one_belief(node):
    body = {"statement": "The Pro plan costs $49 per month.", "user": node.user}
    with ThreadPoolExecutor(50) as pool:
        codes = sorted(pool.map(lambda _: node.admin("POST", "/beliefs", body).status_code, range(50)))
    assert codes == [200] * 49 + [201]
    assert [belief["times_asserted"] for belief in node.read("/beliefs", user=node.user)["data"]] == [50]


def test_concurrent_rivals_leave_one_current_and_distinct_handles(node):
    with ThreadPoolExecutor(10) as pool:
        handles = set(pool.map(lambda dollars: price(node, dollars)["handle"], range(10, 20)))
    assert (len(handles), len(node.read("/beliefs", user=node.user, status="current")["data"])) == (10, 1)


def test_search_takes_every_word_literally_in_any_case(node):
    wanted = node.believe("Members get 10% off Boots.")
    node.believe("Members get 100 points for boots.")
    assert [each["id"] for each in node.read("/beliefs", user=node.user, q="boots 10%")["data"]] == [wanted["id"]]


@pytest.mark.parametrize("order", ["oldest", "newest"])
@pytest.mark.parametrize("path", ["/beliefs", "/exchanges", "/ledger", "/policy/versions"])
def test_pages_hold_every_item_once_in_order(node, path, order):
    belief = price(node, 49)
    for number in range(3):
        price(node, 50 + number)
        price(node, 49)
        node.chat("Hello.")
        node.policy(retention_days=40 + number)
    filters = {"order": order, "user": node.user} | ({"belief_id": belief["id"]} if path == "/ledger" else {})
    whole, seen, cursor = node.read(path, limit=1000, **filters)["data"], [], {}
    for _ in whole:
        page = node.read(path, limit=2, **filters, **cursor)
        seen, cursor = seen + page["data"], {"cursor": page["next"]}
        if page["next"] is None:
            break
    assert len(whole) > 2
    assert seen == whole == node.read(path, limit=1000, **filters | {"order": _OTHER[order]})["data"][::-1]


_OTHER = {"oldest": "newest", "newest": "oldest"}


def test_exchanges_are_found_by_verdict_and_by_the_belief_they_carried(node, shared_site):
    shared_site.upstream.says("Hello.", "The Pro plan costs $39 per month.")
    before = node.chat("Hello.").exchange
    belief = price(node, 49)
    blocked = node.chat("How much is the Pro plan?").exchange
    assert node.read("/exchanges", user=node.user)["data"] == [blocked, before]
    assert node.read("/exchanges", user=node.user, verdict="blocked")["data"] == [blocked]
    assert node.read("/exchanges", belief_id=belief["id"])["data"] == [blocked]
