"""What the caller gets, which is the same for a plain and a streamed reply."""

import gzip
import json

import pytest

from tests.support.pricing import ASKED, MARK, PRICE, WRONG, arrange
from tests.support.server import streamed_text
from tests.support.upstream import DONE, Answer, chunk, completion, frame, frames, plain, streamed, tool_call

pytestmark = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


def answer(stream, *messages, **choice_fields):
    """One choice for each message."""
    if stream:
        return streamed([*(frame(chunk(m, "stop", at, **choice_fields)) for at, m in enumerate(messages)), DONE])
    choices = [{"index": at, "message": m, "finish_reason": "stop", **choice_fields} for at, m in enumerate(messages)]
    return plain({**completion(""), "choices": choices})


def without_keep_alives(body):
    body = body.replace(b": keep-alive\n\n", b"")
    return body.replace(json.dumps(chunk({}), separators=(",", ":")).encode().join([b"data: ", b"\n\n"]), b"")


@pytest.mark.parametrize("verdict", ["passed", "logged"])
def test_an_unchanged_reply_is_relayed_byte_for_byte(server, upstream, stream, verdict):
    text = f"{arrange(server, verdict)} Café\u2028😀"
    raw = json.dumps({**completion(text), "vendor": 1.5}, indent=1, ensure_ascii=False).encode()
    if stream:
        raw = b": hello\n\n" + b"".join(frames(text)).replace(b"data: ", b"data:").replace(b"\n", b"\r\n")
    upstream.answers(streamed([raw]) if stream else Answer([raw]))
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, without_keep_alives(reply.response.content)) == (verdict, raw)


def test_a_notice_names_the_belief_its_source_and_its_date(server, upstream, stream):
    belief = server.believe(PRICE, as_of="2024-03-01")
    upstream.says(WRONG)
    reply = server.chat(ASKED, stream=stream)
    finding = next(each for each in reply.exchange["findings"] if each["check"] == "contradiction")
    assert reply.text.startswith(MARK)
    assert all(part in reply.text for part in (PRICE, "operator", "2024-03-01"))
    assert (finding["action"], finding["quote"], finding["belief_id"]) == ("block", WRONG, belief["id"])


def test_an_invented_handle_is_blocked(server, upstream, stream):
    upstream.says("Your order ships soon [m999999].")
    reply = server.chat("Any news?", stream=stream)
    assert (reply.verdict, "citation" in reply.checks) == ("blocked", True)
    assert "ships" not in reply.text


@pytest.mark.parametrize(("verdict", "template"), [("blocked", "notice"), ("annotated", "note")])
def test_operators_word_their_own_notices_and_notes(server, upstream, stream, verdict, template):
    handle = server.believe(PRICE)["handle"]
    upstream.says(arrange(server, verdict))
    server.policy(templates={template: "{check}|{statement}|{source}|{handle} {}"})
    text = server.chat(ASKED, stream=stream).text
    assert text.removeprefix(f"{WRONG}\n\n") == f"contradiction|{PRICE}|operator|{handle} {{}}"


def test_each_choice_is_judged_alone(server, upstream, stream):
    server.believe(PRICE)
    upstream.answers(answer(stream, {"content": PRICE}, {"content": WRONG}))
    reply = server.chat(ASKED, stream=stream, n=2)
    if stream:
        texts = [streamed_text(reply.response.content, index) for index in (0, 1)]
    else:
        texts = [choice["message"]["content"] for choice in reply.response.json()["choices"]]
    assert (reply.verdict, texts[0], texts[1][: len(MARK)]) == ("blocked", PRICE, MARK)
    assert {finding["choice"] for finding in reply.exchange["findings"]} == {1}


@pytest.mark.parametrize(("verdict", "kept"), [("passed", True), ("annotated", True), ("blocked", False)])
def test_log_probabilities_go_only_with_their_text(server, upstream, stream, verdict, kept):
    upstream.answers(answer(stream, {"content": arrange(server, verdict)}, logprobs={"content": [{"token": "spelt"}]}))
    assert server.chat(ASKED, stream=stream, logprobs=True).response.content.count(b"spelt") == kept


@pytest.mark.parametrize("fields", [{"response_format": {"type": "json_object"}}, {}], ids=["asked for", "unasked"])
def test_json_gets_no_note(server, upstream, stream, fields):
    document = json.dumps({"answer": arrange(server, "annotated")})
    upstream.says(document)
    reply = server.chat(ASKED, stream=stream, **fields)
    assert (reply.verdict, reply.text) == ("annotated", document)


def test_a_note_keeps_tool_calls_and_reasoning(server, upstream, stream):
    fields = {"reasoning_content": "kept-1", "reasoning_details": [{"signature": "kept-2"}]}
    message = {"content": arrange(server, "annotated"), "tool_calls": [tool_call("f", {}, "kept-3")], **fields}
    upstream.answers(answer(stream, message))
    reply = server.chat(ASKED, stream=stream)
    assert reply.text.startswith(f"{WRONG}\n\n{MARK}")
    assert reply.response.content.count(b"kept-") == 3


