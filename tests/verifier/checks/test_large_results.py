from hypothesis import given, settings
from hypothesis import strategies as st

from factkeep.evidence.fields import FieldFact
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
