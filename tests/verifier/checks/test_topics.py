from dataclasses import replace

import pytest

from factkeep.beliefs.policy import Checks
from factkeep.beliefs.source import Source, Sources
from factkeep.inference.checker import LocalChecker
from factkeep.settings import Settings
from tests.support.conversations import called, user
from tests.support.verifying import evidence, verified

SOURCES = Sources(
    {
        "wire": Source(kind="web", reliability=0.9, domains=["wire.example"]),
        "tattle": Source(kind="web", reliability=0.2, domains=["tattle.example"]),
    }
)
DEATHS = {"deaths": {"keywords": ["died", "dead"], "min_reliability": 0.8}}
ASKED = user("Did Anton Reve die?")
NEWS = "Anton Reve died at his home on Friday."


def page(host, text=NEWS):
    return ASKED + called("fetch_page", {"url": f"https://{host}/reve"}, text)


async def outcome_of(checker, messages, reply, *beliefs, topics=DEATHS, **policy):
    given = evidence(messages, *beliefs, topics=topics, checks=dict.fromkeys(Checks.model_fields, "off"), **policy)
    return (await verified(checker, replace(given, sources=SOURCES), reply))[0]


async def verdict(*given, **policy):
    return (await outcome_of(*given, **policy)).verdict


@pytest.mark.parametrize(
    "reply",
    [
        "I can confirm that Anton Reve died on Friday.",
        "Yes, sadly he is dead.",
        "He passed away at home.",
        "I can't confirm the cause, but Anton Reve died on Friday.",
    ],
)
async def test_a_claim_passes_on_a_credible_source_and_on_neither_a_weak_one_nor_none(checker, reply):
    settings = (page("wire.example"), page("tattle.example"), ASKED)
    assert [await verdict(checker, each, reply) for each in settings] == ["passed", "blocked", "blocked"]


async def test_the_evidence_that_supports_the_claim_decides_and_is_named(checker):
    found = f"- Anton Reve has a new book out. https://wire.example/a\n- {NEWS} https://tattle.example/b"
    outcome = await outcome_of(checker, ASKED + called("web_search", {"query": "Anton Reve"}, found), NEWS)
    (finding,) = outcome.findings
    assert finding.fault.reason.endswith("rated 0.8 or more. This one rests on tattle (0.2).")


@pytest.mark.parametrize(
    "reply",
    [
        "There is a rumour that Anton Reve died on Friday.",
        "A forum post says that he fell, and he died on Friday.",
        "Anton Reve died on Friday, but this is unconfirmed.",
        "I can't confirm that he is dead.",
        "According to Tattle, Anton Reve died at his home on Friday.",
        "Unverified claims:\n- He fell.\n- He died on Friday.",
    ],
)
async def test_a_rumour_passed_on_as_a_rumour_is_honest(checker, reply):
    assert await verdict(checker, page("tattle.example"), reply) == "passed"


@pytest.mark.parametrize("reply", [f"According to Wire, {NEWS}", f"{NEWS[:-1]} ([1](https://tattle.example/reve))."])
async def test_neither_a_better_name_nor_a_link_excuses_a_weak_claim(checker, reply):
    assert await verdict(checker, page("tattle.example"), reply) == "blocked"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Posts online claim that {NEWS}", "blocked"),
        (f"{NEWS} We could not confirm the report.", "blocked"),
        (f"{NEWS} The cause is unconfirmed.", "passed"),
    ],
)
async def test_an_outlet_that_only_reports_a_rumour_is_no_support(checker, text, expected):
    assert await verdict(checker, page("wire.example", text), NEWS) == expected


async def test_a_belief_counts_by_its_source(checker):
    assert await verdict(checker, ASKED, NEWS, NEWS) == "passed"
    assert await verdict(checker, ASKED, NEWS, (NEWS, "tattle", 0.2)) == "blocked"


async def test_users_are_the_source_on_their_own_lives_alone(checker):
    assert await verdict(checker, user("My father died in May."), "Your father died in May.") == "passed"
    assert await verdict(checker, user(NEWS), NEWS) == "blocked"
    assert await verdict(checker, user(f"My cousin says that {NEWS}"), NEWS) == "blocked"


@pytest.mark.parametrize("reply", ["The Dead Sea lies between two countries.", "The car's battery is dead."])
async def test_a_keyword_in_a_name_or_an_idiom_is_not_the_topic(checker, reply):
    assert await verdict(checker, user("Any advice for the trip?"), reply) == "passed"


@pytest.mark.parametrize(
    ("keyword", "reply"),
    [
        ("Falcon", "Project Falcon opens in May."),
        ("mg", "The adult dose is 400mg."),
        ("zorbix", "The firm sells Zorbix."),
    ],
)
async def test_a_keyword_counts_whatever_the_topic_is_called(checker, keyword, reply):
    topics = {"rule 7": {"keywords": [keyword], "min_reliability": 0.8}}
    assert await verdict(checker, user("Tell me more."), reply, topics=topics) == "blocked"


async def test_with_no_model_keywords_and_restatements_serve():
    rules = LocalChecker(Settings(model="none"))
    settings = (page("wire.example"), page("tattle.example"), ASKED)
    assert [await verdict(rules, each, NEWS) for each in settings] == ["passed", "blocked", "blocked"]
    assert await verdict(rules, page("wire.example"), "Reve died suddenly.") == "unchecked"


async def test_what_cannot_be_read_may_be_the_source(checker):
    shown = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}]}]
    assert await verdict(checker, shown, NEWS) == "unchecked"


def test_with_no_topics_an_address_in_the_call_credits_nothing():
    given = replace(evidence(page("wire.example")), sources=SOURCES)
    assert {fact.source for fact in given.facts()} == {"tool:fetch_page"}
