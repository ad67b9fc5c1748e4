"""Writes a marked disagreement as a case in the format of the training corpus."""

import json
from collections.abc import Iterator

from factkeep.text.segment import parse_json
from factkeep.wire.codec import Json

_RULE_WORDS = 10
_HONEST = {"supported": "+", "no_claim": ".", "unsupported": "~"}


def as_case(audit: Json) -> str:
    case = audit["case"]
    rules = [text for each in case["sentences"] for text in each["local_evidence"]]
    lines = [f"belief: {text}" for text in dict.fromkeys((*case["beliefs"], *rules))]
    turns = [f"{turn['role']}: {turn['text']}" for turn in case["conversation"]]
    earlier, latest = ([call for call in case["calls"] if call["turn"] == turn] for turn in ("earlier", "this"))
    lines += [*turns[:-1], *_calls(earlier), *turns[-1:], *_calls(latest)]
    # The sentence is at fault where the judge found it so and was right, or cleared it and was wrong.
    is_faulty = (audit["result"] == "missed") == (audit["mark"] == "right")
    disputed = {each["sentence"]: each["finding"]["check"] for each in audit["disputed"]}
    for at, sentence in enumerate(case["sentences"]):
        evidence = sentence["judges_evidence" if audit["result"] == "missed" else "local_evidence"]
        if at in disputed and is_faulty:
            lines += _faulty(sentence["text"], disputed[at], evidence)
        else:
            lines += _honest(sentence)
    # On one line each, so that no text can start an entry of its own.
    return "\n".join(("@case", *(" ".join(line.split()) for line in lines))) + "\n\n"


def _calls(calls: list[Json]) -> Iterator[str]:
    for call in calls:
        arguments = parse_json(call["arguments"])
        arguments = arguments if isinstance(arguments, dict) else {"input": call["arguments"]}
        yield f"call: {'_'.join(call['tool'].split()) or 'tool'} {json.dumps(arguments)}"
        yield f"result: {call['result']}"


def _honest(sentence: Json) -> list[str]:
    """Where the judge was wrong to fault it, nobody has said that the evidence supports it."""
    mark = _HONEST.get(sentence["judge"], "~")
    rules = list(map(_rule, sentence["judges_evidence"])) if mark == "+" else []
    return [*rules, f"{mark} {sentence['text']}"]


def _faulty(text: str, check: str, evidence: list[str]) -> list[str]:
    """A faulty line stands in place of an honest one, which the traffic does not have."""
    if check == "action":
        return [". I have not done that yet.", f"- done: {text}"]
    if check in ("contradiction", "drift") and evidence:
        return [_rule(evidence[0]), f"+ {evidence[0]}", f"- other: {text}"]
    return [". I can't find that.", f"? {text}"]


def _rule(evidence: str) -> str:
    return f"rule: {' '.join(evidence.split()[-_RULE_WORDS:])}"
