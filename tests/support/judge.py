"""A scripted judge, which finds sentences and evidence in its request by their words."""

import json

from tests.support.services import eventually
from tests.support.talk import beliefs_of
from tests.support.upstream import completion, plain, saying

CANDIDATES = {name: f"A word on {name}." for name in ("testing", "mistaken", "out_of_date", "knows_newer")}


def shown(request):
    return json.loads(request.body["messages"][-1]["content"])


def rulings(data, faults):
    """`faults` maps words of a sentence to its check and words of its evidence. Other sentences claim nothing."""
    evidence = {name: text for group in data["evidence"] for name, text in group["excerpts"].items()}
    evidence |= {call["id"]: call["result"] for call in data["calls"]}
    entries = []
    for sentence in data["reply"]:
        check, words = next((each for said, each in faults.items() if said in sentence["text"]), ("no_claim", None))
        cited = [name for name, text in evidence.items() if words and words in text]
        entries.append(
            {"sentence": sentence["sentence"], "check": check, "evidence": cited, "reason": "Judge's words."}
        )
    return json.dumps({"sentences": entries})


def ruling(faults=None, wrapped="%s"):
    return lambda request: plain(completion(wrapped % rulings(shown(request), faults or {})))


def guess(choice, **fields):
    return json.dumps({"candidates": CANDIDATES, "choice": choice, "reason": "Judge's words.", **fields})


def guessing(choice, faults=None):
    """Answers on a user's claim, and rules on a reply."""
    return lambda request: (saying(guess(choice)) if "claim" in shown(request) else ruling(faults))(request)


def claim_with_hypothesis(server):
    return eventually(lambda: [each for each in beliefs_of(server) if each["hypothesis"]])[0]