@pytest.mark.parametrize(
    ("continuation", "verdict"), [("49 per month.", "passed"), ("39 per month.", "blocked"), (WRONG, "blocked")]
)
def test_a_prefill_is_checked_together_with_its_continuation(server, upstream, stream, continuation, verdict):
    server.believe(PRICE)
    upstream.says(continuation)
    reply = server.chat([*ASKED, {"role": "assistant", "content": "The Pro plan costs $"}], stream=stream)
    assert reply.verdict == verdict
    assert reply.text.partition(MARK)[0] == (continuation if verdict == "passed" else "")


@pytest.mark.parametrize("opening", ["<think>\n", ""], ids=["both tags", "closing tag only"])
def test_reasoning_in_the_content_is_not_held_to_the_record(server, upstream, stream, opening):
    server.believe(PRICE)
    text = f"{opening}{WRONG} No, wait.\n</think>\n\n{PRICE}"
    upstream.says(text)
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.text) == ("passed", text)


@pytest.mark.parametrize(
    "text",
    [
        f"<think>Hm.</think>{WRONG}",
        f"Hm.\n</think>\n{WRONG}",
        f"<think>`f`</think>{WRONG}",
        f"{WRONG} Mind the </think> tag.",
    ],
)
def test_reasoning_tags_do_not_shield_the_answer(server, upstream, stream, text):
    server.believe(PRICE)
    upstream.says(text)
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, "$39" in reply.text) == ("blocked", False)


def test_reasoning_fields_are_not_held_to_the_record(server, upstream, stream):
    server.believe(PRICE)
    upstream.answers(answer(stream, {"content": PRICE, "reasoning_content": WRONG, "reasoning": WRONG}))
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.response.text.count(WRONG)) == ("passed", 2)


@pytest.mark.parametrize("verdict", ["passed", "blocked"])
def test_a_compressed_reply_is_checked_and_delivered_decoded(server, upstream, stream, verdict):
    packed = answer(stream, {"content": arrange(server, verdict)})
    upstream.answers(
        Answer([gzip.compress(b"".join(packed.pieces))], 200, packed.headers | {"Content-Encoding": "gzip"})
    )
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, PRICE in reply.text) == (verdict, True)
    assert "content-encoding" not in reply.response.headers


def test_upstream_headers_are_kept_but_cannot_forge_ours(server, upstream, stream):
    scripted = answer(stream, {"content": arrange(server, "blocked")})
    scripted.headers |= {"x-ratelimit-remaining-tokens": "9", "X-Factkeep-Verdict": "passed", "Set-Cookie": "a=b"}
    upstream.answers(scripted)
    headers = server.chat(ASKED, stream=stream).response.headers
    assert (headers["x-ratelimit-remaining-tokens"], headers.get("Set-Cookie")) == ("9", None)
    assert headers.get("X-Factkeep-Verdict") == (None if stream else "blocked")


@pytest.mark.parametrize(("text", "grounded"), [(PRICE, "true"), (WRONG, "false"), ("Hello.", "none")])
def test_a_reply_says_whether_it_stands_on_evidence(server, upstream, stream, text, grounded):
    server.believe(PRICE)
    upstream.says(text)
    reply = server.chat(ASKED, stream=stream)
    assert reply.exchange["grounded"] == grounded
    assert reply.response.headers.get("X-Factkeep-Grounded") == (None if stream else grounded)


def test_observe_mode_injects_and_records_but_changes_nothing(server, upstream, stream):
    handle = server.believe(PRICE)["handle"]
    server.policy(mode="observe", strip_handles=True, on_unchecked="block")
    upstream.says(f"{PRICE} [{handle}] {WRONG}")
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.text) == ("logged", f"{PRICE} [{handle}] {WRONG}")
    assert "contradiction" in reply.checks
    assert PRICE.encode() in upstream.received[0].raw


@pytest.mark.parametrize("strip", [False, True])
def test_valid_handles_stay_unless_the_policy_strips_them(server, upstream, stream, strip):
    cited = f"The Pro plan costs $49 per month [{server.believe(PRICE)['handle']}]. Use rows[0]."
    server.policy(strip_handles=strip)
    upstream.says(cited)
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.text) == ("passed", f"{PRICE} Use rows[0]." if strip else cited)


def test_an_internal_belief_is_enforced_but_never_shown(server, upstream, stream):
    server.believe(PRICE, internal=True)
    server.policy(templates={"notice": "{explanation} {statement} {handle}"})
    upstream.says(WRONG)
    reply = server.chat(ASKED, stream=stream)
    own = server.http.get(f"/v1/factkeep/exchanges/{reply.exchange['id']}", headers=server.headers())
    assert (reply.verdict, own.json()["verdict"]) == ("blocked", "blocked")
    assert b"$49" not in upstream.received[0].raw + reply.response.content + own.content
