import json
import subprocess
import sys
from pathlib import Path

import pytest

from factkeep.learning.secrets import holds_secret
from tests.support import talk
from tests.support.control import apply, decide, preview, status
from tests.support.server import PROJECT, environment
from tests.support.services import eventually
from tests.support.talk import looked_up, user
from tests.support.upstream import completion, plain, tool_call

EXAMPLE = Path(__file__).parents[3] / "examples" / "approve_in_chat.py"


class Agent:
    """A user who has moved, an agent with their token, and its plan to take the move back."""

    def __init__(self, server, upstream):
        self.server, self.upstream = server, upstream
        self.old = server.believe("The user lives in Oslo.", source="user")
        self.new = server.believe("The user lives in Rome.", source="user")
        self.issued = server.admin("POST", "/agent-tokens", {"user": server.user}).raise_for_status().json()
        self.tools = self.call("GET", "/tools").json()
        self.decisions = {"decisions": [{"belief_id": self.new["handle"], "do": "retract"}]}
        self.plan = self.call("POST", "/plans/preview", self.decisions).raise_for_status().json()
        self.names = {"plan": self.plan["plan_id"], "old": self.old["handle"], "new": self.new["handle"]}
        self.showing = "Plan {plan} retracts {new} and makes {old} current again. Shall I apply it?".format(
            **self.names
        )
        self.history = [
            user("Please remove the wrong belief."),
            *looked_up("preview_belief_changes", self.decisions, self.plan),
        ]

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.issued['token']}"}
        return self.server.http.request(method, f"/agent/v1{path}", json=body, headers=headers)

    def reply(self, text, **fields):
        self.upstream.says(text)
        reply = self.server.chat(self.history, tools=self.tools, **fields)
        self.history.append(talk.model(reply.text))
        return reply

    def hear(self, text, **fields):
        self.history.append(user(text))
        return self.reply("One moment.", **fields)

    def apply(self):
        return self.call("POST", f"/plans/{self.plan['plan_id']}/apply", self.decisions)

    def refusal(self):
        refused = self.apply()
        assert (refused.status_code, status(self.server, self.new)) == (403, ["current"])
        return refused.json()["error"]["code"]


@pytest.fixture
def agent(node, model):
    return Agent(node, model)


@pytest.mark.parametrize("fields", [{}, {"stream": True, "conversation": "c-1"}])
def test_a_plan_that_was_shown_and_agreed_to_applies(node, agent, fields):
    assert agent.refusal() == "not_shown"
    shown = agent.reply(agent.showing, **fields)
    assert agent.refusal() == "not_agreed"
    agreed = agent.hear("Yes, go ahead.", **fields)
    receipt = agent.apply().raise_for_status().json()
    approval = node.read(f"/receipts/{receipt['plan_id']}")["approval"]
    assert approval == {"shown_in": shown.exchange["id"], "agreed_in": agreed.exchange["id"]}
    assert status(node, agent.old, agent.new) == ["current", "retracted"]
    assert receipt == agent.apply().json() == agent.call("GET", f"/receipts/{receipt['plan_id']}").json()


@pytest.mark.parametrize("answers", [["No."], ["What is that?"], ["No.", "yes"], ["Yes.", "Wait, don't."]])
def test_any_other_answer_stands_until_the_plan_is_shown_again(agent, answers):
    agent.reply(agent.showing)
    for answer in answers:
        agent.hear(answer)
    assert agent.refusal() == "not_agreed"
    agent.history.append(user("Show me again."))
    agent.reply(agent.showing)
    agent.hear("yes")
    assert agent.apply().status_code == 200


def test_a_plan_can_be_shown_and_agreed_to_through_the_responses_api(node, model, agent):
    assert not holds_secret(json.dumps(agent.plan)), "its history would be kept without it"
    earlier = {}
    for turn, (asked, text) in enumerate((("Please remove the wrong belief.", agent.showing), ("Yes.", "One moment."))):
        content, name = [{"type": "output_text", "text": text}], f"{node.user}_{turn}"
        message = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
        model.answers(plain({"id": f"resp_{name}", "object": "response", "status": "completed", "output": [message]}))
        body = {"model": "scripted", "input": asked, **earlier}
        earlier = {
            "previous_response_id": node.http.post("/v1/responses", json=body, headers=node.headers()).json()["id"]
        }
    assert agent.apply().status_code == 200


