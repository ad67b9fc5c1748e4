"""One exchange takes neither the event loop, nor the queues, nor more than its time."""

import asyncio
import contextvars
import itertools
import threading

import pytest

from benchmarks.shapes import SHAPES
from factkeep import pace
from factkeep.beliefs.belief import Scope
from factkeep.errors import TooLarge
from factkeep.evidence.book import Book
from factkeep.inference.checker import LocalChecker
from factkeep.inference.fair_queue import CALLER, FairQueue
from factkeep.proxy.aside import Aside
from factkeep.settings import Settings
from factkeep.text.words import terms
from factkeep.wire import bodies, codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.responses.request import ResponsesRequest
from tests.support.conversations import user
from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import serve
from tests.support.verifying import evidence, verified

RULES = LocalChecker(Settings(model="none"))


@pytest.fixture
def queue():
    queue = FairQueue(1, "test")
    yield queue
    queue.close()


@pytest.fixture
def release(queue):
    """The queue's thread is busy until this is set."""
    started, release = threading.Event(), threading.Event()
    queue.submit(lambda: (started.set(), release.wait()))
    started.wait()
    yield release
    release.set()


def as_caller(key, name, action, *arguments):
    context = contextvars.copy_context()
    context.run(CALLER.set, (key, name))
    return context.run(action, *arguments)


def test_keys_take_turns_and_so_do_the_users_of_a_key(queue, release):
    served, asked = [], ["a1", "a1", "a1", "a2", "a3", "b1", "b1"]
    futures = [as_caller(*each, queue.submit, lambda each=each: served.append(each)) for each in asked]
    release.set()
    for future in futures:
        future.result()
    assert served == ["a1", "b1", "a2", "b1", "a3", "a1", "a1"]


@pytest.mark.parametrize(
    ("flood", "newcomer", "gets_in"),
    [("111", "b1", True), ("123", "b1", True), ("111", "a2", True), ("111", "a1", False), ("123", "a4", False)],
)
def test_a_full_queue_drops_the_work_of_whoever_filled_it(queue, release, flood, newcomer, gets_in):
    futures = [as_caller("a", name, queue.submit, int) for name in flood]
    assert as_caller(*newcomer, queue.make_room, OverflowError()) == gets_in
    release.set()
    assert sum(isinstance(future.exception(), OverflowError) for future in futures) == gets_in


def test_cancelled_work_leaves_the_queue(queue, release):
    for _ in range(3):
        as_caller("a", "1", queue.submit, int).cancel()
    assert not as_caller("b", "1", queue.make_room, OverflowError())


@pytest.mark.parametrize("is_large", [False, True])
async def test_only_large_work_leaves_the_event_loop_and_its_errands_come_back(queue, is_large):
    aside = Aside(queue, Book("p"))
    aside.is_large = is_large

    async def errand():
        await asyncio.sleep(0)
        raise LookupError(threading.get_ident())

    async def work():
        started_on = threading.get_ident()
        with pytest.raises(LookupError) as raised:
            await pace.outside(errand())
        return started_on, raised.value.args[0]

    working, running_errand = await aside.run(work())
    assert (working != threading.get_ident(), running_errand) == (is_large, threading.get_ident())


async def test_a_hang_up_stops_work_on_a_thread(queue):
    aside, started, ended = Aside(queue, Book("p")), threading.Event(), threading.Event()
    aside.is_large = True

    def endless():
        started.set()
        try:
            while True:
                terms("on and on")
        finally:
            ended.set()

    task = asyncio.create_task(aside.call(endless))
    await asyncio.to_thread(started.wait)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and ended.is_set()


async def test_beliefs_that_a_thread_reads_do_not_change_under_it(queue, release):
    view, added = evidence(user("Hi"), PRICE).beliefs, next(iter(evidence(user("Hi"), PRICE, "It rains.").beliefs))
    aside = Aside(queue, view.book)
    aside.is_large = True
    reading = asyncio.create_task(aside.call(len, view))
    await asyncio.sleep(0)
    view.book.put(added.belief)
    release.set()
    assert (await reading, len(view.book.view(Scope()))) == (1, 2)


@pytest.fixture
def clock(monkeypatch):
    """A millisecond passes at each look."""
    ticks = itertools.count()
    monkeypatch.setattr(pace, "monotonic", lambda: next(ticks) / 1000)
    return ticks


@pytest.mark.parametrize("limit", ["check_timeout_ms", "reply_timeout_ms"])
async def test_a_deadline_stops_the_rules_in_the_middle_of_a_result(clock, limit):
    messages, table = SHAPES["table"](2000)
    given = evidence(messages, **{limit: 200}, checks={"no_evidence": "off"})
    outcome, _ = await verified(RULES, given, "\n".join(table.splitlines()[:3]))
    assert (outcome.verdict, outcome.unchecked) == ("unchecked", ["timeout"])
    assert next(clock) < 2000


async def test_what_was_found_before_the_deadline_stands(clock):
    given = evidence(user(ASKED), (PRICE, "crm", 0.6), reply_timeout_ms=3000)
    outcome, _ = await verified(RULES, given, f"{WRONG} " + "The Pro plan costs $49 per month. " * 500)
    assert (outcome.verdict, outcome.unchecked, bool(outcome.edits[0].note)) == ("annotated", ["timeout"], True)


@pytest.mark.parametrize(("read", "field"), [(ChatRequest, "messages"), (ResponsesRequest, "input")])
def test_a_request_with_too_many_parts_is_refused(read, field):
    with pytest.raises(TooLarge, match="entries"):
        read(codec.dumps({field: user("Hi") * (bodies.MOST_MESSAGES + 1)}))
    with pytest.raises(TooLarge, match="commas"):
        read(b"[" + b"0," * bodies.MOST_MARKS + b"0]")


# Notes each text that the main thread parses or reads.
SPY = """
import pathlib, threading
from factkeep.text import phrase, segment
from factkeep.wire import codec

def spy(owner, name, place):
    real = getattr(owner, name)
    def noting(*arguments, **more):
        if "Zebulon" in str(arguments[place]):
            with open(pathlib.Path(__file__).with_name("threads"), "a") as file:
                print(threading.current_thread().name.split("_")[0], name, file=file)
        return real(*arguments, **more)
    setattr(owner, name, noting)

spy(codec, "loads", 0)
spy(phrase, "find_values", 0)
spy(segment.Segmenter, "advance", 1)
"""


def test_a_large_exchange_is_parsed_and_checked_on_other_threads(upstream, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SPY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    prompt = " ".join(f"Zebulon keeps {n} sheep on hill {n}." for n in range(600))
    with serve(upstream.url, tmp_path) as server:
        server.believe(PRICE)
        for stream in (False, True):
            upstream.says(WRONG)
            reply = server.chat([{"role": "system", "content": prompt}, *user(ASKED)], stream=stream)
            assert (reply.verdict, "$39" in reply.text.partition("[Factkeep]")[0]) == ("blocked", False)
    noted = set((tmp_path / "threads").read_text().splitlines())
    assert noted == {"rules loads", "rules find_values", "rules advance"}
