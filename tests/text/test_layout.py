import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factkeep.text.layout import ReplySegmenter
from factkeep.text.markers import unformatted
from factkeep.text.reading import Reader
from factkeep.text.segment import LONGEST_SENTENCE

PIECES = [
    *"It costs $49|Dr|3|and|So|.|. |?|。|\"|'|**| |   |\t|\r|\n|\n|\n|\n\n|\r\n|[m101]|[|]|{|}|`|```|~~~|\\|-".split(
        "|"
    ),
    *("| a | b |", "|", "--- | ---", "# ", "> ", "- ", "1. ", "```json\n", "```md\n", "```py\n", "\n```\n", ": ", ","),
    *('{"a": 1}', '{"a": "', "<p>", "</p>", "<br>", "<tr>", "</tr>", "<td>", "<", ">", "</a>", "x = 1"),
]
LONG_PIECES = ["word " * 390, "> " * 190, " " * 140, "\n" * 140, "x" * 140, "1," * 70, "<a" + " b=c" * 48]


def spans_when_cut(text, ends):
    segmenter = ReplySegmenter()
    early = [span for end in ends for span in segmenter.advance(text[:end], final=False)]
    return early + segmenter.advance(text, final=True)


def statements(text):
    reader = Reader()
    return [each.text for span in spans_when_cut(text, []) for each in reader.read(text, span).statements]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_boundaries_are_the_same_when_a_reply_arrives_a_character_at_a_time(text):
    assert spans_when_cut(text, range(len(text) + 1)) == spans_when_cut(text, [])


@given(st.lists(st.sampled_from(PIECES + LONG_PIECES * 4), max_size=14).map("".join), st.integers(1, 100))
def test_boundaries_are_the_same_around_the_length_limits(text, step):
    assert spans_when_cut(text, range(0, len(text), step)) == spans_when_cut(text, [])


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_every_character_but_white_space_is_in_exactly_one_span_that_can_be_read(text):
    reader = Reader()
    quotes = [reader.read(text, span).quote for span in spans_when_cut(text, [])]
    assert "".join("".join(quotes).split()) == "".join(text.split())


@pytest.mark.parametrize("loop", ["word ", "> ", "<", "[", "-", "<a "])
def test_a_model_that_loops_is_not_waited_for_without_end(loop):
    assert ReplySegmenter().advance("So " + loop * 2 * LONGEST_SENTENCE, final=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> > **Note:** It is so. That too.", ["> Note: It is so.", "> That too."]),
        ("## It is so. That too", ["It is so.", "That too"]),
        ("<answer><p>It is <b>so</b>.</p><p>A &amp; B</p></answer>", ["It is so.", "A & B"]),
        ("Use `<p>` for that.", ["Use <p> for that."]),
        ("> Plan | Price\n> --|--\n> Pro | $49", ["> Plan | Price", "> Plan: Pro; Price: $49"]),
        (
            'Here:\n{"a": "# Hi\\nIt is so, as I see it. That too."}',
            ["Here:", "Hi", "It is so, as I see it.", "That too."],
        ),
        ("```\nnpm install left-pad\nSELECT a FROM b\n```\n```\nDear Sam\n```", ["Dear Sam"]),
    ],
)
def test_statements_are_single_sentences_in_clean_words(text, expected):
    assert statements(text) == expected


def test_code_keeps_its_underscores_and_stars():
    assert unformatted("Put **TXT** at `_check.*.example`, _then_ wait.") == "Put TXT at _check.*.example, then wait."