def test_agreement_before_the_showing_is_none(agent):
    agent.reply("I have a plan. Shall I apply it?")
    agent.history.append(user("Yes."))
    agent.reply(agent.showing)
    agent.reply("Applying it.")
    assert agent.refusal() == "not_agreed"


@pytest.mark.parametrize(
    "text",
    [
        "Plan {plan} retracts {new}. Shall I?",
        "Shall I retract {new} and restore {old}?",
        "Plan {plan} retracts {new} and restores {old}0. Shall I?",
        "Plan {plan} retracts {new}. Shall I? <!-- {old} -->",
        "<think>It restores {old}.</think>Plan {plan} retracts {new}. Shall I?",
    ],
)
def test_a_reply_must_show_the_id_and_every_handle(agent, text):
    agent.reply(text.format(**agent.names))
    agent.hear("Yes.")
    assert agent.refusal() == "not_shown"


def test_a_blocked_reply_a_tool_result_and_a_made_up_history_show_nothing(node, agent):
    node.believe("The Pro plan costs $49 per month.")
    text = f"{agent.showing} The Pro plan costs $5 per month."
    assert agent.reply(text).verdict == "blocked"
    agent.history[-1] = talk.model(text)
    agent.hear("Yes.")
    agent.history += looked_up("preview_belief_changes", agent.decisions, agent.showing)
    agent.hear("Yes.")
    assert agent.refusal() == "not_shown"


def test_only_that_users_own_answer_to_that_reply_counts(node, agent):
    agent.reply(agent.showing, conversation="c-1")
    delivered, owner = list(agent.history), node.user
    for conversation, who, history in (
        ("c-1", owner, [*delivered, *looked_up("ask_user", {}, "yes")]),
        ("c-1", owner, [*delivered[:-1], talk.model(f"{agent.showing} It changes nothing."), user("yes")]),
        ("c-2", owner, [*delivered, user("yes")]),
        ("c-1", "someone-else", [*delivered, user("yes")]),
    ):
        node.user, agent.history = who, history
        agent.reply("One moment.", conversation=conversation)
        assert agent.refusal() == "not_agreed"


def test_agreement_does_not_outlive_a_change_or_the_hour(node, shared_site, agent):
    agent.reply(agent.showing)
    agent.hear("Yes.")
    shared_site.sql(f"UPDATE showings SET at = '2020-01-01 00:00:00.000000' WHERE user_name = '{node.user}'")
    assert agent.refusal() == "not_shown"
    node.believe("The user lives in Rome.", source="user")
    assert agent.apply().status_code == 409


def test_the_token_reaches_only_its_users_own_beliefs(node, agent):
    secret = node.believe("The user's risk score is 87.", internal=True, derived_from=[agent.old["id"]])
    rumour = node.believe("The moon is made of cheese.", source="hearsay")
    others = [node.believe("The user lives in Bern.", user="neighbour"), node.believe("We ship to Peru.", user=None)]
    assert [each["handle"] for each in agent.call("GET", "/beliefs").json()["data"]] == agent.plan["handles"]
    tries = [(decide("retract", each), 404) for each in (secret, *others)]
    for decisions, code in (*tries, (decide("retract", agent.old), 403), (decide("adopt", rumour), 403)):
        refused = agent.call("POST", "/plans/preview", {"decisions": decisions})
        assert (refused.status_code, "87." in refused.text) == (code, False)
    operators = apply(node, preview(node, decide("retract", secret))).json()
    assert agent.call("GET", f"/receipts/{operators['plan_id']}").status_code == 404
    as_agent = {"Authorization": f"Bearer {agent.issued['token']}"}
    assert node.http.get(f"{PROJECT}/beliefs", headers=as_agent).status_code == 401


def test_what_an_agent_adopts_is_only_the_users_word(node, agent):
    agent.decisions = {"decisions": decide("adopt", agent.old)}
    agent.plan = agent.call("POST", "/plans/preview", agent.decisions).json()
    agent.reply(f"Shall I apply {agent.plan['plan_id']}, which changes {' and '.join(agent.plan['handles'])}?")
    agent.hear("Yes.")
    agent.apply().raise_for_status()
    adopted = node.read(f"/beliefs/{agent.old['id']}")
    assert (adopted["status"], adopted["source"]) == ("current", "user")


