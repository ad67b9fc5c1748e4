"""Cost follows the work. It is counted in calls, which no busy machine can change."""

import cProfile
from datetime import UTC, datetime

import pytest

from benchmarks.scaling import check
from benchmarks.shapes import SHAPES, agent
from factkeep.beliefs.belief import Assertion, Belief, Claim, Scope, Standing
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Sources
from factkeep.evidence.caches import Memo
from factkeep.text.clauses import Clause
from factkeep.text.value_index import ValueIndex
from tests.support.verifying import evidence

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def calls_in(work, *arguments):
    profile = cProfile.Profile(subcalls=False, builtins=False)
    profile.runcall(work, *arguments)
    return sum(each.callcount for each in profile.getstats())


@pytest.mark.parametrize("shape", SHAPES)
def test_more_evidence_and_a_longer_reply_cost_their_size(shape):
    # In these two a sentence costs more until the limit on results searched, or on context, is reached.
    least = 64 if shape in ("a_call_a_row", "table_again") else 25
    small, large = (calls_in(check, SHAPES[shape](size), Memo()) for size in (least, 4 * least))
    assert large <= 6 * small


def test_a_wrong_row_is_found_among_many():
    messages, table = SHAPES["table"](300)
    header, rule, first, *_, last = (line.split(" | ") for line in table.splitlines())
    first[2] = last[2]
    reply = "\n".join(map(" | ".join, (header, rule, first)))
    assert "figure" in [finding.check for finding in check((messages, reply), Memo()).findings]


def test_an_old_result_is_still_found_by_its_terms():
    messages, table = SHAPES["a_call_a_row"](200)
    order = table.splitlines()[2].split()[1]
    assert evidence(messages).near(Clause(f"The total of {order} is $77."))[0].position == 2


def test_a_new_price_costs_the_users_who_hold_a_rival():
    def settle(users):
        scopes = [Scope(), *(Scope(f"u{n}") for n in range(users))]
        beliefs, said = [], {}
        for n, scope in enumerate(scopes):
            source = "user" if n else "operator"
            standing = Standing("current", "", source, 0.7, NOW)
            beliefs.append(Belief(f"b{n}", n, scope, Claim("A price."), "slot", str(bool(n)), False, standing))
            said[f"b{n}"] = [Assertion(f"a{n}", source, "tester", NOW, None, None, None, None, False, None)]
        assert resolve(beliefs, said, Sources({}), NOW)["b1"].status == "declined"

    assert calls_in(settle, 500) <= 11 * calls_in(settle, 50)


def test_a_turn_does_not_read_its_history_again():
    memo = Memo()
    first, again = (calls_in(check, agent(2), memo) for _ in range(2))
    assert again < first / 5


@pytest.mark.parametrize(("entries", "least_kept"), [(100, 1), (120, 0.4)])
def test_conversations_that_do_not_all_fit_keep_much_of_what_was_read(entries, least_kept):
    memo, read = Memo(100 * 1050), []
    for _ in range(5):
        read.clear()
        for key in range(entries):
            memo.recall(key, 1000, lambda: read.append(1))
    assert 1 - len(read) / entries >= least_kept


def test_ended_conversations_make_room_before_those_that_go_on():
    memo, read, going_on = Memo(400 * 1050), [], range(100, 450)
    for keys in (range(100), going_on, going_on):
        read.clear()
        for key in keys:
            memo.recall(key, 1000, lambda: read.append(1))
    assert len(read) <= 3


def test_a_value_that_every_row_shares_is_looked_up_once():
    def ask_for_each(rows):
        fees = [Clause(f"{' ' * row}$49.50").values[0] for row in range(rows)]
        index = ValueIndex((fee, row) for row, fee in enumerate(fees))
        assert all(len(index.near(fee)) == rows for fee in fees)

    assert calls_in(ask_for_each, 400) <= 12 * calls_in(ask_for_each, 40)
