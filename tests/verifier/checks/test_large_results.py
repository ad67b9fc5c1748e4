import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factkeep.evidence.fields import FieldFact
from factkeep.evidence.results import is_lookup_name
from factkeep.text.values import find_values


@settings(max_examples=600)
@given(
    st.sampled_from(["price", "order", "year", "may", "top 10", "about", "room", "Apollo", "evening", ""]),
    st.from_regex(r"-?[0-9]{1,6}(\.[0-9]{1,4})?", fullmatch=True),
    st.sampled_from(
        ["", " USD", " kg", " °C", " h", " am", " PM", " May", " million", " seats", " oclock", " tonight"]
    ),
)
def test_a_field_read_by_its_shape_has_the_values_of_its_text(attribute, number, unit):
    text = f"{attribute}: {number}{unit}"
    assert FieldFact(text, "tool", 0.7, attribute=attribute).values == find_values(text)


@pytest.mark.parametrize(
    ("tool", "is_lookup"),
    [
        ("file_search", True),
        ("order_lookup", True),
        ("emailSearch", True),
        ("save_search", False),
        ("delete_saved_query", False),
    ],
)
def test_a_name_that_ends_in_a_search_is_a_lookup_unless_it_changes_one(tool, is_lookup):
    assert is_lookup_name(tool) == is_lookup
