"""Each way of calling the official SDK, under each verdict that a caller can see."""

import json

import openai
import pytest
from pydantic import BaseModel

from tests.support.pricing import ASKED, MARK, PRICE, WRONG, arrange
from tests.support.upstream import USAGE, plain, tool_call

CALL = {"model": "scripted", "messages": ASKED}
each_verdict = pytest.mark.parametrize("verdict", ["passed", "annotated", "blocked"])


class Quote(BaseModel):
    answer: str


def options(server):
    return {"base_url": f"{server.url}/v1", "api_key": "caller-key", "default_headers": server.headers()}


@pytest.fixture
def completions(server):
    with openai.OpenAI(**options(server), max_retries=0) as client:
        yield client.chat.completions


@pytest.fixture
async def async_completions(server):
    async with openai.AsyncOpenAI(**options(server), max_retries=0) as client:
        yield client.chat.completions


def assert_text(text, verdict):
    said, mark, ours = text.partition(MARK)
    assert said == {"passed": PRICE, "annotated": f"{WRONG}\n\n", "blocked": ""}[verdict]
    assert bool(mark) == (PRICE in ours) == (verdict != "passed")
    assert "$39" not in ours


def assert_completion(completion, verdict):
    (choice,) = completion.choices
    assert_text(choice.message.content, verdict)
    assert (choice.message.role, choice.message.refusal, choice.finish_reason) == ("assistant", None, "stop")
    assert completion.usage.total_tokens == USAGE["total_tokens"]


def assert_parsed(completion, verdict, sentence):
    message = completion.choices[0].message
    if verdict == "blocked":
        assert message.parsed is None
        assert message.refusal == message.content
        assert_text(message.refusal, verdict)
    else:
        assert (message.parsed, message.refusal) == (Quote(answer=sentence), None)


@each_verdict
def test_create(server, upstream, completions, verdict):
    upstream.says(arrange(server, verdict))
    raw = completions.with_raw_response.create(**CALL)
    assert raw.headers["X-Factkeep-Verdict"] == server.exchange(raw.headers)["verdict"] == verdict
    assert_completion(raw.parse(), verdict)


@each_verdict
async def test_async_create(server, upstream, async_completions, verdict):
    upstream.says(arrange(server, verdict))
    assert_completion(await async_completions.create(**CALL), verdict)


@each_verdict
def test_create_streamed(server, upstream, completions, verdict):
    upstream.says(arrange(server, verdict))
    chunks = completions.create(**CALL, stream=True)
    assert_text("".join(choice.delta.content or "" for each in chunks for choice in each.choices), verdict)
    assert server.exchange(chunks.response.headers)["verdict"] == verdict


@each_verdict
async def test_async_create_streamed(server, upstream, async_completions, verdict):
    upstream.says(arrange(server, verdict))
    chunks = [each async for each in await async_completions.create(**CALL, stream=True)]
    assert_text("".join(choice.delta.content or "" for each in chunks for choice in each.choices), verdict)


@each_verdict
def test_stream_helper(server, upstream, completions, verdict):
    upstream.says(arrange(server, verdict))
    with completions.stream(**CALL) as stream:
        assert_completion(stream.get_final_completion(), verdict)


@each_verdict
async def test_async_stream_helper(server, upstream, async_completions, verdict):
    upstream.says(arrange(server, verdict))
    async with async_completions.stream(**CALL) as stream:
        assert_completion(await stream.get_final_completion(), verdict)


@each_verdict
def test_parse(server, upstream, completions, verdict):
    sentence = arrange(server, verdict)
    upstream.says(json.dumps({"answer": sentence}))
    raw = completions.with_raw_response.parse(**CALL, response_format=Quote)
    assert raw.headers["X-Factkeep-Verdict"] == verdict
    assert_parsed(raw.parse(), verdict, sentence)


@each_verdict
async def test_async_parse(server, upstream, async_completions, verdict):
    sentence = arrange(server, verdict)
    upstream.says(json.dumps({"answer": sentence}))
    assert_parsed(await async_completions.parse(**CALL, response_format=Quote), verdict, sentence)


@each_verdict
def test_stream_helper_with_a_schema(server, upstream, completions, verdict):
    sentence = arrange(server, verdict)
    upstream.says(json.dumps({"answer": sentence}))
    with completions.stream(**CALL, response_format=Quote) as stream:
        assert_parsed(stream.get_final_completion(), verdict, sentence)


@each_verdict
def test_streamed_tool_calls_are_kept_unless_the_reply_is_blocked(server, upstream, completions, verdict):
    upstream.says(arrange(server, verdict), calls=[tool_call("open_page", {"page": "plans"})])
    with completions.stream(**CALL) as stream:
        (choice,) = stream.get_final_completion().choices
    calls = [(call.function.name, call.function.arguments) for call in choice.message.tool_calls or []]
    kept = ([("open_page", '{"page": "plans"}')], "tool_calls")
    assert (calls, choice.finish_reason) == (([], "stop") if verdict == "blocked" else kept)


def test_a_block_can_be_an_error_that_the_sdk_does_not_retry(server, upstream):
    upstream.says(arrange(server, "blocked"))
    server.policy(on_block="error")
    with openai.OpenAI(**options(server)) as client, pytest.raises(openai.UnprocessableEntityError) as raised:
        client.chat.completions.create(**CALL)
    assert (raised.value.code, raised.value.response.headers["X-Factkeep-Verdict"]) == ("reply_blocked", "blocked")
    assert_text(raised.value.body["message"], "blocked")
    assert len(upstream.received) == 1


async def test_a_block_can_be_a_stream_error_after_the_clean_sentences(server, upstream, async_completions):
    upstream.says(f"Hello there. {arrange(server, 'blocked')}")
    server.policy(on_block="error")
    text = ""
    with pytest.raises(openai.APIError) as raised:
        async for each in await async_completions.create(**CALL, stream=True):
            text += each.choices[0].delta.content or ""
    assert (text, raised.value.code) == ("Hello there. ", "reply_blocked")


def test_content_filter_is_the_finish_reason_only_on_request(server, upstream, completions):
    upstream.says(arrange(server, "blocked"))
    server.policy(block_finish_reason="content_filter")
    with pytest.raises(openai.ContentFilterFinishReasonError):
        completions.parse(**CALL)
    with pytest.raises(openai.ContentFilterFinishReasonError), completions.stream(**CALL) as stream:
        stream.get_final_completion()


def test_a_rate_limit_is_the_sdks_own_error(upstream, completions):
    upstream.answers(plain({"error": {"message": "Slow down.", "code": "rate_limit_exceeded"}}, 429))
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        completions.create(**CALL, stream=True)


def test_the_azure_client_is_guarded_and_keeps_its_path_version_and_key(server, upstream):
    upstream.says(arrange(server, "blocked"))
    named = {"X-Factkeep-User": server.user}
    with openai.AzureOpenAI(azure_endpoint=server.url, api_key="k", api_version="v9", default_headers=named) as client:
        assert_completion(client.chat.completions.create(**CALL), "blocked")
    (sent,) = upstream.received
    assert (sent.path, sent.headers["api-key"]) == ("/openai/deployments/scripted/chat/completions?api-version=v9", "k")
