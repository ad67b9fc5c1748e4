import json
import subprocess
import sys

import pytest

from tests.support.metrics import samples
from tests.support.server import TOKEN
from tests.support.upstream import plain


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics"])
def test_probes_need_no_token(server, path):
    assert server.http.get(path).status_code == 200


def test_metrics_count_verdicts_and_findings_and_name_no_user(server, upstream):
    server.believe("The Pro plan costs $49 per month.")
    upstream.says("The Pro plan costs $39 per month.", "Hello.")
    before = samples(server)
    server.chat("How much is the Pro plan?")
    server.chat("Hello.")
    after = samples(server)
    for key in (
        ("exchanges_total", "blocked"),
        ("exchanges_total", "passed"),
        ("findings_total", "block", "contradiction"),
    ):
        assert after[key] - before[key] == 1
    assert server.user not in str(after)


def test_logs_are_json_and_hold_no_keys_names_or_message_text(server, upstream):
    start = server.log.stat().st_size
    server.believe("The Quokka plan costs $49 per month.")
    upstream.says("The Quokka plan costs $39 per month.")
    ids = [server.chat("How much is Quokka?", stream=stream).exchange["id"] for stream in (False, True)]
    upstream.answers(plain({"error": {"message": "Quokka caller-key"}}, 401))
    ids.append(server.chat("Quokka?").exchange["id"])
    server.http.post("/v1/chat/completions?key=caller-key", content=b'{"Quokka', headers=server.headers())
    server.admin("POST", "/beliefs", {"Quokka": 1})
    written = server.log.read_bytes()[start:].decode()
    assert {json.loads(line).get("id") for line in written.splitlines()} >= set(ids)
    assert [secret for secret in ("Quokka", "caller-key", TOKEN, server.user) if secret in written] == []


def test_a_crash_is_logged_by_type_and_place_without_its_message():
    script = """
import asyncio
from factkeep import logs
async def crash():
    raise ValueError("Quo" + "kka")
async def main():
    asyncio.create_task(crash())
    asyncio.get_running_loop().call_soon(int, "Quo" + "kka")
    await asyncio.sleep(0.01)
logs.configure("info")
asyncio.run(main())
"""
    written = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert [json.loads(line)["error"] for line in written.splitlines()] == ["ValueError"] * 2
    assert "Quokka" not in written
