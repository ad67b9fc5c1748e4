"""More beliefs than the plain index holds, through a server on rules alone."""

import json

from benchmarks.recall_corpus import cases
from tests.support.server import PROJECT, TOKEN, serve
from tests.support.talk import last_block


def test_an_import_is_recalled_and_enforced_at_once_and_so_is_a_later_change(database_url, upstream, tmp_path):
    known = cases(1200)
    price = next(case for case in reversed(known) if case.attribute == "price")
    with serve(upstream.url, tmp_path, database_url=database_url) as server:
        server.http.post(
            f"{PROJECT}/beliefs/import?filename=many.jsonl",
            content="\n".join(json.dumps(case.body()) for case in known),
            headers={"Authorization": f"Bearer {TOKEN}"},
        ).raise_for_status()
        server.chat(price.naming)
        assert price.statement in last_block(upstream)

        upstream.says(price.wrong)
        assert server.chat("Any news?").verdict == "blocked"
        assert price.statement not in last_block(upstream)

        server.believe(f"The {price.subject} costs $700.", subject=price.subject, attribute="price", value="$700")
        upstream.says(price.statement)
        assert server.chat(price.naming).verdict == "blocked"
        assert ("$700" in last_block(upstream), price.statement in last_block(upstream)) == (True, False)


def test_the_benchmarks_paraphrases_share_only_a_name_with_their_beliefs():
    assert [case for case in cases(10_000) if not case.is_fair] == []
