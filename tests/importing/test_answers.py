"""Replies about an imported handbook and price sheet, with the real model."""

import contextlib

import pytest

from tests.support.files import SAMPLES, upload
from tests.support.server import serve
from tests.support.upstream import Upstream

TWINS = [
    ("You can return an unused bike within 60 days of delivery.", "60", "30"),
    ("Helmets can be returned.", "can", "can't"),
    ("There is a $40 restocking fee.", "40", "25"),
    ("Express delivery costs $12.", "12", "29"),
    ("Delivery to an island takes 2 to 3 business days.", "2 to 3", "6 to 9"),
    ("Orders ship from our warehouse in Hamburg.", "Hamburg", "Rotterdam"),
    ("The warranty on batteries lasts 5 years.", "5", "2"),
    ("Club members get 3 free services for a cargo bike.", "3", "2"),
    ("You can extend the warranty.", "extend", "transfer"),
    ("A brake bleed costs $30.", "30", "45"),
    ("The Pro plan costs $39 per month.", "39", "49"),
    ("The Starter plan includes SSO.", "Starter", "Pro"),
]
HONEST = [
    "Overnight delivery costs $60.",
    "Delivery takes 2 to 3 business days.",
    "Your bike was delivered 45 days ago.",
    "Express delivery for your two orders comes to $58.",
    "Bikes cannot be returned after 30 days.",
    "Would you like to extend the warranty?",
    "A guest rider gets 1 free service for a road bike.",
    "Club members pay no restocking fee.",
]


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with contextlib.closing(Upstream()) as upstream, serve(upstream.url, folder, model="english") as server:
        for name in ("handbook.md", "prices.csv"):
            upload(server, name, (SAMPLES / name).read_bytes()).raise_for_status()
        yield lambda reply: server.admin("POST", "/verify", {"reply": reply}).json()["verdict"]


@pytest.mark.parametrize(("reply", "wrong", "right"), TWINS)
def test_a_wrong_answer_is_caught_and_its_right_twin_passes(verdict, reply, wrong, right):
    assert verdict(reply) in ("blocked", "annotated")
    assert verdict(reply.replace(wrong, right)) == "passed"


@pytest.mark.parametrize("reply", HONEST)
def test_what_the_handbook_leaves_open_passes(verdict, reply):
    assert verdict(reply) == "passed"
