import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    ("One.<think>Hm.</think> Two.[THINK]Hm.[/THINK]", "One. Two."),
    ("<think>Hm.</think>One.</think> Two.", "One. Two."),
    ("<think><reasoning>Hm.</reasoning>Hm.</think>Yes.", "Yes."),
    ("<think>\n```xml\n</think>\n```\nHm.</think>Yes.", "Yes."),
    ("<think>\n```py\nx = 1\n</think>Yes.\n```py\nx = 2\n```", "Yes.\n```py\nx = 2\n```"),
    ("Hm.\n```py\nx = 1\n```</think>Yes.", "Yes."),
    ("Here is my thought process: Hm. Here is my response: Yes.", " Yes."),
    ("It is $39. Put <think>...</think> first.", "It is $39. Put <think>... first."),
    ("analysisHm.assistantfinalYes.", "Yes."),
    ("<|channel|>commentary<|message|>One.<|end|><|start|>assistant<|channel|>final<|message|> Two.", "One. Two."),
    *(
        (text, text)
        for text in (
            "It is $39. Models write a <think> tag. It is $39.",
            '{"a": "It is $39.</think>", "b": "<think>Hm"}',
            "It is $39. Call `split(x + </think>Y)` on it.",
            "It is $39.\n> ~~~\n> </think>\n> ~~~",
            "It is $39. Here is my response: Yes.",
            "Here is my thought process: it is $39.",
        )
    ),
]
PIECES = [
    *("<think>", "</think>", "[THINK]", "[/THINK]", "<|channel>thought", "<channel|>", "<|end|>", "<|start|>assistant"),
    *(
        "<|channel|>",
        "analysis",
        "final",
        "<|message|>",
        "assistantfinal",
        "So.",
        "so ",
        " ",
        "\n",
        "\n",
        "`",
        '"',
        "\\",
    ),
    *("```", "\n```\n", "\n```py\n", "> ", "<", " tag"),
]


def found_when_cut(content, ends):
    thinking = Thinking()
    for end in ends:
        thinking.advance(content[:end], final=False)
    thinking.advance(content, final=True)
    return thinking.parts, thinking.start, thinking.origin


@pytest.mark.parametrize(("content", "answer"), CASES)
def test_the_answer_is_what_follows_a_tag_that_is_used_and_not_just_mentioned(content, answer):
    assert answer_of(content) == answer


@pytest.mark.parametrize("content", [content for content, _ in CASES])
def test_the_answer_is_the_same_when_tags_are_cut_across_chunks(content):
    assert found_when_cut(content, range(len(content) + 1)) == found_when_cut(content, [])


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_mix_of_markers_and_code_reads_the_same_a_character_at_a_time(content):
    assert found_when_cut(content, range(len(content) + 1)) == found_when_cut(content, [])
