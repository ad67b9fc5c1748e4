"""The stream's rules without a server, so that the test decides how much has arrived and been cleared at each step."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factkeep.wire.responses.stream import ResponsesStream
from factkeep.wire.transcript import Edit
from tests.support import responses
from tests.support.responses import assert_well_formed, call_item, message, provider_call, reasoning
from tests.support.server import events
from tests.support.upstream import tool_call

FIRST, WRONG, LAST, HANDLE = "Café ☕ [m101] is open.", "It costs $39.", "Bye.", " [m101]"
NOTE, NOTICE = "\n\n[Factkeep] A note.", "[Factkeep] A notice."
CALL = call_item(tool_call("send_payment", {"to": "Zed"}))
SHAPES = {
    "one message": [reasoning("Think."), message(f"{FIRST} {WRONG} {LAST}")],
    "parts": [message(f"{FIRST} ", f"{WRONG} ", LAST)],
    "messages": [message(FIRST), provider_call("web_search"), message(WRONG), message(LAST)],
    "then a call": [message(f"{FIRST} {WRONG}"), reasoning("Pay."), CALL],
    "after a call": [CALL, message(f"{FIRST} ", WRONG)],
}
CASES = [
    (shape, verdict)
    for shape, items in SHAPES.items()
    for verdict in ("passed", "annotated", "blocked", *(["held"] if CALL in items else []))
]


def relayed(raw, borders, verdict, strips):
    """What the caller gets where the checks catch up with the upstream at each border."""
    stream, out, cuts = ResponsesStream({}, wants_json=False), b"", []
    draft = stream.drafts[0]
    for start, end in zip([0, *borders], [*borders, len(raw)], strict=True):
        stream.feed(raw[start:end])
        text = draft.text
        if strips and not cuts and FIRST in text:
            cuts.append((text.index(HANDLE), text.index(HANDLE) + len(HANDLE)))
        cleared = text.rfind(".") + 1
        cleared += len(text[cleared:]) - len(text[cleared:].lstrip())
        if verdict == "blocked" and WRONG in text:
            cleared = text.index(WRONG)
        if end < len(raw):
            out += stream.release({0: cleared}, {0: cuts}, calls=False, closing=False)
    words = {
        "annotated": {"note": NOTE},
        "blocked": {"notice": NOTICE, "withheld_from": draft.text.index(WRONG), "quote": WRONG},
        "held": {"notice": NOTICE, "withheld_from": len(draft.text), "held": frozenset({0})},
    }
    return out + stream.finish({0: Edit(tuple(cuts), **words.get(verdict, {}))}, False, None)


@pytest.mark.parametrize(("shape", "verdict"), CASES)
@settings(max_examples=40)
@given(st.data(), st.booleans(), st.sampled_from([b"\n", b"\r\n"]))
def test_cutting_the_bytes_anywhere_leaves_the_outcome_the_same(shape, verdict, data, strips, line_end):
    raw = b"".join(responses.frames(responses.response({}, SHAPES[shape])))
    raw = raw.replace(b"\\u2615", "☕".encode()).replace(b"\n", line_end)
    anywhere = st.sets(st.integers(1, len(raw) - 1), max_size=12).map(sorted)
    evenly = st.integers(7, 400).map(lambda size: list(range(size, len(raw), size)))
    got = relayed(raw, data.draw(anywhere | evenly), verdict, strips)

    found = events(got)
    assert_well_formed(found)
    text = "".join(event["delta"] for event in found if event["type"] == "response.output_text.delta")
    written = "".join(part["text"] for item in SHAPES[shape] for part in item.get("content", ()))
    written = written.replace(HANDLE, "") if strips else written
    kept = written.partition(WRONG)[0] if verdict == "blocked" else written
    assert text == kept + {"passed": "", "annotated": NOTE}.get(verdict, f"\n\n{NOTICE}")
    assert (b"$39" in got, b"m101" in got) == (verdict != "blocked", not strips)
    assert (b"Zed" in got) == (CALL in SHAPES[shape] and verdict in ("passed", "annotated"))
    assert got == raw or strips or verdict != "passed"


def test_an_unknown_event_stalls_the_stream_only_if_it_holds_text():
    limits = responses.frame({"type": "vendor.rate_limits", "windows": [{"plan": "pro", "used_percent": 4}]})
    stream = ResponsesStream({}, wants_json=False)
    stream.feed(limits + responses.frame({"type": "vendor.preview", "parts": [WRONG]}))
    assert stream.release({}, {}, calls=False, closing=False) == limits
