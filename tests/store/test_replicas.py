"""Several processes on one store."""

from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from tests.store.talking import assert_changes_apply_to_the_next_request, assert_ledger_is_whole, say, verdict
from tests.support.pricing import PRICE, WRONG
from tests.support.services import eventually
from tests.support.talk import last_block, looked_up, model, user

TOWNS = ["Hexham", "Lisbon", "Oslo", "Porto", "Bergen", "Leeds"]


def assert_lessons_hold(site, servers, name):
    site.upstream.says("Noted.")
    for turn, town in enumerate(TOWNS):
        say(servers[turn % len(servers)], f"I live in {town}.", name)
        say(servers[(turn + 1) % len(servers)], "Where do I live?", name)
        assert [each for each in TOWNS if each in last_block(site.upstream)] == TOWNS[: turn + 1]


def logged(servers, event, times):
    return lambda: all(server.log.read_text().count(event) >= times for server in servers)


def test_replicas_without_redis(postgres_site):
    site = postgres_site
    site.upstream.says(WRONG)
    with site.replicas() as both:
        assert len(site.sql("SELECT * FROM policies")) == len(site.sql("SELECT * FROM factkeep_version")) == 1
        assert_changes_apply_to_the_next_request(*both)
        assert_lessons_hold(site, both, "ada")

        with ThreadPoolExecutor(20) as pool:
            posted = list(pool.map(lambda turn: both[turn % 2].believe("The gym opens at 6 am."), range(20)))
            list(pool.map(lambda turn: say(both[turn % 2], "I live in Hexham.", "bob", "one"), range(20)))
        assert (len({each["id"] for each in posted}), max(each["times_asserted"] for each in posted)) == (1, 20)
        assert [each["times_asserted"] for each in both[0].read("/beliefs", user="bob", q="Hexham")["data"]] == [1]

        # The second replica has met the conversation before the first keeps a result, which the app then drops.
        history = [user("Hello."), model("Noted."), user("Where is order A-17?")]
        say(both[1], history[:1], "cy", "two")
        say(
            both[0],
            [*history, *looked_up("get_order", {"id": "A-17"}, {"id": "A-17", "carrier": "Posten"})],
            "cy",
            "two",
        )
        say(both[1], [*history, model("Noted."), user("Which carrier has order A-17?")], "cy", "two")
        assert "Posten" in last_block(site.upstream)
    assert_ledger_is_whole(site)


def test_a_correction_holds_on_the_next_turn_whatever_becomes_of_redis(postgres_site, redis):
    site = postgres_site
    with site.replicas(redis_url=redis.url) as both:
        eventually(logged(both, "redis_listening", 1))
        assert_lessons_hold(site, both, "with signals")

        # Both believe that they are listening, and no signal gets through.
        with Redis.from_url(redis.url) as client:
            client.execute_command("ACL", "SETUSER", "default", "-publish")
            assert_lessons_hold(site, both, "signals lost")
            site.upstream.says(WRONG)
            both[0].believe(PRICE)
            eventually(lambda: verdict(both[1]) == "blocked")
            client.execute_command("ACL", "SETUSER", "default", "+publish")

        with redis.hanging():
            assert_lessons_hold(site, both, "hanging")
            eventually(logged(both, "redis_failed", 1))
            site.upstream.says(WRONG)
            assert_changes_apply_to_the_next_request(*both)
        eventually(logged(both, "redis_listening", 2))

        redis.stop()
        eventually(logged(both, "redis_failed", 2))
        assert_changes_apply_to_the_next_request(*both)
        redis.start()
        eventually(logged(both, "redis_listening", 3))
        assert_changes_apply_to_the_next_request(*reversed(both), user="back")


def test_workers_share_changes_corrections_exchanges_and_metrics(site):
    site.upstream.says(WRONG)
    with site.serve("--workers", "2") as server:
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: verdict(server), range(16))) == {"passed"}
        assert_changes_apply_to_the_next_request(server, server)
        assert_lessons_hold(site, [server], "ada")
        counts = [
            line
            for line in server.http.get("/metrics").text.splitlines()
            if line.startswith("factkeep_exchanges_total")
        ]
        assert sum(float(line.split()[-1]) for line in counts) == 36
    assert site.sql("SELECT COUNT(*) AS stored FROM exchanges") == [{"stored": 36}]
