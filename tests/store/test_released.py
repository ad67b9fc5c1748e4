"""A store that the first release wrote, in format 0009, opens whole."""

import contextlib
import gzip
import json
import sqlite3

from tests.store.released.write import HERE, SHEET
from tests.support import control
from tests.support.files import upload
from tests.support.talk import last_block


def assert_kept(old, new, place):
    """Fields may have been added since."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_kept(value, new[name], f"{place}.{name}")
    elif isinstance(old, list):
        assert len(old) == len(new), place
        for at, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, f"{place}[{at}]")
    else:
        assert old == new, place


def assert_whole(site, answers):
    with site.serve() as server:
        for path, old in answers.items():
            new = server.read(path, limit=1000)
            # A held call lapses with time.
            for each in (*old["data"], *new["data"]) if path == "/approvals" else ():
                each["status"] = each["status"].replace("expired", "pending")
            assert_kept(old, new, path)
        site.upstream.says("The Pro plan costs $39 per month.")
        body = {"model": "m", "user": "ann", "messages": [{"role": "user", "content": "What does Pro cost?"}]}
        reply = server.http.post("/v1/chat/completions", json=body, headers={"api-key": "caller-key-of-the-app"})
        assert (reply.headers["X-Factkeep-Verdict"], "Hexham" in last_block(site.upstream)) == ("blocked", True)
        report = upload(server, "prices.csv", SHEET.format(15), source="billing").json()
        assert (report["superseded"], report["unchanged"]) == (1, 1)
    assert control.command(site, "ledger", "verify").exit_code == 0


def test_it_answers_as_that_release_did_and_goes_on_from_there(sqlite_site):
    written = json.loads(gzip.decompress((HERE / "store.json.gz").read_bytes()))
    (sqlite_site.folder / "data").mkdir()
    with contextlib.closing(sqlite3.connect(sqlite_site.folder / "data" / "factkeep.db")) as database:
        database.executescript(written["sql"])
    assert sqlite_site.sql("SELECT * FROM alembic_version") == [{"version_num": "0009"}]
    assert_whole(sqlite_site, written["answers"])
