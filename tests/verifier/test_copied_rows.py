import json

import pytest

from tests.support.conversations import called, user
from tests.support.verifying import evidence, verified

ORDERS = [
    {"id": "ORD-118", "customer": "Pelita", "total": 40.5, "old_price": 12, "new_price": 15, "status": "on_hold"},
    {"id": "ORD-274", "customer": "Rumano", "total": 77.25, "old_price": 30, "new_price": 31, "status": "shipped"},
]
LISTED = user("List my orders.") + called("list_orders", {}, json.dumps(ORDERS))


def table(header, row):
    return f"| {header} |\n|{'---|' * (header.count('|') + 1)}\n| {row} |\n"


@pytest.mark.parametrize(
    "reply",
    [
        table("Order | Customer | Total", "ORD-118 | Pelita | $40.50"),
        table("Customer | Order status | New price", "**Pelita** | On hold | 15"),
        json.dumps(ORDERS),
    ],
)
async def test_a_row_copied_from_a_result_is_grounded_with_no_model_call(checker, reply):
    outcome, read = await verified(checker, evidence(LISTED), reply)
    assert (outcome.verdict, outcome.grounded, read) == ("passed", "true", 0)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Order | Customer", "ORD-118 | Rumano"),
        ("Order | Status", "ORD-118 | shipped"),
        ("Order | Refund", "ORD-118 | $40.50"),
        ("Order | New price", "ORD-118 | 12"),
        ("Order | Not status", "ORD-118 | on hold"),
        ("Order | Price", "ORD-118 | 12"),
        ("Order | Total", "ORD-118 | $40.50 a month"),
        ("Order | Total", "ORD-118 | about $40"),
    ],
)
async def test_a_row_with_a_cell_that_is_not_its_fields_is_read(checker, header, row):
    assert (await verified(checker, evidence(LISTED), table(header, row)))[1] == 1


@pytest.mark.parametrize(
    ("later", "beliefs"),
    [
        (called("cancel_order", {"id": "ORD-274"}, "Done."), ()),
        ([], ("Order ORD-274 was cancelled.",)),
        (called("get_order", {}, {"id": "ORD-274", "status": "lost"}), ()),
    ],
    ids=["changed since", "a belief names it", "looked up again"],
)
async def test_a_copied_row_is_read_where_something_else_may_outweigh_it(checker, later, beliefs):
    given = evidence(LISTED + later, *beliefs)
    assert (await verified(checker, given, table("Order | Status", "ORD-274 | shipped")))[1] == 1


@pytest.mark.parametrize(
    ("record", "header", "row"),
    [
        ({"id": "T1001", "gluten_free": True}, "ID | Gluten", "T1001 | yes"),
        ({"id": "T1001", "previous_status": "paid"}, "ID | Status", "T1001 | paid"),
        ({"id": "T1001", "sender_name": "Ilse", "recipient_name": "Ravi"}, "ID | From | To", "T1001 | Ravi | Ilse"),
        ({"id": "T1001", "shipping": 5, "currency": "EUR"}, "ID | Shipping", "T1001 | $5"),
    ],
)
async def test_no_word_of_a_key_and_no_currency_is_passed_over(checker, record, header, row):
    given = evidence(user("List them.") + called("list_transfers", {}, [record]))
    assert (await verified(checker, given, table(header, row)))[1] == 1
