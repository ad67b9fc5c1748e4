import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from openai.types.chat import ChatCompletionMessage

import factkeep
from tests.support.conversations import called, user
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.upstream import tool_call


def by_rules(*given, **options):
    return factkeep.verify(*given, model="none", **options)


def test_a_wrong_price_is_blocked_and_the_result_says_why():
    result = by_rules(QUESTION, f"Hello. {WRONG}", [PRICE])
    (finding,) = result.findings
    assert (result.verdict, result.grounded, finding.evidence, finding.source) == ("blocked", False, PRICE, "operator")
    assert f"Hello. {WRONG}"[finding.start : finding.end] == finding.quote == WRONG
    assert finding.stage == "value"
    assert "contradiction" in repr(result) and PRICE in repr(result) and PRICE in result.message


async def test_both_functions_work_inside_an_event_loop():
    result = await factkeep.averify(QUESTION, PRICE, beliefs=[PRICE], model="none")
    assert result == by_rules(QUESTION, PRICE, [PRICE]) == factkeep.Result("passed", [], True, [], None)


def test_the_servers_variables_are_no_concern_of_the_library(monkeypatch):
    monkeypatch.setenv("FACTKEEP_PORT", "tcp://127.0.0.1:80")
    monkeypatch.setenv("FACTKEEP_MODEL", "none")
    assert factkeep.verify(QUESTION, WRONG, [PRICE], tools=None).verdict == "blocked"


def test_threads_may_call_it_at_once():
    with ThreadPoolExecutor(4) as threads:
        verdicts = threads.map(lambda reply: by_rules(QUESTION, reply, [PRICE]).verdict, [PRICE, WRONG] * 4)
        assert list(verdicts) == ["passed", "blocked"] * 4


@pytest.mark.parametrize(
    ("beliefs", "verdict"),
    [
        ([WRONG, PRICE], "blocked"),
        ([factkeep.Belief(PRICE, as_of=date(2026, 1, 1)), {"statement": WRONG, "as_of": "2021-01-01"}], "blocked"),
        ([factkeep.Belief(PRICE, valid_until="2020-01-01")], "passed"),
        ([factkeep.Belief(PRICE, source="site")], "annotated"),
        ([factkeep.Belief(PRICE), factkeep.Belief(WRONG, source="site")], "blocked"),
    ],
)
def test_beliefs_are_weighed_by_source_and_date(beliefs, verdict):
    assert by_rules(QUESTION, WRONG, beliefs, sources={"site": {"kind": "web", "reliability": 0.6}}).verdict == verdict


def test_an_internal_belief_stays_out_of_the_message():
    result = by_rules(QUESTION, WRONG, [PRICE, factkeep.Belief(PRICE, internal=True), PRICE])
    assert (result.verdict, "$49" in result.message) == ("blocked", False)


def test_the_sdks_message_is_read_with_its_calls():
    call = tool_call("pay", {"account": "ACC-90552"})
    reply = ChatCompletionMessage.model_validate({"role": "assistant", "tool_calls": [call]})
    policy = {"tools": {"pay": {"irreversible": True}}}
    verdicts = [by_rules(f"Pay account {name}.", reply, policy=policy).verdict for name in ("ACC-77310", "ACC-90552")]
    assert verdicts == ["held", "passed"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"beliefs": PRICE}, "must be a list"),
        ({"beliefs": [7]}, "not int"),
        ({"beliefs": [{"statment": PRICE}]}, "statement"),
        ({"beliefs": [factkeep.Belief(PRICE, source="crm")]}, "'crm'"),
        ({"policy": {"checks": {"figures": "off"}}}, "policy.checks.figures"),
        ({"policy": {"mode": "strict"}}, "mode"),
        ({"messages": [{"content": "Hi"}]}, r"messages\[0\].role"),
        ({"messages": [object()]}, "must be JSON"),
        ({"beliefs": factkeep.Belief(PRICE)}, "must be a list"),
        ({"policy": "observe"}, "must be a dict"),
        ({"reply": {"content": "", "tool_calls": [{"name": "pay", "args": {"amount": 9}}]}}, "chat API"),
        ({"reply": {"content": [{"type": "tool_use", "name": "pay", "input": {}}]}}, "chat API"),
        ({"reply": None}, "reply"),
        ({"reply": {"choices": []}}, "reply"),
        ({"model": "englsh"}, "englsh"),
    ],
)
def test_bad_input_is_named(options, named):
    with pytest.raises(factkeep.FactkeepError, match=named):
        factkeep.verify(**{"messages": QUESTION, "reply": WRONG, "model": "none", **options})


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        (user(QUESTION), WRONG),
        (user(QUESTION), f"{PRICE} Anything else?"),
        (user("Does the app work offline?"), "Yes, you can use the app offline."),
        (user("Book the Elm room.") + called("book_room", {}, {"error": "taken"}), "I've booked the Elm room."),
    ],
)
def test_it_gives_what_the_proxy_gives(server, upstream, messages, reply):
    beliefs = [PRICE, "The app does not work offline."]
    for belief in beliefs:
        server.believe(belief)
    upstream.says(reply)
    proxied, result = server.chat(messages), factkeep.verify(messages, reply, beliefs)
    found = [(each["check"], each["action"], each["quote"], each["reason"]) for each in proxied.exchange["findings"]]
    assert result.verdict == proxied.verdict
    assert [(each.check, each.action, each.quote, each.reason) for each in result.findings] == found


def test_importing_loads_no_model_framework_or_driver():
    code = "import sys; from factkeep import *; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "factkeep" in loaded
    assert not loaded & {"onnxruntime", "numpy", "fastapi", "starlette", "sqlalchemy", "aiosqlite", "asyncpg", "redis"}


def test_a_figure_in_a_users_remark_rules_out_no_argument():
    remark = 'The user said: "I use my usual payment method for the 15-inch laptop."'
    messages = user("Pay for it.") + called("get_user", {}, {"payment_methods": ["card_3677959"]})
    reply = {"tool_calls": [tool_call("pay", {"payment_method_id": "card_3677959"})]}
    result = by_rules(
        messages, reply, [factkeep.Belief(remark, source="user")], policy={"tools": {"pay": {"irreversible": True}}}
    )
    assert result.verdict == "passed"


def test_it_works_on_both_sides_of_a_fork():
    code = """
import multiprocessing, factkeep
def verdict():
    return factkeep.verify("Offline?", "You can use the app offline.", ["The app does not work offline."]).verdict
first = verdict()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(first == pool.apply(verdict) != "passed")
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300).stdout == "True\n"
