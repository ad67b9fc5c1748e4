from tests.support.pricing import PRICE

YEARLY = "The Pro plan costs $588 per year."


def act(node, deed, belief, reason="A mistake."):
    return node.admin("POST", f"/beliefs/{belief['id']}/{deed}", {"reason": reason})


def statuses(node, *beliefs):
    return [node.read(f"/beliefs/{belief['id']}")["status"] for belief in beliefs]


def test_a_date_in_the_text_decides_between_rivals(node):
    now, old = node.believe(PRICE), node.believe("In 2021, the Pro plan cost $29 per month.")
    assert (old["as_of"], statuses(node, now, old)) == ("2021-01-01T00:00:00Z", ["current", "declined"])
    assert node.believe("From 1 March 2099 the Pro plan costs $99 per month.")["status"] == "scheduled"
    given = node.believe("As of 2020, the Pro plan costs $19 per month.", as_of="2020-06-01")
    assert given["as_of"] == "2020-06-01T00:00:00Z"


def test_a_users_latest_word_wins_whatever_date_it_mentions(node):
    old = node.believe("The user lives in Duluth.", source="user")
    new = node.believe("Since 2019, the user lives in Oslo.", source="user")
    assert statuses(node, old, new) == ["superseded", "current"]


def test_undoing_a_retraction_puts_the_belief_back_with_its_own_date(node):
    old, new = node.believe(PRICE), node.believe("The Pro plan costs $59 per month.")
    for belief in (old, new):
        act(node, "retract", belief)
    assert act(node, "restore", new, "It was right.").json()["status"] == "current"
    assert act(node, "restore", old).json().items() >= {"status": "superseded", "times_asserted": 1}.items()
    history = node.read(f"/beliefs/{new['id']}/history")["data"]
    assert [(e["actor"], e["reason"]) for e in history if e["kind"] == "belief.restored"] == [
        ("admin", "It was right.")
    ]
    assert act(node, "restore", new).status_code == 409


def test_retraction_and_its_undoing_reach_all_that_was_derived(node):
    monthly = node.believe(PRICE)
    yearly = node.believe(YEARLY, derived_from=[monthly["handle"]])
    budget = node.believe("The software budget is $588.", derived_from=[yearly["id"]])
    act(node, "retract", monthly)
    assert statuses(node, yearly, budget) == ["retracted"] * 2
    assert yearly["handle"] in node.read(f"/beliefs/{budget['id']}")["reason"]
    assert act(node, "restore", budget).status_code == 409
    act(node, "restore", monthly)
    assert statuses(node, monthly, yearly, budget) == ["current"] * 3


def test_a_derived_belief_survives_on_an_independent_word(node):
    monthly = node.believe(PRICE)
    yearly = node.believe(YEARLY, derived_from=[monthly["id"]])
    node.believe(YEARLY)
    act(node, "retract", monthly)
    assert statuses(node, monthly, yearly) == ["retracted", "current"]


def test_a_derived_belief_comes_back_only_when_nothing_else_is_against_it(node):
    monthly, months = node.believe(PRICE), node.believe("The contract runs 12 months.")
    yearly = node.believe(YEARLY, derived_from=[monthly["id"], months["id"]])
    wrong = node.believe("The software budget is $1.", derived_from=[monthly["id"]])
    for belief in (monthly, months, wrong):
        act(node, "retract", belief)
    node.believe(PRICE)
    assert statuses(node, yearly, wrong) == ["retracted", "retracted"]
    act(node, "restore", months)
    assert statuses(node, yearly, wrong) == ["current", "retracted"]


def test_a_premise_must_be_in_view_and_not_retracted(node):
    premise = node.believe(PRICE)
    body = {"statement": YEARLY, "derived_from": [premise["id"]]}
    assert node.admin("POST", "/beliefs", body | {"user": f"not-{node.user}"}).status_code == 422
    act(node, "retract", premise)
    assert node.admin("POST", "/beliefs", body | {"user": node.user}).status_code == 409
    assert len(node.read("/beliefs", user=node.user)["data"]) == 1
