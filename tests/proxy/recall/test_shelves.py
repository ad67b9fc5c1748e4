"""A book that grows by drafts and single changes must answer as a plain index of its current beliefs would."""

import asyncio
import random
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from factkeep.beliefs.belief import Belief, Claim, Scope, Standing
from factkeep.evidence import shelf
from factkeep.evidence.book import Book
from factkeep.evidence.fact import Fact, FactIndex
from factkeep.evidence.vectors import Vectors
from factkeep.store.beliefs.loading import drafted

WORDS = "amber birch cedar delta ember flint grove heron ivory jade kelp lotus Zürich 東京".split()
EVERYONE = Scope()


def belief(number, text, status="current", scope=EVERYONE, internal=False, reliability=1.0, slot=None):
    standing = Standing(status, "", "operator", reliability, datetime(2026, 1, 1, tzinfo=UTC))
    return Belief(f"blf_{number}", number, scope, Claim(text), slot or f"s{number}", text, internal, standing)


def numbers(hits):
    return sorted(fact.belief.number for _, fact in hits)


@pytest.fixture(autouse=True)
def _small_shelves(monkeypatch):
    monkeypatch.setattr(shelf, "MOST_RECENT", 10)


@pytest.mark.parametrize("seed", range(4))
async def test_any_history_of_changes_leaves_exactly_the_current_beliefs_to_be_found(seed):
    chance, book, latest = random.Random(seed), Book("p"), {}
    for _ in range(25):
        changed = {}
        for number in chance.sample(range(101, 160), chance.choice((1, 2, 25))):
            text = " ".join(chance.sample(WORDS, 3))
            if number in latest and chance.random() < 0.7:
                text = latest[number].claim.statement
            status = chance.choice(("current", "current", "retracted"))
            changed[number] = belief(number, text, status, internal=chance.random() < 0.2)
        latest |= changed
        if book.is_crowded or len(changed) > 2:
            book.adopt(await drafted(book, list(changed.values())))
        else:
            for each in changed.values():
                book.put(each)
        view, current = book.view(EVERYONE), [each for each in latest.values() if each.is_current]
        query = dict.fromkeys(Fact(" ".join(chance.sample(WORDS, 2)), "", 0).words, 1.0)
        assert {fact.belief for fact in view} == set(current)
        assert numbers(view.search(query, 100)) == numbers(FactIndex(map(Fact.of, current)).search(query, 100))
        public = FactIndex(Fact.of(each) for each in current if not each.internal)
        assert numbers(view.search(query, 100, public=True)) == numbers(public.search(query, 100))


async def test_an_archive_scores_as_the_plain_index_does():
    chance, book = random.Random(1), Book("p")
    beliefs = [belief(number, " ".join(chance.sample(WORDS, 4))) for number in range(101, 300)]
    book.adopt(await drafted(book, beliefs))
    query = {"amber": 1.0, "birch": 0.3, "kelp": 1.0, "unknown": 1.0}
    expected = FactIndex(map(Fact.of, beliefs)).search(query, 20)
    assert [score for score, _ in book.view(EVERYONE).search(query, 20)] == pytest.approx([s for s, _ in expected])


async def test_requests_see_nothing_of_a_draft_until_all_of_it():
    book = Book("p")
    book.adopt(await drafted(book, [belief(number, "amber birch") for number in range(101, 121)]))
    change = [belief(101, "amber birch", "retracted"), *(belief(number, "amber cedar") for number in range(200, 3200))]
    drafting, seen = asyncio.create_task(drafted(book, change)), []
    while not seen or not drafting.done():
        await asyncio.sleep(0)
        view = book.view(EVERYONE)
        seen.append((len(view), view.mentions(frozenset(["cedar"])), *numbers(view.search({"amber": 1.0}, 50))))
    assert len(seen) > 2
    assert set(seen) == {(20, False, *range(101, 121))}
    book.adopt(drafting.result())
    assert (len(book.view(EVERYONE)), book.view(EVERYONE).mentions(frozenset(["cedar"]))) == (3019, True)


