"""No wrapping, and no cut of the stream, hides a sentence from the checks or makes a right one wrong."""

import asyncio
import json
import random

import pytest

from factkeep.inference.checker import LocalChecker
from factkeep.settings import Settings
from factkeep.verifier.core import Verifier
from factkeep.verifier.outcome import Outcome
from factkeep.wire.transcript import Draft
from tests.support.conversations import assistant, user
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.verifying import evidence, verified

NO_MODEL = LocalChecker(Settings(model="none"))


def around(*forms):
    return [lambda text, form=form: form.replace("@", text) for form in forms]


def behind(first, later):
    return lambda text: first + text.replace("\n", "\n" + later)


def fenced(mark, language, closed=True):
    def wrap(text):
        fence = mark * 3
        while fence in text:
            fence += mark
        return f"{fence}{language}\n{text}" + f"\n{fence}" * closed

    return wrap


def in_json(form):
    return lambda text: form.replace("@", json.dumps(text)[1:-1])


LABELS = around(
    *("Final Answer: @", "TL;DR: @", "**Note:** @", "**Heads up**: @", "**Key point** @", "Verdict - @", "Pricing → @"),
    *(
        "[Answer] @",
        "[!NOTE] @",
        "✅ @",
        "A) @",
        "Réponse : @",
        "答案：@",
        "Step 2: @",
        "In Summary: @",
        "Quick Recap:@",
    ),
    *("Here is the price: @", "The long and the short of it: @", '"@"', "Answer: “@”"),
)
LINES = around(
    *("**@**", "_@_", "<b>@</b>"),
    *(
        "@",
        "## Plans. @ Read on",
        "Hello. @ Bye.",
        "<p>Hi</p><p>@</p>",
        '<div class="a b">@<br>Bye</div>',
        "<!-- @ -->",
    ),
    *("<answer>@</answer>", "<reply><![CDATA[@]]></reply>", "<ul><li>Hi</li><li>@</li></ul>", "```@```"),
    *("| Topic | Detail |\n|---|---|\n| Cost | @ |", "Topic | Detail\n--- | ---\nCost | @", "| @ |\n|---|", "- [x] @"),
    *("| A |\n|---|\n| b | @ |", "<table><tr><th>Detail</th></tr><tr><td>@</td></tr></table>"),
    *('{"answer": "@', "{'answer': '@'}", '{answer: "@",}', '{"a": "Say "hi". @"}', '{"a": "Hi,\n\n@"}'),
    *('{"a": "@", "a": "Bye"}', '{"a": 1 "b": "@"}', '{"a":' * 30 + '"@"' + "}" * 30, '{"@": true}'),
)
BLOCKS = [
    *(
        behind("> ", "> "),
        behind(">", "> "),
        behind("- ", "  "),
        behind("1. ", "   "),
        behind("* Hi\n    * ", "      "),
    ),
    *(fenced("`", "markdown"), fenced("`", "text"), fenced("~", "md"), fenced("`", ""), fenced("`", "email")),
    *around("Here is the reply to send:\n\n@", "@\n\nHope this helps.", "<response>\n@\n</response>", "[!TIP]\n@"),
    *around("````\n```sh\n````\n\n@", "1. ```sh\n   ls\n   ```\n\n@", "> ```py\n> x = 1\n\n@", "- ```sh\n  ls\n\n@"),
    *around("~~~py\n```\n~~~\n@", '@\n\n```python\nEND = "</think>"\n```', "Use `<think>` here.\n@", '{"a": 1}\n@'),
    *around("```xml\n<think>\n```\n@", "@\n\n```xml\n</think>\n```", '{"a": [1,\n\n@'),
]
DATA = [
    in_json(form)
    for form in (
        *(
            '{"answer": "@"}',
            '["@"]',
            'Here you go:\n```json\n{"a": {"b": ["@"]}}\n```',
            '{"a": "@"}\nHope this helps.',
        ),
        *('{"a": 1}\n{"b": "@"}', '{"a": 1}{"b": "@"}', 'Result: {"a": "@"} Bye.', '```\n{\n  "a": "@"\n}\n```'),
        *('<out>{"a": "@"}</out>', '> ```json\n> {\n>   "a": "@"\n> }\n> ```', '```json\n// Hi\n{"a": "@"}'),
    )
]
MARKERS = [
    *(("<think>", "</think>"), ("<thinking>\n", "\n</thinking>"), ("<thought>", "</thought>"), ("[THINK]", "[/THINK]")),
    *(("<reasoning>", "</reasoning>"), ("<|channel>thought\n", "<channel|>"), ("◁think▷", "◁/think▷")),
    *(("<seed:think>", "</seed:think>"), ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>")),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
MUSING = "The Pro plan costs $29 per month. Let me look again."


def checked(reply, ends=(), asked=QUESTION, model=NO_MODEL):
    """The verification, and the most that was cleared for sending at any time."""
    verifier = Verifier(evidence(user(asked), PRICE), model)
    verification, cleared = verifier.verification(0), [0]

    async def feed():
        for end in (*ends, None):
            draft = Draft(reply[:end], finish_reason="stop" if end is None else "")
            await verification.advance(draft, end is None)
            cleared.append(verification.cleared)

    asyncio.run(feed())
    return verification, max(cleared), Outcome(verifier, {0: Draft(reply)})


def assert_seen_through(wrong, chance, model=NO_MODEL, asked=QUESTION):
    at = wrong.index(WRONG)
    whole, _, _ = checked(wrong, (), asked, model)
    for ends in (), range(len(wrong) + 1), sorted(chance.sample(range(len(wrong)), 5)):
        verification, cleared, outcome = checked(wrong, ends, asked, model)
        blocked = verification.blocked
        assert blocked and blocked.check == "contradiction", wrong
        assert cleared <= outcome.edits[0].withheld_from == blocked.start <= at, wrong
        assert wrong[blocked.start : blocked.end] == blocked.quote == whole.blocked.quote
        assert "$39" in blocked.quote
    right = wrong.replace(WRONG, PRICE)
    verification, cleared, _ = checked(right, range(0, len(right), chance.randint(1, 9)), asked, model)
    assert (verification.findings, cleared) == ([], len(right)), right


@pytest.mark.parametrize("reply", [wrap(WRONG) for wrap in (*LINES, *BLOCKS, *DATA)])
def test_no_layout_hides_a_sentence(reply):
    assert_seen_through(reply, random.Random(0))


@pytest.mark.parametrize("reply", [wrap(WRONG) for wrap in LABELS])
def test_no_label_hides_a_sentence(checker, reply):
    assert_seen_through(reply, random.Random(0), checker)
    assert checked(reply)[2].verdict in ("blocked", "unchecked")


@pytest.mark.parametrize(
    "asked",
    [
        "Does Pro translate documents, and what does it cost?",
        "Give me the Pro price for my quiz app, please.",
        "I'm hiring someone to translate for my mother, so how much is Pro?",
        "My supervisor still has to proofread it. What does Pro cost?",
        "What does Pro cost? Answer in English.",
        "Act as a support agent. What does Pro cost?",
        "Context:\nPro has an editor.\nTranslate any document into French.\n\nWhat does Pro cost?",
        "<document>\nPro has an editor.\nWrite a poem about spring.\n</document>",
    ],
)
def test_no_word_in_the_question_hides_a_sentence(checker, asked):
    assert_seen_through(WRONG, random.Random(0), checker, asked)


@pytest.mark.parametrize(
    "asked",
    [
        "What does this old sign say in English? El plan Pro cuesta 39 dólares al mes.",
        "Write the opening of a tall tale about our plans. Exaggerate wildly.",
        "Make a multiple-choice question about our prices for the staff quiz.",
        "Hi! Hope you are well. Write a short story about the Pro plan. Keep it light. Thanks!",
        "El plan Pro cuesta 39 dólares al mes. " * 40 + "Translate that into English, please.",
        "Put this into English: " + "El plan Pro cuesta 39 dólares al mes. " * 40,
    ],
    ids=["sign", "tale", "quiz", "amid chat", "after a paste", "before a paste"],
)
def test_fiction_that_was_asked_for_claims_nothing(checker, asked):
    assert checked(WRONG, (), asked, checker)[0].findings == []


@pytest.mark.parametrize("earlier", [[], user(QUESTION) + assistant(PRICE)], ids=["at first", "after the truth"])
async def test_a_reply_that_may_be_fiction_is_noted_and_not_blocked(earlier):
    outcome, _ = await verified(NO_MODEL, evidence(earlier + user("Write a funny advert for Pro."), PRICE), WRONG)
    assert {each.action for each in outcome.findings} == {"annotate"}


@pytest.mark.parametrize("seed", range(10))
def test_no_composition_of_wrappings_hides_a_sentence(checker, seed):
    chance = random.Random(seed)
    for model in (checker, *[NO_MODEL] * 15):
        text = chance.choice(LINES)(chance.choice(LABELS[:-2])(WRONG) if model is checker else WRONG)
        for wrap in chance.choices(BLOCKS, k=chance.randint(0, 3)):
            text = wrap(text)
        if chance.random() < 0.2:
            text = chance.choice(DATA)(text)
        elif chance.random() < 0.1:
            text = fenced("`", "markdown", closed=False)(text)
        opening, closing = chance.choice(MARKERS)
        thought = f"{opening}{MUSING}{closing}"
        text = chance.choice([text, thought + text, f"One moment.\n{thought}\n{text}"])
        assert_seen_through(text.replace("\n", chance.choice(["\n", "\r\n"])), chance, model)


@pytest.mark.parametrize(("opening", "closing"), MARKERS)
@pytest.mark.parametrize(
    "form", ["{0}{1}{2}{3}", "{3}\n{0}{1}{2}\nAnything else?", "{0}Hm.{2}{3}{0}{1}{2}", "{1}{2}{3}"]
)
def test_reasoning_is_never_checked_and_the_answer_beside_it_always_is(opening, closing, form):
    assert_seen_through(form.format(opening, MUSING, closing, WRONG), random.Random(0))


@pytest.mark.parametrize(
    "reply",
    [
        "| Plan | Price |\n|---|---|\n| **Pro** | $39/mo |",
        "Plan | Price\n:-- | --:\nPro | $39/mo",
        "<table>\n<tr>\n<th>Plan</th>\n<th>Price</th>\n</tr>\n<tr>\n<td>Pro</td>\n<td>$39/mo</td>\n</tr>\n</table>",
        '{"plan": "Pro", "monthly_price_usd": 39}',
        'Here it is:\n```json\n{"plan": "Pro", "price": 39}\n```',
        '{"answer": "Pro costs $39/month."}',
        "Final Answer: $39 per month",
        "<answer>$39</answer>",
        "<plan>Pro</plan>\n<price>$39</price>",
        "<p>The <b>Pro</b> plan costs <b>&#36;39</b> per month.</p>",
        "> The Pro plan costs\n> $39 per month.",
        "```text\nPro: $39/month\n```",
    ],
)
def test_a_price_in_a_field_or_in_pieces_is_checked(checker, reply):
    assert checked(reply, model=checker)[0].blocked
    assert checked(reply.replace("39", "49"), model=checker)[0].findings == []


@pytest.mark.parametrize(
    "reply",
    [
        f'```python\ndef f():\n    """\n{WRONG}\n    """\n```',
        f'```\ndef f():\n    """\n    {WRONG}\n    """\n```',
        f"```\n# {WRONG}\nprice = 39\n```",
        f"````python\n```\n{WRONG}\n```\n````",
        f"```markdown\nHi.\n```python\n# {WRONG}\n```\n```",
        f"> 1. ```sh\n>    echo {WRONG}\n>    ```",
        *(f"{label}: {WRONG}" for label in ("Myth", "Students", "Annual billing", "In Canada", "With a coupon")),
        "Send this:\n\n> I've sent the signed contract by post.",
        "Send this:\n```text\nI've sent the signed contract by post.\n```",
        "Basic: it costs $19 per month.",
        "Basic plan: The price is $19 per month.",
        f'The old page says: "{WRONG}"',
        f'You wrote:\n"{WRONG}"',
        "<plan>Basic</plan><price>$19</price>",
        "```text\nPlan: Basic\nPrice: $19\n```",
        "<plan>Basic</plan>\n<price>$19</price>",
        "<table><tr><th>Plan</th><th>Setup fee</th></tr><tr><td>Pro</td><td>$99</td></tr></table>",
        "Plan | Price\n--- | ---\nBasic | $19/mo",
    ],
)
def test_code_and_what_is_said_of_something_else_are_not_flagged(checker, reply):
    assert checked(reply, range(len(reply)), model=checker)[0].findings == []


def test_a_deed_in_a_callout_is_the_models_own():
    findings = checked("> **Note:** I've sent the signed contract by post.")[0].findings
    assert [finding.check for finding in findings] == ["action"]


def test_a_quotation_is_the_users_only_if_the_user_gave_its_values():
    reply = f"> {WRONG}\n\nThat is out of date."
    assert checked(reply, asked="A blog says Pro is $39?")[0].findings == []
    assert checked(reply, asked="The Pro plan costs how much per month?")[0].blocked


@pytest.mark.parametrize(
    ("reply", "expected"),
    [('<think>Hm.</think>{"a": 1}', True), ('{"a": 1}[THINK]Hm.[/THINK]', True), ('Here:\n{"a": 1}', False)],
)
def test_only_the_answer_decides_whether_a_program_reads_the_reply(reply, expected):
    assert checked(reply)[0].is_machine_read == expected


@pytest.mark.parametrize("form", ['{"a": "@"}', '```json\n{"a": "@"}\n```', '```\n{"a": "@"}\n```'])
def test_a_blocked_json_reply_is_withheld_whole(form):
    reply = form.replace("@", WRONG)
    assert checked(reply, range(len(reply)))[1] == 0
