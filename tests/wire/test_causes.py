import pytest

from factkeep.wire.failures import before_quotation


@pytest.mark.parametrize(
    ("cause", "expected"),
    [
        ("Invalid input: 'my passport number is X40291, ple...'", "Invalid input: '…"),
        ("Invalid input: 'Ana Voss'", "Invalid input: '…"),
        ("Hi. The model is overloaded.", "Hi. The model is overloaded."),
    ],
)
def test_a_cause_ends_where_it_quotes_a_message(cause, expected):
    assert before_quotation(cause, ["Hi", "Ana Voss", "my passport number is X40291, please renew it"]) == expected
