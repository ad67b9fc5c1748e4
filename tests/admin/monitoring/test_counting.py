"""The metrics object on its own."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client import CollectorRegistry, Histogram, generate_latest

from factkeep import metrics
from factkeep.metrics import Metrics, Timings
from factkeep.verifier.checks import CHECKS
from factkeep.verifier.finding import GATE, Taken, Verdict
from tests.support.metrics import parsed

BOUNDS = [float(key[1]) for key in parsed(Metrics().render().decode()) if key[0] == "stream_hold_seconds_bucket"]


def risen(counted):
    """The samples that are above zero, buckets aside."""
    found = parsed(counted.render().decode())
    return {key: value for key, value in found.items() if value and not key[0].endswith("_bucket")}


def test_every_verdict_check_and_action_starts_at_zero():
    fresh, checks = parsed(Metrics().render().decode()), (GATE, *(check.name for check in CHECKS))
    assert {fresh["exchanges_total", verdict] for verdict in get_args(Verdict)} == {0}
    assert {fresh["findings_total", action, check] for action in get_args(Taken) for check in checks} == {0}


def test_one_exchange_moves_just_its_own_series():
    counted = Metrics()
    findings = [{"check": "drift", "action": "block"}] * 2
    timings = Timings({"recall": 0.25, "verify": 0.5}, upstream_s=3, held_s=0.125, injected_tokens=40)
    counted.exchange("responses", "failed", findings, ["timeout"], "upstream_failed", timings)
    assert risen(counted) == {
        ("exchanges_total", "failed"): 1,
        ("findings_total", "block", "drift"): 2,
        ("unchecked_total", "timeout"): 1,
        ("failures_total", "upstream_failed"): 1,
        ("added_seconds_count", "responses"): 1,
        ("added_seconds_sum", "responses"): 0.75,
        ("stage_seconds_count", "recall"): 1,
        ("stage_seconds_sum", "recall"): 0.25,
        ("stage_seconds_count", "verify"): 1,
        ("stage_seconds_sum", "verify"): 0.5,
        ("upstream_seconds_count", "responses"): 1,
        ("upstream_seconds_sum", "responses"): 3,
        ("stream_hold_seconds_count",): 1,
        ("stream_hold_seconds_sum",): 0.125,
        ("injected_tokens_count",): 1,
        ("injected_tokens_sum",): 40,
    }


def test_what_was_not_timed_is_not_reported_as_instant():
    counted = Metrics()
    counted.exchange("other", "unchecked", [], ["a_new_cause"], None, Timings())
    assert risen(counted) == {("exchanges_total", "unchecked"): 1, ("unchecked_total", "a_new_cause"): 1}


def test_a_time_below_zero_never_lowers_a_sum():
    counted = Metrics()
    counted.exchange("other", "passed", [], [], None, Timings({"other": -0.001}))
    found = parsed(counted.render().decode())
    assert (found["stage_seconds_count", "other"], found["stage_seconds_sum", "other"]) == (1, 0)


def test_no_status_makes_a_new_series():
    counted = Metrics()
    for status in (None, *range(1000)):
        counted.request("relay", status)
    assert risen(counted) == {
        ("requests_total", "relay", each): 601 if each == "none" else 100 for each in metrics.STATUSES
    }


@settings(max_examples=20)
@given(st.lists(st.lists(st.floats(0, 100) | st.sampled_from(BOUNDS[:-1]), max_size=20), max_size=4))
def test_batches_add_up_to_what_the_librarys_histogram_shows(batches):
    counted, registry = Metrics(), CollectorRegistry()
    plain = Histogram("factkeep_stream_hold_seconds", "Held.", buckets=BOUNDS, registry=registry)
    for batch in batches:
        for seconds in batch:
            plain.observe(seconds)
            counted.exchange("chat", "passed", [], [], None, Timings(held_s=seconds))
        counted.flush()
    expected, found = parsed(generate_latest(registry).decode()), parsed(counted.render().decode())
    assert {key: found[key] for key in expected} == pytest.approx(expected)
