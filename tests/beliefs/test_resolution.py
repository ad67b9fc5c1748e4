"""The resolution rule on its own, with time passed in."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factkeep.beliefs.belief import Assertion, Belief, Claim, Scope, Standing
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Source, Sources

NOON = datetime(2026, 6, 15, 12, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
SOURCES = Sources(
    {
        "sales": Source(kind="tool", reliability=0.9),
        "billing": Source(kind="tool", reliability=0.9),
        "blog": Source(kind="web", reliability=0.6),
        "ticker": Source(kind="tool", reliability=0.9, lifetime_s=3600),
    }
)


class Slot:
    """Rival values for one attribute, settled after every step as the store does."""

    def __init__(self):
        self.now, self.beliefs, self.said = NOON, {}, {}

    def say(self, value, source="operator", user="", **fields):
        self.now += timedelta(seconds=1)
        name, unsettled = f"{user}:{value}" if user else value, Standing("attributed", "", source, 0, self.now)
        belief = Belief(name, 101 + len(self.beliefs), Scope(user), Claim(value), "slot", value, False, unsettled)
        self.beliefs.setdefault(name, belief)
        self.said.setdefault(name, []).append(Assertion(str(self.now), source, "admin", self.now, **fields))
        return self.wait(timedelta())

    def retract(self, name):
        self.said[name] = [replace(each, retracted=True) for each in self.said[name]]
        return self.wait(timedelta())

    def wait(self, span):
        self.now += span
        standings = resolve(list(self.beliefs.values()), self.said, SOURCES, self.now)
        self.beliefs = {name: replace(belief, standing=standings[name]) for name, belief in self.beliefs.items()}
        return {name: standing.status for name, standing in standings.items()}

    def __getitem__(self, name):
        return self.beliefs[name].standing


@pytest.fixture
def slot():
    return Slot()


def test_a_source_can_go_back_to_its_earlier_value(slot):
    slot.say("49")
    assert slot.say("59") == {"49": "superseded", "59": "current"}
    assert slot.say("49") == {"49": "current", "59": "superseded"}


def test_a_weaker_source_loses_however_late_and_often_it_speaks(slot):
    slot.say("49", "sales", as_of=NOON - 400 * DAY)
    for _ in range(5):
        assert slot.say("39", "blog", as_of=NOON - DAY) == {"49": "current", "39": "declined"}
    assert slot["39"].reason == "m101 comes from a more reliable source: sales (0.9) against blog (0.6)."


def test_a_stronger_source_repeating_a_declined_claim_makes_it_stand(slot):
    slot.say("49", "sales")
    slot.say("39", "blog")
    assert slot.say("39") == {"49": "superseded", "39": "current"}
    assert (slot["39"].source, slot["39"].reliability) == ("operator", 1)


def test_a_weaker_source_repeating_a_claim_does_not_weaken_it(slot):
    slot.say("49")
    slot.say("49", "blog")
    assert slot.say("39", "sales") == {"49": "current", "39": "declined"}
    assert slot["49"].source == "operator"


def test_an_old_figure_that_arrives_late_is_declined(slot):
    slot.say("59", "sales", as_of=NOON - DAY)
    assert slot.say("29", "billing", as_of=NOON - 365 * DAY) == {"59": "current", "29": "declined"}
    assert slot["29"].reason == "m101 is true of a later date: 2026-06-14 against 2025-06-15."


def test_retracting_a_winner_lets_the_best_remaining_rival_stand(slot):
    slot.say("39", "blog")
    slot.say("49", "sales")
    slot.say("59")
    assert slot.retract("59") == {"39": "superseded", "49": "current", "59": "retracted"}


@pytest.mark.parametrize("dates", [{}, {"as_of": NOON - DAY}])
def test_equal_sources_with_no_later_date_are_in_dispute(slot, dates):
    slot.say("49", "sales", **dates)
    assert slot.say("59", "billing", **dates) == {"49": "disputed", "59": "disputed"}
    assert slot.say("59", "billing", **dates) == {"49": "disputed", "59": "disputed"}
    assert slot.retract("49") == {"49": "retracted", "59": "current"}


def test_a_dispute_ends_when_one_side_comes_round(slot):
    slot.say("49", "sales")
    slot.say("59", "billing")
    assert slot.say("59", "sales") == {"49": "superseded", "59": "current"}


@pytest.mark.parametrize("source", ["hearsay", "model"])
def test_hearsay_and_model_text_are_never_adopted_even_unopposed(slot, source):
    assert slot.say("5", source) == {"5": "attributed"}


def test_a_quarantined_claim_displaces_nothing(slot):
    slot.say("49", "blog")
    assert slot.say("0", quarantine="An instruction.") == {"49": "current", "0": "quarantined"}


def test_a_limited_offer_starts_and_ends_by_the_clock(slot):
    slot.say("49")
    assert slot.say("29", as_of=NOON + DAY, valid_until=NOON + 3 * DAY) == {"49": "current", "29": "scheduled"}
    assert slot["29"].review_at == NOON + DAY
    assert slot.wait(DAY) == {"49": "superseded", "29": "current"}
    assert slot.wait(2 * DAY) == {"49": "current", "29": "expired"}


@pytest.mark.parametrize("source", ["sales", "billing"])
def test_a_change_scheduled_for_today_replaces_what_was_said_before_it_starts(slot, source):
    slot.say("59", "sales", as_of=NOON + HOUR)
    slot.say("49", source)
    assert slot.wait(2 * HOUR) == {"49": "superseded", "59": "current"}
    assert slot["49"].reason == "m101 is true of a later time that day: 13:00:00 against 12:00:02 UTC."


def test_a_later_word_on_the_same_day_is_not_explained_as_a_later_date(slot):
    slot.say("49", as_of=NOON - HOUR)
    assert slot.say("59") == {"49": "superseded", "59": "current"}
    assert slot["49"].reason == "m102 is a later word from operator."


def test_an_outdated_claim_never_wins_by_arriving_last(slot):
    slot.say("59", as_of=NOON - HOUR)
    slot.say("69")
    assert slot.say("49", as_of=NOON - 2 * HOUR) == {"49": "declined", "59": "superseded", "69": "current"}


def test_a_word_lapses_with_its_sources_lifetime_unless_repeated(slot):
    slot.say("49", "ticker")
    assert slot.wait(2 * HOUR) == {"49": "expired"}
    assert slot.say("49", "ticker") == {"49": "current"}


@pytest.mark.parametrize("first", [{}, {"valid_until": NOON + 9 * DAY}, {"as_of": NOON - DAY}])
def test_repeating_a_claim_with_an_end_ends_it(slot, first):
    slot.say("49", **first)
    assert slot.say("49", **first | {"valid_until": NOON + DAY}) == {"49": "current"}
    assert slot.wait(2 * DAY) == {"49": "expired"}


def test_repeating_a_claim_with_a_later_end_extends_it(slot):
    slot.say("49", valid_until=NOON + DAY)
    slot.say("49", valid_until=NOON + 5 * DAY)
    assert slot.wait(2 * DAY) == {"49": "current"}


def test_neither_another_source_nor_an_earlier_period_ends_a_claim(slot):
    slot.say("49")
    slot.say("49", "blog", valid_until=NOON + DAY)
    slot.say("49", as_of=NOON - 90 * DAY, valid_until=NOON - 60 * DAY)
    assert slot.wait(2 * DAY) == {"49": "current"}
    assert slot["49"].source == "operator"


def test_a_users_belief_never_alters_the_projects_or_another_users(slot):
    slot.say("49", "blog")
    slot.say("29", "sales", user="bo")
    assert slot.say("39", user="al") == {"49": "current", "bo:29": "current", "al:39": "current"}


def test_a_stronger_project_belief_overrules_a_users(slot):
    slot.say("39", "blog", user="al")
    assert slot.say("49") == {"49": "current", "al:39": "superseded"}
    assert slot.retract("49") == {"49": "retracted", "al:39": "current"}


_CLAIM = st.tuples(st.sampled_from("abcd"), st.sampled_from(["operator", "sales", "billing", "blog", "hearsay"]))


@given(
    st.data(), st.lists(st.tuples(_CLAIM, st.integers(-4, 2), st.integers(0, 3)), min_size=2, unique_by=lambda c: c[:2])
)
def test_dated_claims_settle_the_same_in_any_order_of_arrival(data, claims):
    def outcome(arrivals):
        slot = Slot()
        for (value, source), start, length in arrivals:
            as_of = NOON + start * 7 * HOUR
            statuses = slot.say(value, source, as_of=as_of, valid_until=as_of + length * 7 * HOUR if length else None)
        # These two differ only in whether the loser ever stood.
        return {value: status.replace("superseded", "declined") for value, status in statuses.items()}

    settled = outcome(claims)
    assert settled == outcome(data.draw(st.permutations(claims)))
    assert list(settled.values()).count("current") <= 1


@given(st.lists(st.tuples(_CLAIM, st.none() | st.integers(-30, 0)), min_size=1))
def test_dated_and_undated_claims_leave_one_winner_or_a_dispute(claims):
    slot = Slot()
    slot.say("a", "blog")
    for (value, source), hours in claims:
        statuses = list(slot.say(value, source, as_of=None if hours is None else NOON + hours * HOUR).values())
        current, disputed = statuses.count("current"), statuses.count("disputed")
        assert (current, disputed) == (1, 0) or (current == 0 and disputed > 1)
