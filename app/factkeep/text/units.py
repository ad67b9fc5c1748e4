"""Currencies and units of measure, as people write them."""

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: float
    offset: float = 0.0


DAY_S = 86_400

# dimension: {spellings: size in the dimension's base unit}. A spelling that ends in "+" also takes an "s".
_MEASURES: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond+": 0.001,
        "sec+ second+ giây": 1,
        "min+ minute+ phút": 60,
        "h hr+ hour+ giờ": 3600,
        "day+ ngày": DAY_S,
        "week+ wk+ tuần": 7 * DAY_S,
        "fortnight+": 14 * DAY_S,
        "month+ mo tháng": 365.25 * DAY_S / 12,
        "year+ yr+ annum năm": 365.25 * DAY_S,
        "decade+": 3652.5 * DAY_S,
    },
    "length": {
        "mm millimetre+ millimeter+": 0.001,
        "cm centimetre+ centimeter+": 0.01,
        "m metre+ meter+ mét": 1,
        "km kilometre+ kilometer+": 1000,
        "inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard+": 0.9144,
        "mi mile+": 1609.344,
    },
    "mass": {
        "mcg µg microgram+": 1e-9,
        "mg milligram+": 1e-6,
        "g gram+": 0.001,
        "kg+ kilo+ kilogram+": 1,
        "tonne+": 1000,
        "oz ounce+": 0.0283495,
        "lb+ pound+": 0.45359237,
    },
    "volume": {"ml millilitre+ milliliter+": 0.001, "l litre+ liter+": 1, "gal gallon+": 3.78541},
    "speed": {"km/h kph kmh": 1 / 3.6, "mph": 0.44704, "m/s": 1, "knot+": 0.514444},
    "data": {"kb kilobyte+": 1e3, "mb megabyte+": 1e6, "gb gigabyte+": 1e9, "tb terabyte+": 1e12},
    "bandwidth": {"kbps": 1e3, "mbps": 1e6, "gbps": 1e9},
    "power": {"w watt+": 1, "kw kilowatt+": 1e3, "mw megawatt+": 1e6},
    "energy": {"wh": 1, "kwh": 1e3, "mwh": 1e6},
    "area": {"m2 m² sqm": 1, "sqft": 0.092903, "acre+": 4046.86, "hectare+": 10_000},
    "percent": {"% percent pct": 1},
}
_CURRENCIES = {
    "USD": "$ us$ usd dollar+ buck+",
    "EUR": "€ eur euro+",
    "GBP": "£ gbp quid",
    "JPY": "¥ jpy yen",
    "INR": "₹ inr rupee+",
    "VND": "₫ vnd đ đồng",
    "KRW": "₩ krw",
    "CHF": "chf franc+",
    "CAD": "cad c$ ca$",
    "AUD": "aud a$ au$",
    "CNY": "cny rmb yuan",
    "SEK": "sek",
    "BRL": "brl r$",
}


def _spellings(listed: str) -> list[str]:
    return [form for word in listed.split() for form in ((word[:-1], word[:-1] + "s") if word[-1] == "+" else (word,))]


UNITS: dict[str, Unit] = {
    **{
        spelling: Unit(dimension, factor)
        for dimension, sizes in _MEASURES.items()
        for listed, factor in sizes.items()
        for spelling in _spellings(listed)
    },
    **{spelling: Unit(code, 1) for code, listed in _CURRENCIES.items() for spelling in _spellings(listed)},
    **dict.fromkeys(("cent", "cents", "¢"), Unit("USD", 0.01)),
    "pence": Unit("GBP", 0.01),
    "per cent": Unit("percent", 1),
    "phần trăm": Unit("percent", 1),
    "đô la": Unit("USD", 1),
    "us dollars": Unit("USD", 1),
    **dict.fromkeys(("miles per hour", "miles an hour"), Unit("speed", 0.44704)),
    **dict.fromkeys(("kilometres per hour", "kilometers per hour", "km per hour"), Unit("speed", 1 / 3.6)),
    **dict.fromkeys(("square metres", "square meters", "sq m"), Unit("area", 1)),
    **dict.fromkeys(("square feet", "square foot", "sq ft"), Unit("area", 0.092903)),
    **{
        f"{kind} {day}": Unit("duration", DAY_S)
        for kind in ("business", "working", "calendar")
        for day in ("day", "days")
    },
    **dict.fromkeys(("°c", "° c", "degrees celsius", "degrees c", "celsius"), Unit("temperature", 1)),
    **dict.fromkeys(
        ("°f", "° f", "degrees fahrenheit", "degrees f", "fahrenheit"), Unit("temperature", 5 / 9, -160 / 9)
    ),
}
CURRENCY_CODES = frozenset(_CURRENCIES)
CURRENCY_SIGNS = "$€£¥₹₩₫"
PERIOD_WORD = "second|minute|hour|day|night|week|month|year"
PERIOD_ADVERBS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "night",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
}
