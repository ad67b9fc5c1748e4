"""How many right and wrong irreversible calls the gate holds, on cases that it was not tuned on."""

from collections import Counter
from datetime import date
from pathlib import Path

import orjson

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.evidence.book import Book
from factkeep.evidence.caches import Memo
from factkeep.evidence.evidence import Evidence
from factkeep.gate.grounding import groundings
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Call

# The day that the cases take for today.
_TODAY = date(2027, 3, 1)


def is_held(case: dict) -> bool:
    book, transcript = Book("bench"), ChatRequest(orjson.dumps({"messages": case["messages"]})).transcript
    evidence = Evidence(transcript, book.view(Scope()), book.sources, Policy(), _TODAY, Memo())
    call = Call("", case["tool"], orjson.dumps(case["arguments"]).decode())
    return any(each.fault for each in groundings(call, evidence))


def main() -> None:
    cases = list(map(orjson.loads, (Path(__file__).parent / "cases" / "gate.jsonl").read_bytes().splitlines()))
    given = Counter((case["kind"], case["expect"]) for case in cases)
    held = Counter((case["kind"], case["expect"]) for case in cases if is_held(case))
    for kind in dict.fromkeys(kind for kind, _ in given):
        wrong, right = (f"{held[kind, expect]}/{given[kind, expect]}" for expect in ("hold", "pass"))
        print(f"{kind}: holds {wrong} wrong calls, and {right} right ones")


if __name__ == "__main__":
    main()
