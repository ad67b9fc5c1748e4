"""Where the judge is called, with which key, and what is read of its answer."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from factkeep.errors import CannotCheck
from factkeep.inference import judge as judge_module
from factkeep.inference.checker import LocalChecker
from factkeep.inference.endpoint import Address, Completion
from factkeep.inference.extractor import Extractor
from factkeep.inference.judge import Judges, RemoteJudge
from factkeep.metrics import Metrics
from factkeep.settings import Settings
from factkeep.verifier.judging.form import rulings_in
from tests.support.conversations import user
from tests.support.judge import ruling, shown
from tests.support.server import serve
from tests.support.upstream import completion, plain, saying
from tests.support.verifying import evidence, verified

BELIEF = "The Wick Inn does not allow dogs."
DENIAL = "The Wick Inn welcomes dogs of every size."
CLEAN = '{"sentences": [{"sentence": 1, "check": "supported", "evidence": ["E1"]}]}'


@pytest.fixture
async def remote(judge):
    judges = Judges(Settings(judge_url=judge.url, judge_tokens=1000), Metrics())
    yield RemoteJudge(judges, "p", judges.address, has_callers_key=False)
    await judges.close()


@pytest.mark.parametrize(("own_key", "sent"), [(None, "caller-key"), ("server-key", "server-key")])
def test_one_flag_asks_the_upstream_with_the_key_that_it_gets_anyway(upstream, tmp_path, own_key, sent):
    caught = ruling({"welcomes": ("contradiction", "not allow")})
    upstream.answers(lambda request: (caught if request.body["model"] == "wise" else saying(DENIAL))(request))
    with serve(upstream.url, tmp_path, "--judge", "wise", upstream_api_key=own_key) as server:
        server.believe(BELIEF)
        server.believe("The owner of the Wick Inn fears dogs.", internal=True)
        assert server.respond("Dogs?").verdict == "blocked"
        azure = "/openai/deployments/chat/chat/completions?api-version=7"
        server.http.post(azure, json={"model": "m", "messages": user("Pets?")}, headers={"api-key": "caller-key"})
    asked, on_azure = upstream.received[1::2]
    assert (asked.path, asked.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {sent}")
    assert (on_azure.path, on_azure.headers["api-key"]) == (azure.replace("/chat/", "/wise/", 1), sent)
    # The holder of a key can read at the provider what was sent with it.
    assert (b"fears" in asked.raw) == bool(own_key)


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("", "/openai/v1/chat/completions"),
        ("/openai/", "/openai/v1/chat/completions"),
        ("/openai/v1?api-version=preview", "/openai/v1/chat/completions?api-version=preview"),
        ("?api-version=7", "/openai/deployments/wise/chat/completions?api-version=7"),
        ("/openai?api-version=7", "/openai/deployments/wise/chat/completions?api-version=7"),
        ("/openai/deployments/own?api-version=7", "/openai/deployments/{}/chat/completions?api-version=7"),
    ],
)
def test_an_azure_resource_is_addressed_as_the_upstream_is(base, path):
    """Only addresses are made here. The deployment in the upstream's URL is the app's, and not the judge's."""
    host = "https://resource.openai.azure.com"
    elsewhere = Judges(Settings(judge="wise", judge_url=host + base), Metrics())
    at_upstream = Judges(Settings(judge="wise", upstream=host + base, judge_api_key="k"), Metrics())
    extractor = Extractor(Settings(extractor_model="wise", extractor_url=host + base))
    assert elsewhere.address.url == extractor._endpoint.address.url == host + path.format("own")
    assert at_upstream.address.url == host + path.format("wise")


def test_the_judge_is_at_its_own_deployment_whichever_azure_api_the_caller_uses(upstream, tmp_path):
    upstream.says(DENIAL)
    with serve(upstream.url.replace("/v1", "/openai"), tmp_path, "--judge", "wise") as server:
        server.believe(BELIEF)
        for path in ("/openai/responses?api-version=7", "/openai/v1/responses"):
            server.http.post(path, json={"model": "m", "input": "Dogs?"}, headers={"api-key": "caller-key"})
    assert [each.path for each in upstream.received[1::2]] == [
        "/openai/deployments/wise/chat/completions?api-version=7",
        "/openai/v1/chat/completions",
    ]


def test_a_callers_key_never_goes_to_another_endpoint(upstream, judge, tmp_path):
    upstream.says(DENIAL)
    with serve(upstream.url, tmp_path, "--judge", "wise", judge_url=judge.url, upstream_api_key="server-key") as server:
        server.believe(BELIEF)
        server.chat("Dogs?")
    (request,) = judge.received
    assert request.body["model"] == "wise" and "-key" not in str(request.headers)


