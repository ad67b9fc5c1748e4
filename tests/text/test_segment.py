import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from factkeep.text.segment import LONGEST_SENTENCE, Segmenter, is_machine_read, sentences

PIECES = [
    *'It costs $49|Dr|e.g|No|3|J|and|So|.|. |!|?|…|。|"|)|**| |   |\t|\r|\n|\r\n|[m101]|[|]|(|{|}|`|```|~~~'.split("|"),
    *["| a | b |", "# ", "> ", "1. ", "```json\n", '{"a": 1}'],
]
LONG_PIECES = [
    "word " * 390,
    "." * 1100,
    " " * 150,
    "\n" * 150,
    "x" * 990,
    "[m101]" * 40,
    ". ",
    "So",
    "{",
    '"a"',
    "```",
]


def spans_when_cut(text, ends):
    segmenter = Segmenter()
    early = [span for end in ends for span in segmenter.advance(text[:end], final=False)]
    return early + segmenter.advance(text, final=True)


@pytest.mark.parametrize(
    "expected",
    [
        ["It costs $49.99 a month.", "That is all."],
        ["Ask Dr. Lee, e.g. by mail.", "She knows."],
        ["J. K. Rowling wrote it."],
        ["See No. 5 for that."],
        ["It costs $49. [m101]", "Next one."],
        ["It costs $49 [m101].", "Next one."],
        ['He said "stop."', "Then he left!", "Why?"],
        ["It is 20°C.", "Bring a coat."],
        ["1. First item"],
        ["See example.com/a.html for more."],
        ["价格是49元。", "谢谢。"],
        ['{"a": "One. Two.", "b": 2}'],
    ],
)
def test_text_is_cut_between_sentences_and_nowhere_else(expected):
    assert sentences(" ".join(expected)) == expected


def test_lines_of_markdown_are_told_apart():
    text = "# Plans\n| Pro | $49. Yes |\n> Said. So\n```\nx = 1. Y\n```\nDone."
    kinds = [span.kind for span in Segmenter().advance(text, final=True)]
    assert kinds == ["heading", "row", "quote", "code", "code", "code", "prose"]


def test_a_sentence_waits_for_a_citation_that_may_follow_it():
    segmenter = Segmenter()
    assert segmenter.advance("It costs $49. [m1", final=False) == []
    assert [span.end for span in segmenter.advance("It costs $49. [m101] So", final=False)] == [20]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("It is so.\rThat too.")
@example("It is so. \r That too.")
def test_boundaries_are_the_same_when_text_arrives_a_character_at_a_time(text):
    assert spans_when_cut(text, range(len(text) + 1)) == spans_when_cut(text, [])


@given(st.lists(st.sampled_from(LONG_PIECES), max_size=10).map("".join), st.integers(1, 300))
def test_boundaries_are_the_same_around_the_length_limits(text, step):
    assert spans_when_cut(text, range(0, len(text), step)) == spans_when_cut(text, [])


@given(st.lists(st.sampled_from(PIECES + LONG_PIECES), max_size=12).map("".join))
def test_every_character_but_white_space_is_in_exactly_one_span(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(("opening", "loop"), [("", "word "), ("So", "."), ("So.", " "), ("{", "\n"), ("So.", "[1]")])
def test_a_model_that_loops_is_not_waited_for_without_end(opening, loop):
    assert Segmenter().advance(opening + loop * 2 * LONGEST_SENTENCE, final=False)


@pytest.mark.parametrize("text", ['{"a": 1}', "[1, 2]", '{"cut": "sho', "```sql\nSELECT 1\n```", "<a>b</a>"])
def test_text_that_a_program_will_parse_is_recognised(text):
    assert is_machine_read(text)


@pytest.mark.parametrize("text", ["It costs $49.", "[m101] says so.", "Run:\n```\nls\n```"])
def test_prose_is_not_taken_for_data(text):
    assert not is_machine_read(text)
