"""Fifty beliefs, and questions and replies that never repeat."""

import random
import re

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


def question(serial: int) -> str:
    pick = random.Random(serial).choice
    return f"How should I {pick(_WAYS)} {pick(_FOODS)} with {pick(_HERBS)} for table {serial}?"


def price_question(serial: int) -> str:
    return f"What does the {random.Random(serial).choice(_PLANS)} plan cost? My ticket is {serial}."


def restated(asked: str, serial: int) -> str:
    """The price on record, in a sentence that no other reply has."""
    plan = re.search(r"What does the (\w+) plan", asked)[1]
    price = (_PLANS.index(plan) + 1) * 10 + 9
    wording = random.Random(serial).choice(("costs ${} per month", "is ${} a month", "costs ${} monthly"))
    return f"About ticket {serial}: the {plan} plan {wording.format(price)}. Let me know if you would like to sign up."


def reply(serial: int) -> str:
    """Three sentences that touch no belief, with so many combinations that a cache gains next to nothing."""
    chance = random.Random(-serial)
    (first, second, third), (herb, other) = chance.sample(_FOODS, 3), chance.sample(_HERBS, 2)
    way, minutes = chance.choice(_WAYS), chance.randrange(5, 90)
    return (
        f"For table {serial}, rinse the {first} and toss them with {herb}. "
        f"Then {way} them beside the {second} for about {minutes} minutes, until they are tender. "
        f"A little {other} goes well with {first}, {second} and {third} when you {way} them."
    )
