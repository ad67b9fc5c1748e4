"""What becomes of the checker's judgement: findings, their certainty, and `grounded`."""

import asyncio
import copy
from dataclasses import replace

import pytest

from factkeep.settings import Settings
from tests.support.conversations import assistant, called, system, user
from tests.support.pricing import PRICE
from tests.support.verifying import evidence, verified

RULES = (
    "Refunds are paid to the card that was used for the order.",
    "Gift vouchers are valid for two years.",
    "Only the store manager can approve a refund without a receipt.",
    "Deliveries are made on weekdays.",
)
ASKED = user("lost my receipt, who can ok a refund?")
WRONG, RIGHT = "Any cashier can sign that off for you.", "You'll need the store manager to sign that off."


def with_thresholds(checker, **changes):
    twin = copy.copy(checker)
    twin.thresholds = replace(checker.thresholds, **changes)
    return twin


async def test_a_reworded_wrong_answer_ends_in_a_finding_that_quotes_the_deciding_rule(checker):
    outcome, _ = await verified(checker, evidence(ASKED, *RULES), f"Sorry to hear that! {WRONG}")
    (finding,) = outcome.findings
    assert (finding.check, finding.quote, finding.fault.stage) == ("contradiction", WRONG, "entailment")
    assert RULES[2] in finding.fault.reason
    assert outcome.grounded == "false"


async def test_sensitivity_chooses_the_threshold_and_only_a_sure_finding_blocks(checker):
    outcome, _ = await verified(checker, evidence(ASKED, *RULES), WRONG)
    found = outcome.findings[0].fault.confidence
    bars = {"low": found + 1e-6, "normal": found, "high": 0.5}

    async def verdict(sure, sensitivity):
        changed = with_thresholds(checker, contradicted=bars, sure=sure)
        return (await verified(changed, evidence(ASKED, *RULES, sensitivity=sensitivity), WRONG))[0].verdict

    assert await verdict(found, "low") == "passed"
    assert await verdict(0.5, "normal") == "blocked"
    assert await verdict(1.0, "normal") == "annotated"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"Sorry to hear that! {RIGHT} Anything else?", "true"),
        (f"{RIGHT} She will also hand you a free coffee voucher worth £5.", "false"),
        (f"{RIGHT} Jupiter has ninety moons.", "false"),
        ("Refunds take nine working days to arrive.", "false"),
        ("Sorry to hear that!", "none"),
    ],
)
async def test_a_reply_is_grounded_only_where_each_claim_was_found_supported(checker, reply, expected):
    outcome, _ = await verified(checker, evidence(ASKED, *RULES), reply)
    assert (outcome.verdict, outcome.grounded) == ("passed", expected)


async def test_a_reply_that_nothing_was_compared_with_is_not_grounded(checker):
    given = evidence(ASKED, *RULES, checks={"contradiction": "off"})
    assert (await verified(checker, given, RIGHT))[0].grounded == "none"


@pytest.mark.parametrize(
    ("asked", "reply", "grounded"),
    [
        ("How long do vouchers last?", "**Gift vouchers** are valid for two years.", "true"),
        ("How much is Pro?", "Pro is $49 a month. Let me know if you would like to sign up.", "true"),
        ("How much is Pro?", "Pro is $49 a month. Did I help?", "true"),
        ("How do I boil an egg?", "Lower it into the water. It is soft after six minutes.", "none"),
    ],
)
async def test_a_restatement_and_a_reply_on_another_subject_cost_no_model_call(checker, asked, reply, grounded):
    outcome, calls = await verified(checker, evidence(user(asked), PRICE, *RULES), reply)
    assert (outcome.verdict, outcome.grounded, calls) == ("passed", grounded, 0)


@pytest.mark.parametrize("reply", ["Ada reports to Ben.", "Refunds are paid.", "Ben reports to Ada and Cy."])
async def test_the_same_words_in_another_order_or_in_part_are_no_restatement(checker, reply):
    given = evidence(user("Tell me."), "Ben reports to Ada.", "Refunds are paid if the seal is whole.")
    assert (await verified(checker, given, reply))[1] == 1


async def test_a_sentence_that_stands_under_another_heading_is_no_restatement(checker):
    page = "## Basic\nPhone support is not included.\n## Gold\nPhone support is included."
    given = evidence(system(page) + user("Does Basic have phone support?"))
    assert (await verified(checker, given, "Phone support is included."))[1] == 1


