import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factkeep.text.clauses import split_clauses
from factkeep.text.value import agrees
from factkeep.text.values import find_values


def one(text):
    (value,) = find_values(text)
    return value


@pytest.mark.parametrize(
    ("said", "known"),
    [
        ("four billion dollars", "$4bn"),
        ("$4.2M", "4,182,300 USD"),
        ("two hundred and five", "205"),
        ("about a quarter of a million", "248,730"),
        ("$588 per year", "$49 per month"),
        ("a two-year", "24 months"),
        ("44 lb", "20 kg"),
        ("68°F", "20°C"),
        ("3,5%", "3.5 percent"),
        ("1.234,56 €", "EUR 1,234.56"),
        ("49.000 đồng", "49,000 VND"),
        ("30%", "0.3"),
        ("1h45", "105 minutes"),
        ("6 days", "5 to 7 days"),
        ("under $50", "$49"),
        ("March 14th", "2027-03-14"),
        ("the 14th of March, 2027", "14/03/2027"),
        ("ngày 14 tháng 3 năm 2027", "14 Mar 2027"),
        ("half past 5 in the evening", "17:30"),
        ("noon", "12 pm"),
        ("(415) 555-0134", "415-555-0134"),
    ],
)
def test_two_spellings_of_one_value_agree(said, known):
    assert agrees(one(said), one(known))


@pytest.mark.parametrize(
    ("said", "known"),
    [
        ("$50", "$49"),
        ("€49", "$49"),
        ("$49 per year", "$49 per month"),
        ("20 lb", "20 kg"),
        ("about 1.2 million", "248,730"),
        ("up to 10 days", "at most 5 days"),
        ("over $60", "$49"),
        ("over $1 million", "$920,000"),
        ("under 100 kg", "108 kg"),
        ("March 28, 2027", "14 March 2027"),
        ("3 am", "15:00"),
    ],
)
def test_different_values_do_not_agree(said, known):
    assert not agrees(one(said), one(known))


@pytest.mark.parametrize(
    ("text", "kind"), [("order 58213", "label"), ("in 1931", "date"), ("ZQ418", "code"), ("the 11th", "ordinal")]
)
def test_a_number_that_names_is_no_amount(text, kind):
    assert one(text).kind == kind


_PIECES = "1 09 31 2027 1,000 3.5 , . - / : $ € % °F k m h pm to and half a million one May of th per ٣ ² ſix".split()


@given(st.lists(st.sampled_from([*_PIECES, " ", " ", " "]), max_size=14).map("".join) | st.text(max_size=30))
def test_values_point_at_their_own_text_and_never_overlap(text):
    values = find_values(text)
    assert [value.text for value in values] == [text[value.start : value.end] for value in values]
    assert all(first.end <= second.start for first, second in itertools.pairwise(values))


@pytest.mark.parametrize(
    ("sentence", "moods"),
    [
        ("Is it $39?", ["question"]),
        ("If it were $39, you would save money.", ["condition", "supposed"]),
        ("You said it was $39, but it is $49.", ["reported", "asserted"]),
        ("It used to cost $39.", ["former"]),
        ("I can't confirm that it is $39.", ["doubted"]),
        ("It is booked, shall I send the receipt?", ["asserted", "question"]),
        ("Guests may bring dogs.", ["asserted"]),
    ],
)
def test_only_what_the_writer_stands_behind_is_asserted(sentence, moods):
    assert [clause.mood for clause in split_clauses(sentence)] == moods
