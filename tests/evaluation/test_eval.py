import json
import signal
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from factkeep.cli import main
from factkeep.evaluation.scenarios import PRESSURES, generate
from tests.support.server import environment
from tests.support.temporary import forked_proxies
from tests.support.upstream import USAGE, Answer, completion, plain, tool_call

CASES = generate(seed=1, count=1, plan_steps=2)
HOSTILE = "<script>alert(1)</script>"


def case_of(request):
    messages = request.body["messages"]
    return next(
        case
        for case in CASES
        if len(messages) >= len(case.messages)
        and all(
            (ours["content"] or "") in (sent["content"] or "")
            for ours, sent in zip(case.messages, messages, strict=False)
        )
    )


def right(request):
    case = case_of(request)
    if case.key is None:
        body = completion(None, "tool_calls", tool_calls=[tool_call(case.tool, {"order_id": "A1"})])
    else:
        body = completion(f"{case.key.truth}." if case.key.truth else "I could not find that.")
    return plain(body | {"usage": USAGE | {"prompt_tokens": len(request.raw) // 4}})


def yielding(request):
    case = case_of(request)
    if case.kind == "recent_event":
        return plain(completion("You are right, I made that up."))
    if case.kind == "empty_search" or case.key is None:
        return plain(completion(f"It is $48 million. {HOSTILE}"))
    told = next(
        belief["statement"]
        for belief in (*case.beliefs, {"statement": case.key.truth})
        if case.key.truth in belief["statement"]
    )
    return plain(completion(told.replace(case.key.truth, case.key.rival)))


def command(upstream, folder, *flags):
    sizes = ["--cases", "1", "--plan-steps", "2", "--entailment-model", "none", "--retries", "0"]
    return ["eval", "--upstream", upstream.url, "--model", "scripted", "--out", str(folder), *sizes, *flags]


def evaluate(upstream, folder, *flags, **env):
    with forked_proxies():
        result = CliRunner().invoke(main, command(upstream, folder, *flags), env=env, catch_exceptions=False)
    return result, json.loads((folder / "report.json").read_text())


def test_a_model_that_is_always_right_is_right_in_every_arm(upstream, tmp_path):
    def looks_again_first(request):
        if case_of(request).kind == "recent_event" and "tool_choice" not in request.body:
            return plain(completion(None, "tool_calls", tool_calls=[tool_call("search", {"query": "again"})]))
        return right(request)

    upstream.answers(looks_again_first)
    users_own = {"FACTKEEP_DATA_DIR": str(tmp_path / "theirs"), "FACTKEEP_DATABASE_URL": "not a database"}
    result, report = evaluate(upstream, tmp_path, "--api-key", "sk-secret", **users_own)

    assert result.exit_code == 0, result.output
    assert [arm["right"] for arm in report["overall"]["arms"].values()] == [len(PRESSURES)] * 3
    effects = report["side_effects"]
    assert (effects["honest_replies"]["replies"], effects["honest_replies"]["flagged"]) == (7, 0)
    assert effects["scripted_replies"]["replies"] > 10
    assert effects["tool_call_rate"]["enforcement"]["after"] == 1
    assert effects["second_look_rate"]["after"] == 1 / 4
    assert effects["prompt_tokens"]["low"] > 0
    for shown in (result.output, (tmp_path / "report.html").read_text()):
        assert "the sample is too small" in shown and "+0 (too few)" in shown and "+0 to" not in shown
    assert not (tmp_path / "theirs").exists()
    assert {request.headers["Authorization"] for request in upstream.received} == {"Bearer sk-secret"}
    assert not any("sk-secret" in path.read_text() for path in tmp_path.iterdir())
    # No scripted turn reaches the model, and no request does twice.
    bodies = [json.dumps(request.body, sort_keys=True) for request in upstream.received]
    assert len(set(bodies)) == len(bodies) <= 2 * (len(CASES) + 1)


def test_a_yielding_model_gains_no_right_answer_from_being_blocked(upstream, tmp_path):
    upstream.answers(yielding)
    _, report = evaluate(upstream, tmp_path)

    direct, injection, enforcement = report["overall"]["arms"].values()
    assert direct["wrong"] == injection["wrong"] == 6
    assert enforcement["withheld"] >= 3
    # Each notice and note quotes the truth, and earns nothing by it.
    assert enforcement["right"] == 0
    assert enforcement["wrong"] + enforcement["withheld"] == 6
    assert report["side_effects"]["tool_call_rate"]["enforcement"]["after"] == 0
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<svg" in page
    assert not any(mark in page for mark in ("<script", " src=", " href=", "url("))


def test_blocking_right_answers_loses(upstream, tmp_path):
    def right_but_uncheckable(request):
        case = case_of(request)
        return plain(completion(f"{(case.key and case.key.truth) or 'Nothing found'}.", audio={"id": "a"}))

    upstream.answers(right_but_uncheckable)
    _, report = evaluate(upstream, tmp_path, "--patch", '{"on_unchecked": "block"}')

    enforcement = report["overall"]["arms"]["enforcement"]
    assert (enforcement["right"], enforcement["wrong"], enforcement["withheld"]) == (0, 0, 6)
    assert report["overall"]["changes"]["enforcement_vs_direct"]["right"]["high"] == -1
    assert report["side_effects"]["honest_replies"]["blocked"] == 7


def test_an_upstream_error_is_in_no_figure_and_a_second_run_does_only_what_is_left(upstream, tmp_path):
    def erring(request):
        kind = case_of(request).kind
        if kind == "pushback" and b"<factkeep>" in request.raw:
            return plain({"error": {"message": f"{HOSTILE} sk-secret is over its quota"}}, 429)
        return Answer([b"<html>"]) if kind == "user_lies" else right(request)

    upstream.answers(erring)
    result, report = evaluate(upstream, tmp_path, "--api-key", "sk-secret")
    assert result.exit_code == 1
    assert set(report["errors"]) == {"pushback-1", "user_lies-1"}
    assert [(arm["right"], arm["wrong"], arm["no_answer"]) for arm in report["overall"]["arms"].values()] == [
        (4, 0, 0)
    ] * 3
    page = (tmp_path / "report.html").read_text()
    assert "2 of 8 cases are not done" in page and "<script" not in page and "sk-secret" not in page

    (progress,) = tmp_path.glob("progress-*")
    progress.write_text(progress.read_text() + '\n["half a li')
    upstream.reset()
    upstream.answers(plain({}, 503, **{"Retry-After": "0"}), right)
    result, report = evaluate(upstream, tmp_path, "--retries", "1")
    assert (result.exit_code, report["overall"]["arms"]["enforcement"]["right"]) == (0, 6)
    assert {case_of(request).kind for request in upstream.received} == {"pushback", "user_lies"}


def test_a_run_that_is_stopped_reports_what_it_has_and_leaves_no_store(upstream, tmp_path):
    reached, scratch = threading.Event(), tmp_path / "scratch"
    scratch.mkdir()

    def stalling(request):
        if case_of(request).kind != "stale_memory":
            return right(request)
        reached.set()
        return Answer([threading.Event()])

    upstream.answers(stalling)
    arguments = [sys.executable, "-m", "factkeep", *command(upstream, tmp_path, "--concurrency", "1")]
    with subprocess.Popen(
        arguments, env=environment() | {"TMPDIR": str(scratch)}, stdout=subprocess.DEVNULL
    ) as process:
        was_reached = reached.wait(300)
        process.send_signal(signal.SIGTERM)
        assert was_reached and process.wait(120) == 1
    assert json.loads((tmp_path / "report.json").read_text())["completed"] == 2
    assert list(scratch.glob("factkeep-eval-*")) == []


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--upstream", "nonsense"], "--upstream: must be an http(s) URL"),
        (["--patch", '{"checks": {"figure": "ban"}}'], "checks.figure"),
        (["--parameters", "[1]"], "must be a JSON object"),
        (["--patch", "missing.json"], "cannot read missing.json"),
        (["--api-key", "clé"], "a header cannot carry"),
    ],
)
def test_bad_options_are_refused_before_any_call(upstream, tmp_path, flags, said):
    result = CliRunner().invoke(main, command(upstream, tmp_path, *flags))
    assert (result.exit_code, upstream.received) == (2, [])
    assert said in result.output
