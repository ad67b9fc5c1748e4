"""The caller never gets the injected block back."""

import json

import pytest

from tests.support.pricing import ASKED, PRICE, QUESTION
from tests.support.upstream import completion, frame, frames, plain, streamed

pytestmark = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
NOTHING_BLOCKS = dict.fromkeys(["contradiction", "citation", "drift", "no_evidence"], "log")


def echoing(wording):
    def reply(request):
        text = wording(request.body["messages"][-1]["content"].removesuffix(f"\n\n{QUESTION}"))
        return streamed(frames(text)) if request.body["stream"] else plain(completion(text))

    return reply


@pytest.mark.parametrize("checks", [{}, NOTHING_BLOCKS], ids=["holding", "not holding"])
@pytest.mark.parametrize(
    "copy",
    [
        str,
        lambda block: block.replace("\n", " "),
        lambda block: "\n".join(block.split("\n")[:1] + block.split("\n")[2:]),
    ],
    ids=["whole", "on one line", "facts only"],
)
def test_a_copy_of_the_block_is_cut_from_the_reply(server, upstream, stream, checks, copy):
    server.believe(PRICE)
    server.policy(checks=checks)
    upstream.answers(echoing(lambda block: f"I got: {copy(block)}\n{PRICE}"))
    assert server.chat(ASKED, stream=stream).text.split() == f"I got: {PRICE}".split()


@pytest.mark.parametrize("wording", ["{wrong} {copy}", "{copy} {wrong}"], ids=["before", "after"])
def test_words_in_one_sentence_with_a_copy_are_checked_without_it(server, upstream, stream, wording):
    wrong = "The Pro plan costs $39 per month"
    server.believe(PRICE)
    upstream.answers(echoing(lambda block: wording.format(wrong=wrong, copy=block.replace("\n", " "))))
    reply = server.chat(ASKED, stream=stream)
    assert [(each["check"], each["quote"]) for each in reply.exchange["findings"]] == [("contradiction", wrong)]
    assert "<factkeep>" not in reply.text


def test_a_copy_inside_json_is_cut_and_the_json_still_parses(server, upstream, stream):
    server.believe('The Pro plan is called "Atlas".')
    upstream.answers(echoing(lambda block: json.dumps({"input": f"Hi {block}"})))
    assert json.loads(server.chat(ASKED, stream=stream).text) == {"input": "Hi "}


def test_a_mention_of_the_tag_is_left_alone(server, upstream, stream):
    server.believe(PRICE)
    text = f"The <factkeep> tag marks facts. {PRICE}"
    upstream.says(text)
    assert server.chat(ASKED, stream=stream).text == text


def test_an_answer_after_a_bare_tag_is_not_taken_for_a_copy(server, upstream, stream):
    server.believe(PRICE)
    upstream.says(f"I read this in <factkeep>\n{PRICE}")
    assert server.chat(ASKED, stream=stream).text.endswith(PRICE)


def test_an_error_that_quotes_the_request_loses_the_block(server, upstream, stream):
    def complain(request):
        error = {"error": {"message": f"Bad: {request.body['messages'][0]['content']}"}}
        return streamed([frame(error)]) if stream else plain(error, 422)

    server.believe(PRICE)
    upstream.answers(complain)
    body = server.chat(ASKED, stream=stream).response.text.removeprefix("data: ")
    assert json.loads(body) == {"error": {"message": f"Bad: \n\n{QUESTION}"}}
