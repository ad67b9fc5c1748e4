"""Run by `make test-clients`, in an environment that holds the client packages and not Factkeep."""

import os
import subprocess
from pathlib import Path

import agents
import pytest

from tests.clients import apps
from tests.support.server import serve

IN_PYTHON = {"openai": apps.OpenAI, "langchain": apps.LangChain, "pydantic-ai": apps.PydanticAI, "agents": apps.Agents}
IN_NODE = ("openai-node", "vercel")


@pytest.fixture(scope="session", autouse=True)
def _nothing_leaves_loopback():
    """pydantic-ai and Vercel's SDK trace only when code asks them to. LangChain follows the environment."""
    agents.set_tracing_disabled(True)
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_")) or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        patch.setenv("OTEL_SDK_DISABLED", "true")
        yield


@pytest.fixture(scope="session")
def _rules_only(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("clients"), python=os.environ["SERVER_PYTHON"]) as server:
        yield server


@pytest.fixture
def server(_rules_only, upstream):
    return _rules_only.afresh()


@pytest.fixture(scope="session")
def _node():
    command = ["node", Path(__file__).parent / "node" / "apps.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        yield process


@pytest.fixture(params=[*IN_PYTHON, *IN_NODE])
def package(request):
    return request.param


@pytest.fixture(params=["chat", "responses"])
def api(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def stream(request):
    return request.param


@pytest.fixture
async def app(request, server, upstream, package, api, stream):
    setup = {"url": f"{server.url}/v1", "user": server.user, "api": api, "stream": stream}
    made = apps.InNode(request.getfixturevalue("_node"), package, **setup) if package in IN_NODE else None
    made = made or IN_PYTHON[package](**setup)
    yield made
    await made.close()
    path = "/v1/chat/completions" if api == "chat" else "/v1/responses"
    assert {(each.path, bool(each.body.get("stream"))) for each in upstream.received} == {(path, stream)}
