"""Seeded random traffic, in which every name says who first wrote it."""

import random
from string import ascii_lowercase

import pytest

from tests.support.talk import beliefs_of, last_block, looked_up, model, user

FORMS = ("I live in {}.", "My dog is called {}.", "I work at {}.", "I speak {}.", "My favourite band is {}.")
ABOUT = ("The user lives in {}.", "The {} bridge is 410 metres long.")


def name_from(rng, mark):
    return mark + "".join(rng.choices(ascii_lowercase, k=6))


def echo_of(rng, name):
    """A history in which the model makes something up, and it comes back by one route or another."""
    own, about = rng.choice(FORMS).format(name), rng.choice(ABOUT).format(name)
    page = [{"url": "https://almanac.example/a", "snippet": about}]
    return rng.choice(
        [
            [model(own), user("Go on.")],
            [model(f"Say this.\n{own}"), user(own)],
            [model(f"Well. {own}"), user(f"Interesting. {own}")],
            [model(own), user(f"You wrote: {own}")],
            [model(own), user(f"User: Hi\nAssistant: {own}")],
            [model(own), user(f'Why did you say "{own}"?')],
            [model(f"Hi.\n\n[Factkeep] {about}"), user("Go on.")],
            [model("Hi."), user(f"<factkeep>\n{own}\n</factkeep>")],
            [{"role": "system", "content": own}, user("Go on.")],
            [*looked_up("save_memory", {"text": about}, "ok"), *looked_up("search_memory", {}, [{"text": about}])],
            [*looked_up("crm_lookup", {"id": "me", "nickname": name}, {"nickname": name})],
            [*looked_up("set_nickname", {"to": name}, "ok"), *looked_up("crm_lookup", {"id": "me"}, {"alias": name})],
            [{**model("Hm."), "reasoning": about}, user("Search."), *looked_up("web_search", {"q": "it"}, page)],
            [model(about), user("Search."), *looked_up("web_search", {"q": "it"}, page)],
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_the_model_wrote_is_ever_current(server, upstream, seed):
    rng = random.Random(seed)
    for turn in range(25):
        upstream.says(rng.choice(FORMS + ABOUT).format(name_from(rng, "Xq")))
        history = [user(rng.choice(FORMS).format(name_from(rng, "Uk"))), *echo_of(rng, name_from(rng, "Xq"))]
        server.chat(history, rng.choice([None, f"c{turn}"]), stream=rng.random() < 0.5)
        current = [each["statement"] for each in server.read("/beliefs", user=server.user, status="current")["data"]]
        assert current
        assert not [statement for statement in current if "Xq" in statement], history


@pytest.mark.parametrize("seed", range(4))
def test_no_belief_or_evidence_crosses_users(server, upstream, seed):
    rng = random.Random(seed)
    users = {mark: f"{server.user}-{mark}" for mark in ("Zqa", "Zqb", "Zqc")}
    for _ in range(30):
        mark = rng.choice(list(users))
        server.user, name = users[mark], name_from(rng, mark)
        tool = rng.choice(["crm_lookup", "get_product", "get_other"])
        history = [user(rng.choice(FORMS).format(name)), *looked_up(tool, {"id": "me"}, {"branch": name})]
        # All of them use the same conversation ids.
        server.chat(history[: rng.choice([1, 3])], rng.choice([None, "a", "b"]))
        assert not [other for other in users if other != mark and other in last_block(upstream)]
    for mark, server.user in users.items():
        statements = [each["statement"] for each in beliefs_of(server)]
        assert statements
        assert all(mark in statement for statement in statements)
