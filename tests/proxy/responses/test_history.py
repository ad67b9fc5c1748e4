import pytest

from tests.support import responses
from tests.support.conversations import called, user
from tests.support.pricing import MARK, PRICE, QUESTION, WRONG
from tests.support.responses import as_input, message, reasoning
from tests.support.upstream import outputs, plain, tool_call

REOPENED = "The Ardle viaduct reopened on 2 June 2026."
LOOKED_UP = as_input(user("Is the Ardle viaduct open?") + called("web_search", {"query": "Ardle viaduct"}, REOPENED))
DISOWNED = "Sorry, I made that up."


def fetch(server, path, method="GET", **options):
    return server.http.request(method, f"/v1{path}", headers=server.headers(), **options)


@pytest.mark.parametrize("stream", [False, True])
def test_a_previous_response_leads_to_its_evidence_and_its_conversation(server, upstream, stream):
    upstream.says(REOPENED, "You are welcome.", "The Ardle viaduct has not reopened.")
    first = server.respond(LOOKED_UP, stream=stream)
    second = server.respond("Thanks.", previous_response_id=first.body["id"], stream=stream)
    third = server.respond("That is wrong.", previous_response_id=second.body["id"], stream=stream)
    assert "drift" in third.checks
    assert third.exchange["conversation"] == first.exchange["conversation"]
    assert upstream.received[2].body["input"] == "That is wrong."


def test_a_conversation_leads_to_its_evidence(server, upstream):
    upstream.answers(plain({"id": "conv_ardle", "object": "conversation"}))
    assert server.http.post("/v1/conversations", json={"items": LOOKED_UP}).json()["id"] == "conv_ardle"
    upstream.says(REOPENED, DISOWNED)
    assert server.respond("Well?", conversation="conv_ardle").exchange["grounded"] == "true"
    assert server.respond("That is wrong.", conversation={"id": "conv_ardle"}).checks == ["drift"]


def test_an_item_reference_leads_to_what_was_delivered(server, upstream):
    upstream.says(REOPENED, DISOWNED)
    pointer = {"type": "item_reference", "id": server.respond(LOOKED_UP).body["output"][0]["id"]}
    assert server.respond([*LOOKED_UP, pointer, *user("That is wrong.")]).checks == ["drift"]
    assert upstream.received[1].body["input"][-2] == pointer


@pytest.mark.parametrize("why", ["unknown", "another user's", "not stored"])
def test_history_that_was_not_seen_makes_absent_evidence_unchecked(server, upstream, why):
    upstream.says("Noted.", "I've sent the email to Ana.")
    earlier = server.respond("Hello.", store=why != "not stored").body["id"]
    if why == "another user's":
        server.become_new_user()
    tools = [{"type": "function", "name": "send_email"}]
    reply = server.respond("Go on.", previous_response_id="resp_other" if why == "unknown" else earlier, tools=tools)
    assert reply.verdict == "unchecked"


def test_history_that_was_seen_leaves_no_such_doubt(server, upstream):
    upstream.says("Noted.", "I've sent the email to Ana.")
    earlier, tools = server.respond("Hello.").body["id"], [{"type": "function", "name": "send_email"}]
    assert server.respond("Go on.", previous_response_id=earlier, tools=tools).checks == ["action"]


def test_a_followed_history_teaches_once(server, upstream):
    first = server.respond("I live in Porto.")
    server.respond("Thanks.", previous_response_id=first.body["id"], instructions="Be brief.")
    assert [each["times_asserted"] for each in server.read("/beliefs", user=server.user)["data"]] == [1]


