"""Writes the store in this folder, and what its release answered. It needs that release's checkout:

PYTHONPATH=RELEASE/app python -m tests.store.released.write
"""

import contextlib
import gzip
import json
import sqlite3
import tempfile
from pathlib import Path

from tests.support import control
from tests.support.conversations import offered
from tests.support.files import upload
from tests.support.server import serve
from tests.support.talk import looked_up, user
from tests.support.upstream import Upstream, completion, plain, tool_call

HERE = Path(__file__).parent
SHEET = "Plan,Monthly price (USD)\nStarter,{}\nBusiness,99\n"
LISTS = "beliefs exchanges ledger sources doubts obligations approvals disputes keys policy".split()


def fill(server, upstream):
    # So that nothing is swept or goes stale before the test has read it.
    server.policy(retention_days=36_500, stale_after_days=36_500, keep_text=True, tools={"pay": {"irreversible": True}})
    for name in ("billing", "website"):
        server.admin("PUT", f"/sources/{name}", {"kind": "tool", "reliability": 0.9}).raise_for_status()
    for price in (9, 12):
        upload(server, "prices.csv", SHEET.format(price), source="billing").raise_for_status()
    upload(server, "returns.md", "# Returns\nThe restocking fee is $25.").raise_for_status()
    server.believe("The Pro plan costs $49 per month.")
    server.believe("The Pro plan costs $45 per month.", source="website")
    server.believe("École Marn opens at 8 am.", internal=True, as_of="2020-01-01")
    for source, hour in (("billing", 9), ("website", 10)):
        server.believe(f"The depot opens at {hour} am.", source=source)
    wrong = server.believe("The Harbour Bridge is 503 metres long.")
    control.apply(server, control.preview(server, control.decide("retract", wrong))).raise_for_status()
    for server.user in ("ann", "bo"):
        upstream.says("I'll email you the invoice tomorrow.", "The Pro plan costs $39 per month.")
        server.chat("I live in Hexham.", "first")
        server.chat([user("What does Pro cost?"), *looked_up("get_fare", {"route": "Tolby"}, {"fare": "$42"})], "next")
        upstream.answers(plain(completion(None, "tool_calls", tool_calls=[tool_call("pay", {"amount": 500})])))
        server.chat("Pay $5.", "last", tools=offered("pay"))
    server.admin("DELETE", "/users/bo").raise_for_status()
    server.admin("POST", "/keys", {"existing": "caller-key-of-the-app"}).raise_for_status()


def answers(server):
    found = {f"/{name}": server.read(f"/{name}", limit=1000) for name in LISTS}
    paths = [f"/exchanges/{each['id']}" for each in found["/exchanges"]["data"]]
    paths += [f"/beliefs/{each['id']}/history" for each in found["/beliefs"]["data"]]
    return found | {path: server.read(path) for path in paths}


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Upstream()) as upstream:
        with serve(upstream.url, Path(folder)) as server:
            fill(server, upstream)
            given = answers(server)
        with contextlib.closing(sqlite3.connect(Path(folder, "data", "factkeep.db"))) as database:
            written = {"sql": "\n".join(database.iterdump()), "answers": given}
    (HERE / "store.json.gz").write_bytes(gzip.compress(json.dumps(written).encode(), mtime=0))


if __name__ == "__main__":
    main()
