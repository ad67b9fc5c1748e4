"""The metrics that are read from the store and the queues."""

import asyncio

import asyncpg

from tests.support.metrics import samples, samples_with_store
from tests.support.server import serve
from tests.support.services import eventually
from tests.support.upstream import tool_call


def stored(server):
    names = ("belief_changes_total", "beliefs", "open_reviews", "open_doubts", "database_up")
    return {key: value for key, value in samples_with_store(server).items() if key[0] in names and value}


def test_beliefs_and_reviews_are_counted_as_they_open_and_close(database_url, upstream, tmp_path):
    with serve(upstream.url, tmp_path, database_url=database_url) as server:
        assert stored(server) == {("database_up",): 1}
        for name, reliability in (("sales", 0.9), ("finance", 0.9), ("legal", 0.9), ("website", 0.6)):
            server.admin("PUT", f"/sources/{name}", {"kind": "tool", "reliability": reliability}).raise_for_status()
        tied = [
            server.believe(f"The budget is ${amount}.", source=source)
            for amount, source in ((200, "sales"), (300, "finance"), (400, "legal"))
        ]
        server.believe("The Pro plan costs $49 per month.", as_of="2024-01-01")
        server.believe("The Pro plan costs $59 per month.", source="website")
        found = stored(server)
        assert found.pop(("belief_changes_total", "settled")) == len(
            server.read("/ledger", kind="belief.settled")["data"]
        )
        assert found == {
            ("database_up",): 1,
            ("belief_changes_total", "asserted"): 5,
            ("beliefs", "disputed"): 3,
            ("beliefs", "current"): 1,
            ("beliefs", "declined"): 1,
            ("open_reviews", "dispute"): 1,
            ("open_reviews", "doubt"): 1,
            ("open_doubts", "challenged"): 1,
        }

        for belief in tied[1:]:
            server.admin("POST", f"/beliefs/{belief['id']}/retract", {"reason": "Wrong."}).raise_for_status()
        (doubt,) = server.read("/doubts")["data"]
        server.admin("POST", f"/doubts/{doubt['id']}/dismiss", {"reason": "A typo."}).raise_for_status()
        found = stored(server)
        assert (found["belief_changes_total", "asserted"], found["belief_changes_total", "retracted"]) == (5, 2)
        assert [key for key in found if key[0].startswith("open_")] == []

        upstream.says("", calls=[tool_call("send_payment", {"account": "ACC-90552"})])
        for name, minutes in (("waits", 60), ("expires", 0.000001)):
            server.policy(tools={"send_payment": {"irreversible": True}}, approvals={"expire_minutes": minutes})
            assert server.chat("Pay the invoice.", conversation=name).verdict == "held"
        assert stored(server)["open_reviews", "approval"] == 1
        (waiting,) = server.read("/approvals", status="pending")["data"]
        server.admin("POST", f"/approvals/{waiting['id']}/deny", {}).raise_for_status()
        assert ("open_reviews", "approval") not in stored(server)


async def scraped_while_locked(server, database):
    connection = await asyncpg.connect(database)
    try:
        await connection.execute("BEGIN; LOCK TABLE approvals")
        return samples(server)
    finally:
        await connection.close()


def test_with_the_database_hung_or_down_its_counts_are_absent_and_the_backlog_shows(postgres, upstream, tmp_path):
    upstream.says("Hello.")
    body = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}]}

    def spooled():
        return samples(server)["spool_entries",]

    database = postgres.new_database()
    with serve(upstream.url, tmp_path, database_url=database) as server:
        server.believe("The Pro plan costs $49 per month.")
        before = stored(server)
        assert asyncio.run(scraped_while_locked(server, database))["database_up",] == 0
        assert stored(server) == before
        postgres.stop()
        try:
            server.http.post("/v1/chat/completions", json=body).raise_for_status()
            found = samples(server)
            assert (found["database_up",], found["exchanges_total", "passed"]) == (0, 1)
            assert [key for key in found if key[0] in ("beliefs", "open_reviews")] == []
            assert eventually(spooled) == 1
        finally:
            postgres.start()
        eventually(lambda: stored(server) == before and not spooled())