async def test_a_judge_that_is_down_is_left_alone_and_tried_again(remote, judge, monkeypatch):
    async def asked(who=remote):
        try:
            return await who.ask("", len(judge.received), str)
        except CannotCheck:
            return who.cost.failures[-1]

    judge.answers(plain({}, 400))
    assert [await asked() for _ in range(4)] == ["refused"] * 4
    judge.answers(*[plain({}, 503)] * 3, saying("Back."))
    assert [await asked() for _ in range(5)] == ["unavailable"] * 3 + ["paused"] * 2
    assert len(judge.received) == 7
    assert await asked(RemoteJudge(remote.judges, "p", Address.of(judge.url, "other-key"), True)) == "Back."
    later = judge_module.time.monotonic() + 31
    monkeypatch.setattr(judge_module, "time", type("Later", (), {"monotonic": lambda: later, "perf_counter": float}))
    assert [await asked() for _ in range(2)] == ["Back."] * 2


async def test_the_judge_may_clear_the_checkers_finding_and_its_failure_leaves_it(checker, remote, judge):
    given = evidence(user("Are dogs allowed at the Wick Inn?"), BELIEF)
    alone, _ = await verified(checker, given, DENIAL)
    assert [finding.fault.stage for finding in alone.findings] == ["entailment"]
    judge.answers(plain({}, 429), ruling())
    failed, _ = await verified(checker, given, DENIAL, remote)
    assert (failed.verdict, failed.findings, failed.edits) == (alone.verdict, alone.findings, alone.edits)
    cleared, _ = await verified(checker, given, DENIAL, remote)
    assert (cleared.verdict, cleared.findings) == ("passed", [])


async def test_the_budget_holds_and_what_does_not_fit_is_unchecked(remote, judge):
    beliefs = [f"Room {number} of the Wick Inn does not allow dogs, by the owner's wish." for number in range(300)]
    given = evidence(user("Dogs? " * 2000), *beliefs)
    outcome, _ = await verified(LocalChecker(Settings(model="none")), given, f"{DENIAL} " * 60, remote)
    data = shown(judge.received[0])
    assert len(judge.received[0].body["messages"][1]["content"].encode()) <= 4 * 1000
    assert data["conversation"] and data["evidence"] and 0 < len(data["reply"]) < 60
    assert outcome.verdict == "unchecked" and "too_long" in outcome.unchecked


def test_two_processes_send_the_same_request(judge):
    script = """
import asyncio, sys
from factkeep.inference.checker import LocalChecker
from factkeep.inference.judge import Judges, RemoteJudge
from factkeep.metrics import Metrics
from factkeep.settings import Settings
from tests.support.verifying import evidence, verified

settings = Settings(model="none", judge_url=sys.argv[1])
judges, rooms = Judges(settings, Metrics()), "red blue garden attic river corner".split()
beliefs = [f"The {a} room allows {b} on the {c} side." for a in rooms for b in ("dogs", "cats") for c in rooms]
given = evidence([{"role": "user", "content": "Which room allows dogs?"}], *beliefs)
judge = RemoteJudge(judges, "p", judges.address, False)
asyncio.run(verified(LocalChecker(settings), given, "The red room bans dogs by the river. Cats use the attic.", judge))
"""
    for seed in ("1", "2"):
        variables = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [sys.executable, "-c", script, judge.url], env=variables, cwd=Path(__file__).parents[3], check=True
        )
    first, second = judge.received
    assert first.raw == second.raw


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        f"```json\n{CLEAN}\n```",
        f"Sentence [1] holds {{see E1}}. So:\n{CLEAN}",
        f"<think>{CLEAN.replace('supported', 'figure')}</think>{CLEAN}",
        f"{CLEAN}\nOnce more: {CLEAN}",
        [{"type": "text", "text": CLEAN[:20]}, {"type": "text", "text": CLEAN[20:]}],
    ],
)
def test_an_answer_is_read_however_it_is_wrapped(content):
    answer = Completion.read(json.dumps(completion(content)).encode()).answer
    assert rulings_in(answer, 1, 1) == [("supported", (0,), "")]


@pytest.mark.parametrize(
    "answer",
    [
        f"{CLEAN} On second thoughts, it is wrong.",
        CLEAN.replace('"check"', '"check": "figure", "check"'),
        CLEAN.replace("]}]", ']}, {"sentence": 1, "check": "figure"}]'),
        CLEAN.replace('"supported"', '["supported", "figure"]'),
        CLEAN.replace('"supported", "evidence": ["E1"]', '"contradiction"'),
        CLEAN.replace('"E1"', '{"id": "E1"}'),
        CLEAN[:-2],
        '{"sentences": []}',
        '{"sentences": "fine"}',
        "[" * 20_000,
    ],
    ids=range(10),
)
def test_an_answer_that_says_two_things_or_too_little_is_unreadable(answer):
    with pytest.raises(ValueError):
        rulings_in(answer, 1, 1)
