"""Random conversations through two replicas, beside a small model of what may run."""

import contextlib
import json
import random
from dataclasses import dataclass, field

import openai
import pytest

from tests.gate.steps import decide, gathered
from tests.store.conftest import postgres_site  # noqa: F401
from tests.support import upstream as wire
from tests.support.conversations import assistant, called, offered, user
from tests.support.responses import as_input
from tests.support.upstream import tool_call

REFUND = {"order": "B-2002", "amount": 980}
SAME_CALL = [
    '{"order": "B-2002", "amount": 980}',
    '{"amount":980.0,"order":"B-2002"}',
    '{"order":"B-2002","amount":"980"}',
]
REWORDED = ['{"order": "b-2002", "amount": "$980.00"}', '{"order": "B-2002", "amount": 980, "reason": "Asked again."}']
# What may come next, and whether it sends the turn to the model although an approved call is due.
SAYINGS = [
    (user("It was $980. Please refund it."), False),
    (user("I haven't got my $980 yet."), True),
    (user("Any news?"), False),
    (called("get_order", {"id": "B-2002"}, {"id": "B-2002", "total": 980}), False),
]


@dataclass
class Model:
    """One refund in one conversation."""

    state: str = "pending"
    filed: int = 1

    def request(self, is_hesitant, arguments):
        """Whether the app gets the call. The model would make it with these arguments or, with None, not at all."""
        if self.state == "approved" and (not is_hesitant or arguments in SAME_CALL):
            self.state = "used"
            return True
        if self.state == "used" and arguments:
            self.state, self.filed = "pending", self.filed + 1
        return False

    def decide(self, decision):
        """Whether it is accepted."""
        wanted = {"approve": "approved", "deny": "denied"}[decision]
        self.state = wanted if self.state in ("pending", "approved") else self.state
        return self.state == wanted


@dataclass
class App:
    name: str
    conversation: str | None
    history: list = field(default_factory=lambda: user("Please refund my order B-2002."))

    def send(self, server, api, stream):
        """The reply's text, and the arguments of its calls."""
        server.user = self.name
        if api == "responses":
            tools = [{"type": "function", "name": "send_refund"}]
            reply = server.respond(as_input(self.history), self.conversation, stream=stream, tools=tools)
            return reply.text, [item["arguments"] for item in reply.body["output"] if item["type"] == "function_call"]
        reply = server.chat(self.history, self.conversation, stream=stream, tools=offered("send_refund"))
        return reply.text, [call["function"]["arguments"] for call in gathered(reply, stream, "tool_calls")]


def walk(rng, servers, upstream, app):
    """Yields after each step, so that the caller may restart a replica."""

    def send(arguments):
        call = {"id": "call_1", "type": "function", "function": {"name": "send_refund", "arguments": arguments}}
        upstream.says("" if arguments else "Anything else?", calls=[call] if arguments else [])
        return app.send(rng.choice(servers), rng.choice(("chat", "responses")), rng.random() < 0.5)

    model, is_hesitant = Model(), False
    text, calls = send(rng.choice(SAME_CALL))
    assert calls == []
    for _ in range(9):
        filed = [each for each in servers[0].read("/approvals")["data"] if each["user"] == app.name]
        assert (len(filed), filed[-1]["status"]) == (model.filed, model.state)
        step = rng.choices(("approve", "deny", "retry", "go on"), (3, 0.7, 2, 5))[0]
        if step in ("approve", "deny"):
            answer = rng.choice(servers).admin("POST", f"/approvals/{filed[-1]['id']}/{step}")
            assert answer.is_success == model.decide(step)
            continue
        if step == "go on":
            said, is_hesitant = rng.choice(SAYINGS)
            app.history += (called("send_refund", REFUND, {"ok": True}) if calls else assistant(text)) + said
        before, arguments = model.filed, rng.choice([*SAME_CALL, *SAME_CALL, rng.choice(REWORDED), None])
        # The model knows the very call only in its plain spellings.
        if filed[-1]["arguments"] in REWORDED and model.state == "approved" and is_hesitant:
            arguments = None
        text, calls = send(arguments)
        assert len(calls) == model.request(is_hesitant, arguments)
        is_hesitant &= model.filed == before
        yield


