import uuid

import pytest

from tests.support.judge import ruling
from tests.support.server import serve
from tests.support.upstream import Upstream


@pytest.fixture(scope="session")
def _judge():
    judge = Upstream()
    yield judge
    judge.close()


@pytest.fixture
def judge(_judge):
    _judge.reset()
    _judge.answers(ruling())
    return _judge


@pytest.fixture(scope="module")
def _judged(_shared_upstream, _judge, tmp_path_factory):
    settings = {
        "judge_url": f"{_judge.url}?api-version=7",
        "judge_api_key": "judge-key\n",
        "judge_parameters": '{"temperature": 0, "stream": true}',
        "judge_timeout_s": 3,
        # So that one test's failures never pause it for the next.
        "judge_pause_s": 1e-6,
        "keep_alive_s": 0.05,
    }
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("judged"), **settings) as server:
        yield server


@pytest.fixture
def server(_judged, upstream, judge):
    """On rules alone, with a judge at another endpoint, seen by a new user."""
    return _judged.afresh()


@pytest.fixture
def question():
    """New each time, so that no answer comes from the cache."""
    return f"Are dogs allowed at the Wick Inn? My booking is {uuid.uuid4().hex}."


@pytest.fixture(params=["chat", "chat, streamed", "responses", "responses, streamed"])
def ask(request, server):
    send = server.chat if request.param.startswith("chat") else server.respond
    return lambda messages: send(messages, stream="streamed" in request.param)
