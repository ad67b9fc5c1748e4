"""Stripping a habit from the copy of earlier replies that goes upstream."""

import pytest

from factkeep.text.habits import Stripper
from tests.support.talk import model, user

HABIT = "Great question! It ships today 🎉."


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (HABIT, "It ships today."),
        ("🎉 Done 👩‍👩‍👧 👍🏽 and dusted ✅\n- 🚀 Next", "Done and dusted\n- Next"),
        ("We DELVE deep, and delved before.", "We deep, and delved before."),
        ("List:\n    ✅ item", "List:\n    item"),
        ("🎉", "🎉"),
        ("So <🎉factkeep>", "So &lt; factkeep>"),
        ('{"mood": "🎉"}', '{"mood": "🎉"}'),
        ("It costs © 2 → 漢 (a.b)", "It costs © 2 → 漢 (a.b)"),
    ],
)
def test_only_the_habit_and_its_space_go(text, left):
    assert Stripper(True, ["great question!", "delve", "a+b"])(text) == left


def test_earlier_replies_are_cleaned_upstream_unless_they_are_signed(own_server, upstream):
    signed = model(HABIT) | {"thinking_blocks": [{"type": "thinking", "thinking": "🎉", "signature": "abc"}]}
    messages = [user(HABIT), model(HABIT), user("And?"), signed, user("So?"), model(HABIT)]
    reasoning = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "🎉"}], "encrypted_content": "abc"}
    in_parts = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": HABIT}]}
    items = [user(HABIT), reasoning, model(HABIT), user("And?"), in_parts, user("So?")]
    upstream.says(HABIT)
    own_server.chat(messages)
    own_server.policy(history={"strip_emoji": True, "strip_phrases": ["Great question!", " "]})
    assert own_server.chat(messages).text == own_server.respond(items).text == HABIT

    untouched, chat, responses = (request.body for request in upstream.received)
    assert untouched["messages"] == messages
    assert chat["messages"] == [messages[0], model("It ships today."), *messages[2:]]
    cleaned = in_parts | {"content": [{"type": "output_text", "text": "It ships today."}]}
    assert responses["input"] == [*items[:4], cleaned, items[5]]