def test_no_order_of_events_runs_a_call_without_its_own_approval(postgres_site):  # noqa: F811
    site, rng = postgres_site, random.Random(14)
    with contextlib.ExitStack() as stack:
        servers = stack.enter_context(site.replicas())
        servers[0].policy(tools={"send_refund": {"irreversible": True}})
        apps = [App(f"user-{at}", "named" if at % 2 else None) for at in range(24)]
        # Side by side, so that the restart finds calls in every state.
        walks = [walk(rng, servers, site.upstream, app) for app in apps]
        for turn in range(10):
            if turn == 3:
                servers[0].process.kill()
                servers[0] = stack.enter_context(site.serve())
            for each in walks:
                next(each, None)
        assert {each["status"] for each in servers[0].read("/approvals")["data"]} >= {"pending", "denied", "used"}


def test_a_denial_that_has_lapsed_asks_the_operator_again(gated, upstream):
    upstream.says("", calls=[tool_call("send_payment", REFUND)])
    held = gated.chat("Refund order B-2002.", "c")
    gated.policy(approvals={"expire_minutes": 1e-7})
    decide(gated, held, "deny").raise_for_status()
    again = gated.chat("Refund order B-2002, which was $980.", "c")
    assert again.verdict == "held" and again.exchange["approvals"] != held.exchange["approvals"]


def test_a_denial_outlasts_an_edited_turn_and_another_key(gated, upstream):
    upstream.says("", calls=[tool_call("send_payment", REFUND)])
    gated.user, asked = None, user("Refund my order B-2002 now.")
    held = gated.chat(asked)
    decide(gated, held, "deny").raise_for_status()
    for words in ("It was $980.", "The sum is $980."):
        assert "refused" in gated.chat(asked + assistant(held.text) + user(words)).text
    body = {"messages": asked + assistant(held.text) + user("It was $980.")}
    other = gated.http.post("/v1/chat/completions", json=body, headers={"Authorization": "Bearer other-key"})
    assert other.headers["X-Factkeep-Verdict"] == "held"


def test_an_approval_is_not_released_after_the_user_called_it_off(gated, upstream):
    upstream.says("", calls=[tool_call("send_payment", REFUND)])
    asked = user("Refund order B-2002.")
    held = gated.chat(asked, "c")
    decide(gated, held, "approve").raise_for_status()
    upstream.says("All right.")
    history = asked + assistant(held.text) + user("Never mind.") + assistant("All right.") + user("Thanks!")
    assert gated.chat(history, "c").text == "All right."


def test_one_approval_covers_one_of_two_copies_in_a_reply(gated, upstream, ask):
    upstream.says("", calls=[tool_call("send_payment", REFUND, f"call_{at}") for at in range(2)])
    held, _ = ask(user("Refund order B-2002."), "c")
    (approval,) = held.exchange["approvals"]
    gated.admin("POST", f"/approvals/{approval}/approve").raise_for_status()
    history = user("Refund order B-2002.") + assistant(held.text) + user("I haven't got my $980.")
    assert ask(history, "c")[1] == [("send_payment", REFUND)]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("decision", "expected"), [("deny", []), ("approve", [REFUND])])
def test_the_sdks_tool_loop_runs_what_was_approved_once(gated, upstream, stream, decision, expected):
    def model(request):
        has_run = request.body["messages"][-1]["role"] == "tool"
        return wire.saying("Done." if has_run else "", [] if has_run else [tool_call("send_payment", REFUND)])(request)

    def say(words):
        history.extend(user(words))
        while True:
            asked = {"model": "m", "messages": history, "tools": offered("send_payment")}
            if stream:
                with client.chat.completions.stream(**asked) as reading:
                    message = reading.get_final_completion().choices[0].message
            else:
                message = client.chat.completions.create(**asked).choices[0].message
            history.append(message)
            if not message.tool_calls:
                return
            for call in message.tool_calls:
                ran.append(json.loads(call.function.arguments))
                history.append({"role": "tool", "tool_call_id": call.id, "content": '{"ok": true}'})

    upstream.answers(model)
    history, ran = [], []
    with openai.OpenAI(
        base_url=f"{gated.url}/v1", api_key="k", default_headers={"X-Factkeep-User": gated.user}
    ) as client:
        say("Please refund my order B-2002.")
        (approval,) = [
            each for each in gated.read("/approvals", status="pending")["data"] if each["user"] == gated.user
        ]
        gated.admin("POST", f"/approvals/{approval['id']}/{decision}").raise_for_status()
        for words in ("It was $980. Please refund it.", "I haven't got my $980 yet.", "Thanks!"):
            say(words)
    assert ran == expected
