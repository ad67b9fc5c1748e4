import pytest

from factkeep.wire.thinking import Thinking, answer_of

CASES = [
    ("No tags.", "No tags."),
    ("<think>Hm.</think>Yes.", "Yes."),
    ("\n<thinking>so it is </thinking> Yes.", " Yes."),
    ("<think>Still going", ""),
    ("Hm.\n</think>\nYes.", "\nYes."),
    ("Hm. </think> Yes.", " Yes."),
    ("so it is</think>Yes.", "Yes."),
    ("<think>Call `f()`</think>Yes.", "Yes."),
    ("<think>Is `</think>` a tag?</think>Yes.", "Yes."),
    ("It is $39. Write `</think>` to stop.", "It is $39. Write `</think>` to stop."),
    ("It is $39. Use <think> and </think> tags.", "It is $39. Use <think> and </think> tags."),
]


@pytest.mark.parametrize(("content", "answer"), CASES)
def test_the_answer_is_what_follows_a_tag_that_is_used_and_not_just_mentioned(content, answer):
    assert answer_of(content) == answer


@pytest.mark.parametrize("content", [content for content, _ in CASES])
def test_the_answer_starts_at_the_same_place_when_tags_are_cut_across_chunks(content):
    thinking = Thinking()
    starts = [thinking.answer_start(content[:end]) for end in range(len(content) + 1)]
    assert starts[-1] == Thinking().answer_start(content)
