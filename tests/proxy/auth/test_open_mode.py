"""A server with no keys, and how it closes."""

import pytest

from tests.support.server import serve
from tests.support.services import eventually
from tests.support.tenants import ask
from tests.support.upstream import plain

APPS = [
    *({"Host": name} for name in ("localhost:1", "[::1]:1", "host.docker.internal:1", "172.17.0.1", "LOCALHOST.")),
    *({"Origin": name} for name in ("app://obsidian.md", "tauri://localhost", "http://tauri.localhost", "file://")),
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "cors"},
    {"Sec-Fetch-Site": "none", "Sec-Fetch-Mode": "navigate"},
]
PAGES = [
    *({"Host": name} for name in ("rebound.example:1", "localhost.example", "127.0.0.1.example", "[")),
    *({"Origin": name} for name in ("HTTPS://a.example", "http://localhost.example", "http://192.168.1.9", "null")),
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
]


@pytest.mark.parametrize(("headers", "status"), [*((each, 200) for each in APPS), *((each, 403) for each in PAGES)])
def test_local_apps_are_admitted_and_web_pages_are_not(server, upstream, headers, status):
    upstream.answers(plain({}))
    assert server.http.get("/v1/models", headers=headers).status_code == status


def test_another_servers_key_is_not_taken_for_the_default_project(server):
    assert ask(server, "fkk_" + "a" * 43).status_code == 401


def test_the_first_key_closes_the_server_for_good(upstream, tmp_path):
    with serve(upstream.url, tmp_path, "--open-access") as server:
        assert ask(server, "anything").status_code == 200
        secret = server.admin("POST", "/keys", {"user": "ann"}).json()["key"]
        assert (ask(server, "anything").status_code, ask(server, secret).status_code) == (401, 200)
        server.admin("DELETE", "/users/ann").raise_for_status()
        assert server.read("/keys")["data"] == []
        eventually(lambda: ask(server, secret).status_code == 401)
    with serve(upstream.url, tmp_path) as server:
        assert (ask(server, "anything").status_code, ask(server, None).status_code) == (401, 401)
