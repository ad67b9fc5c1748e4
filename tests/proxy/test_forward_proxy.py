"""The proxy variables. Nothing here connects to anything but the test's own servers."""

import contextlib
import os

import httpx
import pytest
from click.testing import CliRunner

from factkeep.cli import main
from factkeep.forward_proxy import proxy_for
from factkeep.inference.endpoint import Address, Endpoint
from tests.support.server import serve
from tests.support.upstream import Upstream

URLS = ["http://llm.test:8000", "https://api.llm.test", "http://xllm.test", "http://127.0.0.1:81", "http://[::1]:81"]
EXEMPT = ["", "*", "llm.test", ".llm.test", "LLM.test:8000", "llm.test:9", "a, 127.0.0.1:81", "127.0.0.1", "::1"]


@pytest.fixture(autouse=True)
def _no_inherited_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("exempt", [*EXEMPT, "http://llm.test", "https://*.llm.test"])
@pytest.mark.parametrize("names", [["HTTP_PROXY"], ["https_proxy", "ALL_PROXY"]])
def test_the_choice_is_that_of_httpx(monkeypatch, names, exempt):
    for port, name in enumerate(names, 1):
        monkeypatch.setenv(name, f"127.0.0.1:{port}")
    monkeypatch.setenv("NO_PROXY", exempt)
    with httpx.Client(verify=False) as client:
        for url in URLS:
            theirs = getattr(client._transport_for_url(httpx.URL(url))._pool, "_proxy_url", None)
            assert proxy_for(url) == (theirs and f"http://127.0.0.1:{theirs.port}"), url


@pytest.mark.parametrize(("name", "is_exempt"), [("HTTP_PROXY", False), ("ALL_PROXY", False), ("HTTP_PROXY", True)])
def test_a_request_goes_the_way_that_the_variables_say(upstream, tmp_path, monkeypatch, name, is_exempt):
    with contextlib.closing(Upstream()) as proxy:
        monkeypatch.setenv(name, f"127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("NO_PROXY", f"127.0.0.1:{upstream.server_port if is_exempt else proxy.server_port}")
        with serve(upstream.url, tmp_path) as server:
            assert server.chat("Hi.").text == "Hello."
    paths = [[each.path for each in asked.received] for asked in (upstream, proxy)]
    assert paths == ([["/v1/chat/completions"], []] if is_exempt else [[], [f"{upstream.url}/chat/completions"]])


SOCKS = "socks5://127.0.0.1:1"
ENDPOINTS = ["judge_url", "extractor_url", "webhook_url", "lookup_url"]


@pytest.mark.parametrize("setting", ENDPOINTS)
def test_a_socks_proxy_for_any_endpoint_stops_the_start_by_name(upstream, tmp_path, monkeypatch, setting):
    monkeypatch.setenv("ALL_PROXY", SOCKS)
    monkeypatch.setenv("NO_PROXY", f"127.0.0.1:{upstream.server_port}")
    with (
        contextlib.closing(Upstream()) as other,
        pytest.raises(RuntimeError, match=r"Error: ALL_PROXY must name an HTTP or HTTPS proxy\. .* in NO_PROXY"),
        serve(upstream.url, tmp_path, webhook_secret="s", **{setting: other.url}),
    ):
        pass


def test_a_socks_proxy_is_no_matter_where_every_endpoint_is_exempt(upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", SOCKS)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serve(upstream.url, tmp_path, webhook_secret="s", **dict.fromkeys(ENDPOINTS, upstream.url)) as server:
        server.policy(judge={"when": "always"})
        upstream.says("The Wick Inn allows dogs.")
        assert server.chat("Dogs?").exchange["judge"]["failures"] == ["unreadable"]


def test_an_eval_names_a_socks_proxy(upstream, tmp_path):
    flags = ["--upstream", upstream.url, "--model", "m", "--entailment-model", "none", "--out", str(tmp_path)]
    result = CliRunner().invoke(main, ["eval", *flags], env={"ALL_PROXY": SOCKS}, catch_exceptions=False)
    assert (result.exit_code, "ALL_PROXY must name" in result.output, upstream.received) == (1, True, [])


async def test_our_own_calls_go_by_the_proxy_too(upstream, monkeypatch):
    with contextlib.closing(Upstream()) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.server_port}")
        async with contextlib.aclosing(Endpoint(Address.of(upstream.url, None))) as endpoint:
            await endpoint.complete({"model": "m", "messages": []})
    assert ([each.path for each in proxy.received], upstream.received) == ([f"{upstream.url}/chat/completions"], [])
