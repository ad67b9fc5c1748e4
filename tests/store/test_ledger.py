import hashlib
import json
import sqlite3
from datetime import UTC, datetime

import asyncpg
import pytest

from factkeep.store.ledger import chain
from tests.support.server import PROJECT, TOKEN

_LINKED = ("format", "project", "seq", "at", "kind", "belief_id", "user_id", "digest", "previous")


def verified(site):
    """The entries, after checking them the way docs/ledger.md describes, with none of Factkeep's code."""
    entries = site.sql(
        "SELECT * FROM ledger LEFT JOIN ledger_payloads USING (project, seq) WHERE project = 'default' ORDER BY seq"
    )
    previous = "0" * 64
    for seq, entry in enumerate(entries, 1):
        linked = json.dumps({name: entry[name] for name in _LINKED}, sort_keys=True, separators=(",", ":"))
        assert (entry["seq"], entry["previous"]) == (seq, previous)
        assert entry["hash"] == (previous := hashlib.sha256(linked.encode()).hexdigest())
        if entry["payload"] is not None:
            assert entry["digest"] == hashlib.sha256(entry["salt"] + entry["payload"]).hexdigest()
    return entries


def test_format_1_never_changes():
    payload = chain.canonical({"reason": "Café", "data": {"at": datetime(2026, 1, 2, tzinfo=UTC), "n": 0.5}})
    assert payload == rb'{"data":{"at":"2026-01-02T00:00:00.000000Z","n":0.5},"reason":"Caf\u00e9"}'
    digest = chain.digest(b"0123456789abcdef", payload)
    assert digest == "97dd17c353b7f4000b15e410910b713d52b4e6eaefd58a8625aba344781744a4"
    entry = {"format": 1, "project": "default", "seq": 1, "at": "2026-01-02T00:00:00.000000Z", "kind": "k"}
    entry |= {"belief_id": None, "user_id": "usr_1", "digest": digest, "previous": chain.GENESIS}
    assert chain.link(entry) == "17ab6955229cff7d8356b9356d76dc65c9cfc0773f540d639e5c7b938ddda76e"


def test_every_change_extends_the_chain_with_who_when_and_why(node, shared_site):
    before = len(verified(shared_site))
    belief = node.believe("The gym opens at 6 am.", reason="From the door sign.")
    node.admin("POST", f"/beliefs/{belief['id']}/retract", {"reason": "Wrong gym."})
    node.admin("PUT", f"/sources/{node.user}", {"kind": "web", "reliability": 0.4}, reason="A new site.")
    node.admin("PATCH", "/policy", {"mode": "observe"}, reason="A trial.")
    added = node.read("/ledger", cursor=before)["data"]
    assert [entry["hash"] for entry in added] == [entry["hash"] for entry in verified(shared_site)[before:]]
    assert {(entry["kind"], entry["reason"]) for entry in added} >= {
        ("belief.asserted", "From the door sign."),
        ("belief.retracted", "Wrong gym."),
        ("source.changed", "A new site."),
        ("policy.changed", "A trial."),
    }
    assert all(entry["actor"] == "admin" and entry["reason"] for entry in added)
    assert [entry["at"] for entry in added] == sorted({entry["at"] for entry in added})


def test_the_ledger_names_the_actor_as_typed(node):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    body = {"statement": "The gym opens at 6 am.", "user": node.user}
    belief = node.http.post(f"{PROJECT}/beliefs", json=body, headers=headers | {"X-Factkeep-Actor": "Zoë".encode()})
    assert node.read(f"/beliefs/{belief.json()['id']}/history")["data"][0]["actor"] == "admin:Zoë"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE ledger SET kind = 'other' WHERE seq = 1",
        "DELETE FROM ledger WHERE seq = (SELECT MAX(seq) FROM ledger)",
        "DELETE FROM ledger",
        "{empty}",
        "INSERT INTO ledger ({columns}) SELECT project, seq + 2, format, at, kind, digest, hash, 'x' {last}",
        "INSERT INTO ledger ({columns}) SELECT project, seq + 1, format, at, kind, digest, previous, 'x' {last}",
    ],
    ids=["update", "delete the last", "delete all", "truncate or replace", "gap", "fork"],
)
def test_the_database_refuses_anything_but_extending_the_chain(node, shared_site, statement):
    before = verified(shared_site)
    statement = statement.format(
        empty="TRUNCATE ledger CASCADE" if shared_site.database_url else "REPLACE INTO ledger SELECT * FROM ledger",
        columns="project, seq, format, at, kind, digest, previous, hash",
        last="FROM ledger ORDER BY seq DESC LIMIT 1",
    )
    with pytest.raises((sqlite3.IntegrityError, asyncpg.IntegrityConstraintViolationError), match="append-only"):
        shared_site.sql(statement)
    assert verified(shared_site) == before


def test_deleting_a_users_payloads_leaves_a_chain_that_verifies_and_reveals_nothing(node, shared_site):
    belief = node.believe("The user lives in Tromsdalen.")
    user_id = node.read(f"/beliefs/{belief['id']}/history")["data"][0]["user_id"]
    assert node.user in str(verified(shared_site))
    shared_site.sql(f"DELETE FROM ledger_payloads WHERE seq IN (SELECT seq FROM ledger WHERE user_id = '{user_id}')")
    node.policy(mode="observe")
    left = str(verified(shared_site))
    assert node.user not in left
    assert "Tromsdalen" not in left
    assert {entry["data"] for entry in node.read(f"/beliefs/{belief['id']}/history")["data"]} == {None}
