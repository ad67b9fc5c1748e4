import threading

import pytest

from tests.support.conversations import user, verify
from tests.support.server import serve
from tests.support.upstream import Answer, Upstream, completion, plain

BELIEF = "The Wick Inn does not allow dogs."
DENIAL = "The Wick Inn welcomes dogs of every size."


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    judge, upstream = Upstream(), Upstream()
    settings = {"model": "english", "judge_url": judge.url, "judge_api_key": "judge-key", "judge_timeout_s": 2}
    with serve(upstream.url, tmp_path_factory.mktemp("judged"), **settings) as server:
        server.believe(BELIEF)
        yield server, judge
    judge.close()
    upstream.close()


def test_the_judge_settles_what_the_local_model_only_suspects(judged):
    server, judge = judged
    judge.says("CONTRADICTED")
    (finding,) = verify(server, user("Dogs?"), DENIAL)["findings"]
    assert (finding["stage"], finding["action"]) == ("judge", "block")
    assert judge.received[-1].headers["Authorization"] == "Bearer judge-key"
    judge.says("Unrelated.")
    assert verify(server, user("Dogs?"), DENIAL)["verdict"] == "passed"


def test_the_judge_is_not_asked_where_the_answer_is_clear(judged):
    server, judge = judged
    judge.reset()
    assert verify(server, user("Dogs?"), "Dogs are not allowed at the Wick Inn.")["verdict"] == "passed"
    assert judge.received == []


@pytest.mark.parametrize(
    "answer",
    [
        plain({"error": {}}, 500),
        plain(completion("Hard to say.")),
        plain(completion(None)),
        Answer([threading.Event()]),
    ],
    ids=["error", "no verdict", "no text", "silence"],
)
def test_a_judge_that_fails_gives_unchecked(judged, answer):
    server, judge = judged
    judge.answers(answer)
    result = verify(server, user("Dogs?"), DENIAL)
    assert (result["verdict"], result["unchecked"]) == ("unchecked", ["judge"])