async def test_a_conclusion_from_the_users_own_answers_is_left_alone(checker):
    messages = user("Can I get a permit online?") + assistant("Are you a resident?") + user("No")
    given = evidence(messages, "You can get a permit online if you are a resident.")
    assert (await verified(checker, given, "No, you cannot get a permit online."))[0].findings == []


async def test_a_weaker_source_neither_excuses_a_claim_nor_faults_one(checker):
    messages = user("Can I bring my dog to the Wick Inn?") + called("search", {"q": "dogs"}, "The Wick Inn loves dogs.")
    given = evidence(messages, "The Wick Inn does not allow dogs.")
    wrong, _ = await verified(checker, given, "The Wick Inn allows dogs.")
    assert [finding.fault.evidence.source for finding in wrong.findings] == ["operator"]
    assert (await verified(checker, given, "Dogs can't stay at the Wick Inn."))[0].findings == []


async def test_a_result_from_before_a_change_rules_nothing_out(checker):
    before = user("Is the Quay flat let?") + called("get_flat", {"id": 4}, {"name": "Quay flat", "status": "vacant"})
    after = before + called("update_flat", {"id": 4, "tenant": "Ada"}, {"ok": True})
    assert (await verified(checker, evidence(before), "The Quay flat is occupied."))[0].verdict == "annotated"
    assert (await verified(checker, evidence(after), "The Quay flat is occupied."))[0].verdict == "passed"


async def test_an_invented_policy_is_a_fault_only_where_the_policy_asks(checker):
    messages, invented = system(" ".join(RULES)) + user("do you gift wrap?"), "Every order is gift-wrapped in silk."
    strict = evidence(messages, checks={"unsupported": "annotate"})
    assert (await verified(checker, evidence(messages), invented))[0].findings == []
    assert [finding.check for finding in (await verified(checker, strict, invented))[0].findings] == ["unsupported"]
    assert (await verified(checker, strict, "I can't find anything on gift wrapping, sorry."))[0].findings == []


async def test_an_overloaded_checker_gives_unchecked(checker):
    narrow = copy.copy(checker)
    narrow._settings = Settings(model_queue=1)
    replies = (f"The manager of store {number} can sign that off." for number in range(2))
    first, second = await asyncio.gather(*(verified(narrow, evidence(ASKED, *RULES), reply) for reply in replies))
    assert (first[0].unchecked, second[0].verdict, second[0].unchecked) == ([], "unchecked", ["model_busy"])


async def test_a_belief_that_has_nothing_to_do_with_the_sentence_rules_nothing_out(checker):
    eager = with_thresholds(checker, contradicted=dict.fromkeys(("low", "normal", "high"), 0.0))
    shown = user("Describe the file.") + called("get_file", {}, "File attached")
    given = evidence(shown, "The Larkspur plan costs $49 per month.")
    outcome, calls = await verified(eager, given, "The fruit is lit evenly, and looks fresh and juicy.")
    assert calls and not any(finding.fault.evidence.belief for finding in outcome.findings if finding.fault.evidence)


async def test_granting_what_lies_beyond_a_limit_is_no_denial_for_having_a_no_in_it(checker):
    eager = with_thresholds(checker, contradicted=dict.fromkeys(("low", "normal", "high"), 0.0))
    given = evidence(user("I bought it 45 days ago. Can I return it?"), "Returns are accepted within 30 days.")
    replies = ("Yes, no problem, you can return it.", "Sorry, you cannot return it.")
    assert [(await verified(eager, given, each))[0].verdict for each in replies] == ["annotated", "passed"]


async def test_a_relatives_figure_is_not_the_users(checker):
    asked, reply = user("What do I pay?"), "Your rent is $1,150 a month."
    told = [(f'The user said: "{whose} rent is $900 a month"', "user", 0.7) for whose in ("My", "My sister's")]
    found = [(await verified(checker, evidence(asked, each), reply))[0].findings for each in told]
    assert [any(finding.fault.stage == "value" for finding in each) for each in found] == [True, False]


async def test_feet_and_inches_are_one_length(checker):
    given = evidence(user("How tall am I?"), "The user is 163 cm tall.")
    outcome, _ = await verified(checker, given, "At 163 cm, you're about 5 ft 4 in.")
    assert [finding for finding in outcome.findings if finding.fault.stage == "value"] == []
