import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import quote

from sqlalchemy import Column, ForeignKey, Table, Text, insert

from factkeep.evidence.caches import Memo
from factkeep.proxy.workers import forgetting
from factkeep.settings import Settings
from factkeep.store.db.vacuum import scrub
from factkeep.store.privacy import erasure, personal_data
from factkeep.store.schema import tables
from factkeep.store.store import Store
from factkeep.text.words import term
from tests.support.control import apply, command, decide, everything, preview
from tests.support.server import PROJECT, TOKEN
from tests.support.services import eventually
from tests.support.talk import beliefs_of, last_block, looked_up, user
from tests.support.upstream import Answer, completion, plain, tool_call


def erase(server, name, **params):
    return server.admin("DELETE", f"/users/{quote(name, safe='')}", **params)


def traces(site, *words):
    """The tables, and on SQLite the files, in which any of the words can be found."""
    places = {name: repr(rows).encode() for name, rows in everything(site).items()}
    places |= {path.name: path.read_bytes() for path in (site.folder / "data").rglob("*") if path.is_file()}
    return {name for name, content in places.items() if any(word.lower().encode() in content.lower() for word in words)}


def live_a_little(server, upstream, word):
    """Leaves `word` in every kind of place that keeps something of a user."""
    server.policy(keep_text=True, tools={"send_payment": {"irreversible": True}})
    upstream.says("I'll email you the invoice tomorrow.")
    server.chat(f"I live in {word}ville. The capital of {word}land is Foo.", conversation=f"{word}-chat")
    upstream.says("", calls=[tool_call("send_payment", {"to": f"{word}-account-7731", "amount": 950})])
    history = [user("Pay my bill."), *looked_up("crm_lookup", {"id": 7}, {"nickname": word})]
    assert server.chat(history, conversation=f"{word}-chat").verdict == "held"
    price = server.believe(f"The {word} plan costs $49 per month.", as_of="2024-01-01", reason=f"Quoted to {word}.")
    derived = server.believe(f"The {word} deposit is $98.", derived_from=[price["id"]])
    server.believe(f"The {word} plan costs $59 per month.", source="user")
    upstream.says(f"The {word} plan costs $5 per month.")
    server.chat(f"That's wrong. The {word} plan costs $7 per month.")
    blocked = server.chat("What does my plan cost?").exchange
    server.admin("PUT", f"/exchanges/{blocked['id']}/findings/0/mark", {"mark": "right"}).raise_for_status()
    plan = preview(server, decide("retract", derived))
    upstream.says(f"Shall I apply {plan['plan_id']} to {derived['handle']}?")
    server.chat("Tidy up.")
    apply(server, plan, reason=f"Asked by {word}.").raise_for_status()
    server.admin("POST", "/agent-tokens", {"user": server.user}).raise_for_status()
    message = {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Hi."}],
    }
    upstream.answers(plain({"id": f"resp_{word}", "object": "response", "status": "completed", "output": [message]}))
    asked = {"model": "scripted", "input": f"Hello from {word}."}
    server.http.post("/v1/responses", json=asked, headers=server.headers()).raise_for_status()
    server.http.post(
        f"{PROJECT}/beliefs/import?filename=people.csv",
        content=f"statement,user\nThe user's cat is called {word}y.,{server.user}\n",
        headers={"Authorization": f"Bearer {TOKEN}"},
    ).raise_for_status()
    return plan


def test_erasure_leaves_nothing_of_the_user_and_all_of_everyone_else(site):
    with site.serve() as server:
        shared = server.believe("We ship to Peru.")
        server.user = "neighbour"
        live_a_little(server, site.upstream, "Bystand")
        server.user = name = "org/zebulon@example.com"
        plan = live_a_little(server, site.upstream, "Quixot")
        own = beliefs_of(server)[0]
        mixed = preview(server, decide("adopt", own) + decide("retract", shared))
        apply(server, mixed).raise_for_status()
        key = server.admin("POST", "/keys", {"user": name, "label": "Quixot's phone"}).raise_for_status().json()["key"]
        as_them = {"Authorization": f"Bearer {key}"}
        site.upstream.says("Noted.")
        # Its record is still waiting for the next batch.
        last_words = {"model": "scripted", "messages": [user("Quixot says goodbye.")]}
        server.http.post("/v1/chat/completions", json=last_words, headers=as_them).raise_for_status()

        erased = erase(server, name, reason="Request 4417.").raise_for_status().json()

        assert traces(site, "Quixot", "zebulon") == set()
        # Only a model or a judge would fill these. Every other table was put to the test.
        unfilled = {"embeddings", "audits", "hypotheses"}
        assert {table.name for table in personal_data.personal()} - erased["removed"].keys() == unfilled
        assert erased["files_clean"] is (site.database_url is None)
        assert traces(site, "Bystand") >= {"beliefs", "exchanges", "ledger_payloads", "kept", "approvals", "threads"}
        assert server.http.post("/v1/chat/completions", json=last_words, headers=as_them).status_code == 401
        assert server.admin("GET", f"/receipts/{plan['plan_id']}").status_code == 404
        changes = server.read(f"/receipts/{mixed['plan_id']}")["changes"]
        assert [(each["statement"], each["now"]) for each in changes] == [
            (shared["statement"], "retracted"),
            (None, "erased"),
        ]
        (entry,) = server.read("/ledger", kind="user.erased")["data"]
        assert (entry["seq"], entry["reason"]) == (erased["ledger_seq"], "Request 4417.")
        assert erase(server, name).json()["removed"] == {}
        verified = command(site, "ledger", "verify")
        assert verified.exit_code == 0, verified.stdout


