"""An index gives what a scan would."""

import heapq
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from factkeep.evidence.fact import Fact, FactIndex
from factkeep.text.value import agrees
from factkeep.text.value_index import ValueIndex
from factkeep.text.values import find_values

_NUMBERS = "0 0.25 1 1.2 1.234 1,234 2 3 12 24 25 26 49.5 50 77 100 120 1200 1999 2,000 2,030 4950 -5 two 1.2k".split()
_FORMS = """{}; ${}; about ${}; over {}; under {} kg; up to {}; {}%; {} km; {} miles; {} °C; {} °F; £{}; {} pounds;
    {} seats; ${} per month; ${} per year; {} hours; {} minutes; 2-{}; 20 to {} km; order {}; {} million; AB{}; May {};
    {}:30 pm; about {}:20 pm; {} May 1999; in {}; the {}th; 03/{}/2027""".split(";")
VALUES = [value for form in _FORMS for number in _NUMBERS for value in find_values(form.strip().format(number))]
INDEX = ValueIndex((value, at) for at, value in enumerate(VALUES))


def test_every_value_that_agrees_is_near():
    for claim in VALUES:
        near = {at for _, at in INDEX.near(claim)}
        assert [each.text for at, each in enumerate(VALUES) if at not in near and agrees(claim, each)] == [], claim


_draw = random.Random(0)
WORDS = [f"w{n}" for n in range(60)]
FACTS = [Fact(" ".join(_draw.choices(WORDS, [1 / n**1.5 for n in range(1, 61)], k=4)), "", 1) for _ in range(900)]
FACT_INDEX = FactIndex(FACTS)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(WORDS[:8]) | st.sampled_from(WORDS), st.sampled_from([0.3, 1.0]), max_size=6))
def test_the_best_facts_are_those_of_a_full_count(worth):
    scores = {}
    for key in sorted(worth, key=lambda key: (FACT_INDEX.count(key), key)):
        for fact in (each for each in FACTS if key in each.keys):
            scores[fact] = scores.get(fact, 0) + worth[key]
    assert FACT_INDEX.best(worth, 8) == [(scores[fact], fact) for fact in heapq.nlargest(8, scores, key=scores.get)]
