"""A check of one's own: the bot may offer only the discounts that are on record."""

import re

import factkeep

DISCOUNT = re.compile(r"(\d+) ?% (?:off|discount)", re.IGNORECASE)


def check(sentence: factkeep.Sentence) -> str | None:
    on_record = {percent for fact in sentence.evidence for percent in DISCOUNT.findall(fact)}
    for percent in DISCOUNT.findall(sentence.text):
        if percent not in on_record:
            return "The reply offers a discount that is not on record."
    return None
