"""Run outside the checkout by the Python that holds the wheel: migrate an empty store and guard a reply."""

import sys
import tempfile
from pathlib import Path

import factkeep
from tests.support.server import serve
from tests.support.upstream import Upstream

assert not Path(factkeep.__file__).is_relative_to(sys.argv[1]), "factkeep was imported from the checkout"
upstream = Upstream()
with tempfile.TemporaryDirectory() as folder, serve(upstream.url, Path(folder), model="english") as server:
    server.believe("The Pro plan costs $49 per month.")
    upstream.says("The Pro plan costs $39 per month.", "The Pro plan costs $49 per month.")
    wrong, right = server.chat("How much is the Pro plan?"), server.chat("How much is the Pro plan?")
assert b"$49 per month" in upstream.received[0].raw, "the belief was not injected"
assert (wrong.verdict, right.verdict) == ("blocked", "passed"), (wrong.exchange, right.exchange)
assert "$39" not in wrong.text, wrong.text
result = factkeep.verify("How much is Pro?", "The Pro plan costs $39 per month.", ["The Pro plan costs $49 per month."])
assert result.verdict == "blocked", result
print(f"The installed wheel blocked a wrong price: {wrong.text}")