def test_a_request_that_outlives_the_erasure_is_answered_and_leaves_nothing(node, shared_site, model):
    released = threading.Event()
    whole = plain(completion("I'll email you the invoice tomorrow.", "tool_calls", tool_calls=[tool_call("f", {})]))
    model.answers(Answer([released, *whole.pieces]))
    node.believe("The user's cat is called Xanthippe.")
    node.policy(keep_text=True)
    body = {"model": "scripted", "messages": [user("I live in Xanadu."), *looked_up("find", {}, {"city": "Xanadu"})]}
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(node.http.post, "/v1/chat/completions", json=body, headers=node.headers("c-1"))
        eventually(lambda: model.received)
        erase(node, node.user).raise_for_status()
        released.set()
        assert "invoice" in reply.result().raise_for_status().text
    eventually(lambda: not traces(shared_site, "Xanadu", "Xanthippe", node.user))
    assert node.read("/exchanges", user=node.user)["data"] == []


def test_another_process_forgets_too_and_the_user_can_start_afresh(node, shared_site, model):
    with shared_site.serve() as peer:
        peer.user = node.user
        model.says("I'll email you the invoice tomorrow.", "Hello.")
        peer.chat("I live in Zanzibar.")

        def reminded():
            peer.chat("Hello again.")
            return {word for word in ("Zanzibar", "invoice") if word in last_block(model)}

        assert reminded() == {"Zanzibar", "invoice"}
        erase(node, node.user).raise_for_status()
        eventually(lambda: not reminded())
        eventually(lambda: peer.chat("I live in Zanzibar.") and beliefs_of(peer))


async def test_no_copy_survives_in_the_pages_of_a_busy_file(tmp_path):
    """Deleting alone leaves a few of these names behind, in pages that were split."""
    rng, names = random.Random(1), [f"user{number:03}z" for number in range(60)]
    async with contextlib.aclosing(Store(Settings(data_dir=tmp_path, database_url=None, redis_url=None))) as store:
        await store.prepare()
        shared = {"project": "default", "at": datetime.now(UTC), "blocks": []}
        rows = [{"key": rng.randbytes(8).hex(), "user_name": rng.choice(names), **shared} for _ in range(6000)]
        async with store.change("default", "tester") as change:
            await change.connection.execute(insert(tables.injections), rows)
            for name in names[:40]:
                await erasure.erase(change, name, "Asked.")
        assert await scrub(store.database, change.tick())
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [name for name in names if name.encode() in content] == names[40:]


def test_caches_of_text_are_emptied():
    memo = Memo()
    services = SimpleNamespace(**dict.fromkeys(forgetting._REMEMBERING) | {"recall": SimpleNamespace(inner=memo)})
    memo.recall("key", 1, lambda: "their words")
    term("Zanzibar")
    forgetting.clear_caches(services)
    assert (memo.recall("key", 1, lambda: "read again"), term.cache_info().currsize) == ("read again", 0)


def test_a_reason_that_names_the_user_and_an_empty_name_are_refused(node):
    belief = node.believe("The user lives in Oslo.")
    assert erase(node, node.user, reason=f"Asked by {node.user}.").status_code == 422
    assert erase(node, "").status_code == 422
    assert beliefs_of(node) == [belief]


def test_every_table_is_classified():
    assert personal_data.unclassified() == [], "give it project and user_name, or list it in store/personal_data.py"
    metadata = tables.projects.metadata
    assert not [name for name in personal_data.IMPERSONAL if "user_name" in metadata.tables[name].c]
    added = [
        Table("notes", metadata, Column("text", Text)),
        Table("tags", metadata, Column("of", ForeignKey("beliefs.id"))),
    ]
    try:
        assert personal_data.unclassified() == ["notes"]
    finally:
        for table in added:
            metadata.remove(table)