@pytest.mark.parametrize("count", [5, 50])
async def test_internal_beliefs_do_not_crowd_out_those_that_may_be_sent(count):
    book = Book("p")
    hidden = [belief(number, "amber birch", internal=True) for number in range(200, 200 + count)]
    book.adopt(await drafted(book, [*hidden, belief(101, "amber")]))
    assert numbers(book.view(EVERYONE).search({"amber": 1.0, "birch": 1.0}, 1, public=True)) == [101]


def test_a_forgotten_user_leaves_nothing_and_returns_as_someone_new():
    book, ann, in_chat = Book("p"), Scope("ann"), Scope("ann", "c1")
    book.put(belief(101, "amber", scope=ann))
    before = book.view(ann).version
    for each in (belief(102, "birch", scope=in_chat), belief(103, "cedar", scope=Scope("bo")), belief(104, "delta")):
        book.put(each)
    book.forget({"ann"})
    assert (set(book.by_handle), set(book.shelves)) == ({"m103", "m104"}, {Scope("bo"), EVERYONE})
    book.put(belief(105, "ember", scope=ann))
    assert book.view(ann).version[0] != before[0]


def test_two_beliefs_of_one_slot_both_hold_and_either_outlives_the_other():
    book, first, second = Book("p"), belief(101, "amber", slot="s"), belief(102, "birch", slot="s")
    book.put(first)
    book.put(second)
    assert all(map(book.view(EVERYONE).holds, (first, second)))
    book.put(belief(102, "birch", "retracted", slot="s"))
    assert book.view(EVERYONE).current_for("s").belief == first


def test_only_a_belief_in_force_counts_as_reliable():
    book = Book("p")
    book.put(belief(101, "amber", slot="s"))
    book.put(belief(102, "birch", scope=Scope("ann"), reliability=0.7, slot="s"))
    assert (book.view(EVERYONE).has_reliable(0.8), book.view(Scope("ann")).has_reliable(0.8)) == (True, False)


def test_vectors_follow_their_beliefs_through_adding_and_dropping():
    chance, kept, vectors = np.random.default_rng(1), {}, Vectors(())
    for number in chance.integers(101, 140, 300).tolist():
        if kept.pop(number, None) is not None:
            vectors.drop(number)
            continue
        vectors.missing[number] = each = belief(number, "amber")
        kept[number] = chance.integers(-127, 127, 384).astype(np.int8)
        vectors.add(each, kept[number])
    assert len(vectors) == len(kept) > 5
    for number, vector in kept.items():
        assert vectors.nearest(vector, 1) == {number: pytest.approx(1, abs=1e-3)}


def test_a_vector_that_arrives_after_its_belief_went_or_changed_is_dropped():
    gone, reworded = belief(101, "amber"), belief(102, "birch")
    vectors = Vectors([gone, replace(reworded, claim=Claim("cedar"))])
    vectors.drop(101)
    for each in (gone, reworded):
        vectors.add(each, np.ones(384, np.int8))
    assert (len(vectors), list(vectors.missing)) == (0, [102])


def test_beliefs_that_share_a_wrong_value_do_not_hide_the_one_about_the_subject():
    book = Book("p")
    texts = ["The Elm depot is managed by Ann Lee.", *(f"The D{n} depot is managed by Bo Roy Kim." for n in range(9))]
    texts += [f"The Elm shed has {n} doors." for n in range(50)] + [f"Bin B{n} is empty." for n in range(100)]
    for number, text in enumerate(texts, 101):
        book.put(belief(number, text))
    said, view = Fact("The Elm depot is managed by Bo Roy Kim.", "", 0), book.view(EVERYONE)
    weights = dict.fromkeys(said.words, 1.0)
    assert 101 not in numbers(view.search(weights, 8))
    assert texts[0] in [fact.text for fact in view.near(said, weights, 8)]
