from factkeep.text.records import fields_in


def test_a_key_gives_its_number_a_unit_unless_it_names_a_rate():
    fields = fields_in({"trip_km": 12, "price_per_km": 1.5, "currency": "EUR"})
    assert [each.value for each in fields] == ["12 km", "1.5 EUR", "EUR"]
