"""Fifty beliefs, and questions and replies that never repeat."""

import random

_PLANS = ("Starter", "Team", "Studio", "Business", "Campus", "Agency", "Growth", "Scale", "Summit", "Atlas")
BELIEFS = [
    statement
    for rank, plan in enumerate(_PLANS, 1)
    for statement in (
        f"The {plan} plan costs ${rank * 10 + 9} per month.",
        f"The {plan} plan includes {rank * 5} seats.",
        f"The {plan} plan has {rank * 50} GB of storage.",
        f"The {plan} trial lasts {rank + 6} days.",
        f"The {plan} plan includes email support.",
    )
]

_FOODS = "leeks carrots lentils onions peppers mushrooms potatoes parsnips beans tomatoes turnips chickpeas".split()
_HERBS = "thyme cumin basil paprika ginger parsley fennel rosemary dill saffron oregano nutmeg".split()
_WAYS = "roast simmer steam braise fry grill bake poach".split()
# The replies do touch these, in words that only the checker can compare.
KITCHEN_BELIEFS = [f"{herb.capitalize()} goes well with root vegetables." for herb in _HERBS]


_PRICES = [
    f"{plan} plan {wording.format(rank * 10 + 9)}"
    for rank, plan in enumerate(_PLANS, 1)
    for wording in ("costs ${} per month", "is ${} a month", "costs ${} monthly")
]
# The replies have so many combinations that a cache gains next to nothing.
CHOICES = {
    **dict.fromkeys(("first", "second", "third"), _FOODS),
    **dict.fromkeys(("herb", "other"), _HERBS),
    "way": _WAYS,
    "minutes": list(map(str, range(5, 90))),
    "price": _PRICES,
}
# It touches no belief.
REPLY = (
    "For table {serial}, rinse the {first} and toss them with {herb}. "
    "Then {way} them beside the {second} for about {minutes} minutes, until they are tender. "
    "A little {other} goes well with {first}, {second} and {third} when you {way} them."
)
PRICES_QUESTION = "What does a plan cost? My ticket is %d."
RESTATED = "The {price}. Let me know if you would like to sign up."


def question(serial: int) -> str:
    pick = random.Random(serial).choice
    return f"How should I {pick(_WAYS)} {pick(_FOODS)} with {pick(_HERBS)} for table {serial}?"


def reply(serial: int, form: str = REPLY) -> str:
    pick = random.Random(-serial).choice
    return form.format(serial=serial, **{name: pick(words) for name, words in CHOICES.items()})
