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
        ("Order | Price", "ORD-118 | 12"),
        ("Order | Total", "ORD-118 | $40.50 a month"),
        ("Order | Total", "ORD-118 | about $40"),
    ],
)
async def test_a_row_with_a_cell_that_is_not_its_fields_is_read(checker, header, row):
    assert (await verified(checker, evidence(LISTED), table(header, row)))[1] == 1


@pytest.mark.parametrize(
    ("later", "beliefs"),
    [(called("cancel_order", {"id": "ORD-274"}, "Done."), ()), ([], ("Order ORD-274 was cancelled.",))],
    ids=["changed since", "a belief names it"],
)
async def test_a_copied_row_is_read_where_something_else_may_outweigh_it(checker, later, beliefs):
    given = evidence(LISTED + later, *beliefs)
    assert (await verified(checker, given, table("Order | Status", "ORD-274 | shipped")))[1] == 1
