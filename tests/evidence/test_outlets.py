import json

import pytest

from factkeep.beliefs.source import Source, Sources
from factkeep.evidence.outlets import Credited
from tests.support.conversations import called, user
from tests.support.verifying import evidence

SOURCES = Sources(
    {
        "wire": Source(kind="web", reliability=0.9, domains=["wire.example"]),
        "blog": Source(kind="web", reliability=0.2, domains=["blog.example"]),
    }
)
WIRE, BLOG, OTHER = "https://www.wire.example/a", "https://blog.example/b", "https://other.example/c"
NEWS, TALE = "The bridge was closed to traffic on Monday.", "The mayor has fled the country by night."
QUERY = {"query": "bridge"}


def source_of(sentence, arguments, result, tool="web_search"):
    (found,) = evidence(user("News?") + called(tool, arguments, result)).results
    (source,) = {each.source for each in Credited(found, SOURCES).entries if sentence in each.text}
    return source


@pytest.mark.parametrize("joint", ["\n", "\n\n"])
@pytest.mark.parametrize("head", ["", "Results for your search\n\n"])
@pytest.mark.parametrize(
    "item",
    [
        "{url}\n{text}",
        "{text}\nSource: {url}",
        "{text} ({url})",
        "Title: {text}\nURL: {url}\nPublished: today",
        "1. A headline\n   {url}\n   {text}",
        "- [A headline]({url}): {text}",
        "## A headline\n\n{url}\n\nAn opening line.\n\n{text}",
        "### A headline\n- URL: {url}\n- Snippet: {text}",
        "**[A headline]({url})**\n{text}",
        "<result>\n<text>{text}</text>\n<source>{url}</source>\n</result>",
    ],
)
def test_each_item_of_a_list_is_its_own_outlets_word(item, head, joint):
    items = [item.format(url=WIRE, text=NEWS), item.format(url=BLOG, text=TALE)]
    for text in (head + joint.join(items), head + joint.join(reversed(items))):
        for result in (text, {"output": text}):
            assert (source_of(NEWS, QUERY, result), source_of(TALE, QUERY, result)) == ("wire", "blog")


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "source"),
    [
        ("fetch", {"url": WIRE}, NEWS, "wire"),
        ("fetch", {"url": WIRE}, {"page": {"text": NEWS}}, "wire"),
        ("fetch", {"url": WIRE}, f"{NEWS}\n{BLOG}", "wire"),
        ("fetch", {"url": BLOG}, f"{NEWS}\nSource: {WIRE}", "blog"),
        ("fetch", {"url": WIRE}, {"url": OTHER, "text": NEWS}, "tool:fetch"),
        ("fetch", {"urls": [WIRE, BLOG]}, NEWS, "blog"),
        ("fetch", {"url": "https://wire.example.other.example/a"}, NEWS, "tool:fetch"),
        ("fetch", {"url": "https://wire.example@other.example/a"}, NEWS, "tool:fetch"),
        ("fetch", {"url": "https://[broken"}, NEWS, "tool:fetch"),
        ("bash", {"command": f"curl -s {WIRE}"}, NEWS, "wire"),
        ("web_search", {"query": "bridge site:wire.example"}, NEWS, "wire"),
        ("web_search", {"query": "bridge site:wire.example"}, f"{NEWS} {BLOG}", "blog"),
        ("web_search", {"query": "bridge -site:wire.example"}, NEWS, "tool:web_search"),
        ("web_search", {"query": WIRE}, NEWS, "tool:web_search"),
        ("web_search", QUERY | {"exclude_domains": ["wire.example"]}, NEWS, "tool:web_search"),
        ("web_search", QUERY, [{"source": "wire.example", "text": NEWS}], "wire"),
        ("web_search", QUERY, [{"text": NEWS, "file": "notes.txt", "url": WIRE}], "wire"),
        ("web_search", QUERY, json.dumps([f"{NEWS} ({WIRE})", f"{TALE} ({BLOG})"]), "wire"),
        ("web_search", QUERY, f"| Story | Link |\n|---|---|\n| {NEWS} | {WIRE} |\n| {TALE} | {BLOG} |", "wire"),
        ("web_search", QUERY, f"{NEWS} You will not see {WIRE} say so.", "tool:web_search"),
        ("web_search", QUERY, f"{NEWS} {WIRE} {BLOG}", "blog"),
        ("web_search", QUERY, f"1. {TALE} {WIRE}\n2. {NEWS}", "tool:web_search"),
        ("web_search", QUERY, f"1. {TALE} {WIRE}\n2. {NEWS}\n3. Rain is due. {WIRE}", "tool:web_search"),
        ("search_memory", QUERY, f"{NEWS} {WIRE}", "tool:search_memory"),
    ],
)
def test_whose_word_a_result_is(tool, arguments, result, source):
    assert source_of(NEWS, arguments, result, tool) == source
