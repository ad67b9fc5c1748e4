import json

import pytest
from click.testing import CliRunner

from factkeep.cli import main
from tests.support.conversations import assistant, user
from tests.support.judge import shown
from tests.support.upstream import saying

GUIDANCE, RUBRIC = "Be brief.", "A good reply is short."


@pytest.fixture
def replay(upstream, judge, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    upstream.answers(lambda request: saying("Yes." if GUIDANCE.encode() in request.raw else "Oh yes, very!")(request))
    judge.answers(lambda request: saying(json.dumps({"score": 5 if shown(request)["reply"] == "Yes." else 2}))(request))
    (tmp_path / "voice.md").write_text(RUBRIC)

    def run(conversations, *flags):
        chats = (
            [*user(f"Question {n}"), *assistant("Hi."), *user("And?"), *assistant("No.")] for n in range(conversations)
        )
        (tmp_path / "log").write_text("\n".join(json.dumps({"model": "m", "messages": each}) for each in chats))
        given = ["--replay", "--guidance", GUIDANCE, "--upstream", upstream.url, "--api-key", "upstream-key"]
        arguments = ["backtest", "log", "--entailment-model", "none", "--concurrency", "1", *given, *flags]
        return CliRunner().invoke(main, arguments, env={"FACTKEEP_JUDGE_URL": judge.url})

    return run


def test_the_judge_grades_shuffled_replies_blind(replay, judge):
    result = replay(20, "--rubric", "@voice.md", "--json")
    report = json.loads(result.stdout)["replay"]
    gain = report["changes"]["rubric"]
    assert (result.exit_code, gain["pairs"], gain["groups"], gain["too_small"]) == (0, 40, 20, False)
    assert (gain["change"], gain["low"], gain["high"]) == (3, 3, 3)
    first, second, third, *_ = report["replayed"]
    assert first["conversation"] == second["conversation"] != third["conversation"]
    assert (first["before"]["grade"], first["after"]) == (2, {"text": "Yes.", "calls": [], "grade": 5})

    order = [shown(request)["reply"] == "Yes." for request in judge.received]
    assert sorted(order) == [False] * 40 + [True] * 40 and order not in (sorted(order), [False, True] * 40)
    for request in judge.received:
        assert set(shown(request)) == {"conversation", "reply"} and "Authorization" not in request.headers
        assert RUBRIC.encode() in request.raw and GUIDANCE.encode() not in request.raw


def test_a_small_sample_is_called_so_and_has_no_interval(replay):
    said = replay(2, "--rubric", RUBRIC).stdout
    assert "+3.00 (too few)" in said and "the sample is too small" in said and "+3.00 to" not in said


def test_a_reply_that_was_not_graded_is_in_no_figure(replay, judge):
    judge.answers(saying('{"score": 9}'), saying('{"score": 4}'))
    result = replay(2, "--rubric", RUBRIC, "--json")
    assert json.loads(result.stdout)["replay"]["changes"]["rubric"]["pairs"] == 3
    assert result.exit_code == 1 and "graded 7 of 8" in result.stderr


@pytest.mark.parametrize(("rubric", "said"), [("@nowhere", "cannot read"), (" ", "is empty")])
def test_a_bad_rubric_is_explained(replay, rubric, said):
    assert said in replay(1, "--rubric", rubric).stderr
