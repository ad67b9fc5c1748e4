"""A scripted judge, which finds sentences and evidence in its request by their words."""

import json

from tests.support.upstream import completion, plain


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