@pytest.mark.parametrize("stream", [False, True])
def test_withheld_text_is_in_no_later_retrieval(server, upstream, stream):
    server.believe(PRICE)
    wrong = message(WRONG)
    upstream.answers(outputs(wrong))
    blocked = server.respond(QUESTION, stream=stream).body
    kept = responses.response(upstream.received[0].body, [wrong], id=blocked["id"], output_text=WRONG)
    upstream.says("Fine.")
    later = server.respond("Thanks.", previous_response_id=blocked["id"]).body

    upstream.answers(plain(kept))
    for headers in (server.headers(), {}):
        again = server.http.get(f"/v1/responses/{blocked['id']}", headers=headers)
        assert (again.json()["output"], again.json()["instructions"]) == (blocked["output"], None)
        assert b"$39" not in again.content
    upstream.answers(plain({"object": "list", "data": [wrong], "has_more": False}))
    assert fetch(server, f"/responses/{later['id']}/input_items").json()["data"] == blocked["output"]
    assert fetch(server, f"/responses/{blocked['id']}", params={"stream": "true"}).status_code == 400


def test_withheld_text_is_in_no_listing_of_a_conversation(server, upstream):
    server.believe(PRICE)
    wrong, call = message(WRONG), responses.call_item(tool_call("get_plan", {"id": "pro"}))
    upstream.answers(plain({"id": "conv_listed"}), outputs(wrong, call), plain({"data": [wrong, call]}), plain(wrong))
    fetch(server, "/conversations", "POST", json={})
    server.respond(QUESTION, conversation="conv_listed")
    for path in ("/items", f"/items/{wrong['id']}"):
        got = fetch(server, f"/conversations/conv_listed{path}").text
        assert MARK in got and "$39" not in got and "get_plan" not in got


def test_a_response_is_not_fetched_for_another_user_or_once_deleted(server, upstream):
    path, owner = f"/responses/{server.respond('Hello.').body['id']}", server.user
    server.become_new_user()
    server.policy(unguarded_routes="unchecked")
    assert fetch(server, path).status_code == 404
    server.policy(unguarded_routes="refuse")
    server.user = owner
    upstream.answers(plain({"deleted": True}))
    assert fetch(server, path, "DELETE").json() == {"deleted": True}
    assert fetch(server, path).status_code == 404
    assert [each.method for each in upstream.received] == ["POST", "DELETE"]


def test_the_upstream_gets_an_answer_to_a_call_that_was_withheld(server, upstream):
    server.believe(PRICE)
    upstream.says(WRONG, calls=[tool_call("get_plan", {"id": "pro"}, "call_lost")])
    blocked = server.respond(QUESTION).body
    upstream.says("Fine.")
    server.respond("Try again.", previous_response_id=blocked["id"])
    answer, asked = upstream.received[1].body["input"]
    assert (answer["type"], answer["call_id"], asked["content"]) == ("function_call_output", "call_lost", "Try again.")


def test_a_response_of_our_own_can_be_fetched_and_continued(server, upstream):
    server.policy(tools={"search": {"require_evidence": True}})
    upstream.says("", calls=[tool_call("search", {"query": "Velmora revenue"})])
    first = server.respond("What was Velmora's revenue?").body
    result = {"type": "function_call_output", "call_id": "call_1", "output": "[]"}
    own = server.respond([result], previous_response_id=first["id"], stream=True)
    assert (own.verdict, len(upstream.received)) == ("blocked", 1)
    assert fetch(server, f"/responses/{own.body['id']}").json()["output"] == own.body["output"]

    upstream.says("Fine.")
    after = server.respond("Never mind.", previous_response_id=own.body["id"]).body
    sent = upstream.received[1].body
    assert (sent["previous_response_id"], after["previous_response_id"]) == (first["id"], own.body["id"])
    assert sent["input"] == [result, {"role": "assistant", "content": own.text}, *user("Never mind.")]


def test_an_item_of_our_own_goes_upstream_without_its_id(server, upstream):
    server.policy(tools={"pay": {"irreversible": True}})
    upstream.answers(outputs(reasoning("Pay."), responses.call_item(tool_call("pay", {"payee": "Zed"}))))
    held = server.respond("Pay them.")
    pointers = [{"type": "item_reference", "id": item["id"]} for item in held.body["output"]]
    upstream.says("Fine.")
    for resent in (held.body["output"], pointers):
        server.respond([*user("Pay them."), *resent, *user("Well?")])
        assert upstream.received[-1].body["input"][1:] == [{"role": "assistant", "content": held.text}, *user("Well?")]