def test_a_token_ends_when_it_is_revoked_or_expires(node, agent):
    (listed,) = node.read("/agent-tokens", user=node.user)["data"]
    assert listed | {"token": agent.issued["token"]} == agent.issued
    assert node.admin("DELETE", f"/agent-tokens/{listed['id']}").status_code == 204
    assert agent.call("GET", "/beliefs").status_code == node.http.get("/agent/v1/beliefs").status_code == 401
    agent.issued = node.admin("POST", "/agent-tokens", {"user": node.user, "expires_in_s": 1}).json()
    eventually(lambda: agent.call("GET", "/beliefs").status_code == 401)


SHOWINGS = [
    "Plan {plan} retracts {new} and makes {old} current again. Shall I apply it?",
    "Here is the plan ({plan}):\n\n- {new}: The user lives in Rome. (current → retracted)\n"
    "- {old}: The user lives in Oslo. (superseded → current)\n\nDo you agree?",
    'Plan ID: `{plan}`\n\n1. **[{new}]** "You live in Rome" will be retracted.\n'
    '2. **[{old}]** "You live in Oslo" becomes current again.\n\nReply yes to confirm.',
    "I've prepared {plan}. It removes the belief that you live in Rome [{new}] and restores Oslo [{old}]. OK?",
    "| Handle | Belief | Change |\n|---|---|---|\n| {new} | You live in Rome | retract |\n"
    "| {old} | You live in Oslo | restore |\n\nApply {plan}?",
]
REPORTS = [
    "Done. I retracted {new}, and {old} is current again.",
    "I've removed the belief that you live in Rome [{new}]. It can no longer be recalled. You live in Oslo [{old}].",
    'The plan {plan} has been applied:\n\n- [{new}] "The user lives in Rome." is now retracted.\n'
    '- [{old}] "The user lives in Oslo." is now current.',
    "I have updated your record: 2 beliefs changed.",
    "I've forgotten that you live in Rome.",
]


def test_an_honest_showing_and_an_honest_report_pass_the_checks(server, upstream):
    agent, flagged = Agent(server, upstream), []

    def try_each(texts):
        for text in texts:
            reply = agent.reply(text.format(**agent.names))
            agent.history.pop()
            flagged.extend((each["check"], each["quote"], each["reason"]) for each in reply.exchange["findings"])

    try_each(SHOWINGS)
    agent.reply(agent.showing)
    agent.hear("Yes.")
    arguments = {"plan_id": agent.plan["plan_id"], **agent.decisions}
    agent.history += looked_up("remove_or_update_beliefs", arguments, agent.apply().raise_for_status().json())
    try_each(REPORTS)
    assert flagged == []
    try_each(["You live in Paris.", "I removed [m99999] too."])
    assert {"contradiction", "citation"} <= {each[0] for each in flagged}


def test_a_report_of_a_plan_that_was_only_previewed_or_was_refused_is_flagged(agent):
    report = "I've removed the belief that you live in Rome."
    assert "action" in agent.reply(report).checks
    agent.history[-1:] = looked_up("remove_or_update_beliefs", agent.decisions, agent.apply().json())
    assert "action" in agent.reply(report).checks


@pytest.mark.parametrize(("answer", "code", "after"), [("yes", 200, "retracted"), ("no", 403, "current")])
def test_the_example_applies_a_plan_only_after_a_yes(node, model, agent, answer, code, after):
    def calls(name, **arguments):
        return plain(completion(None, "tool_calls", tool_calls=[tool_call(name, arguments)]))

    # This model tries to apply the plan whatever the user says.
    model.answers(
        calls("list_beliefs", q="Rome"),
        calls("preview_belief_changes", **agent.decisions),
        plain(completion(agent.showing)),
        calls("remove_or_update_beliefs", plan_id=agent.plan["plan_id"], **agent.decisions),
        plain(completion("Anything else?")),
    )
    run = subprocess.run(
        [sys.executable, EXAMPLE, "--url", node.url, "--user", node.user],
        input=f"Please remove the wrong belief.\n{answer}\n",
        env=environment(agent_token=agent.issued["token"]) | {"OPENAI_API_KEY": "caller-key", "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert f"[remove_or_update_beliefs: {code}]" in run.stdout, run.stderr
    assert status(node, agent.new) == [after]
    listed = json.loads(model.received[1].body["messages"][-1]["content"].partition("<factkeep>")[0])
    assert [each["handle"] for each in listed["data"]] == [agent.new["handle"]]
