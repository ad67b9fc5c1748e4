"""Has a reply verified in this process, with no server and no store."""

from datetime import UTC, date, datetime

from factkeep.beliefs.belief import Belief, Claim, Scope, Standing
from factkeep.beliefs.policy import Policy
from factkeep.evidence.book import Book
from factkeep.evidence.caches import Memo
from factkeep.evidence.evidence import Evidence
from factkeep.verifier.core import Verifier
from factkeep.verifier.outcome import Outcome
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Draft
from tests.support.conversations import offered


def evidence(messages, *beliefs, offering=(), **policy):
    """A belief is a statement, a Claim, or either with its source and that source's reliability."""
    book = Book("p")
    for number, given in enumerate(beliefs, 101):
        said, source, reliability = given if isinstance(given, tuple) else (given, "operator", 1.0)
        standing = Standing("current", "", source, reliability, datetime(2026, 1, 1, tzinfo=UTC))
        claim = said if isinstance(said, Claim) else Claim(said)
        book.put(Belief(f"blf_{number}", number, Scope(), claim, str(number), "", False, standing))
    transcript = ChatRequest(codec.dumps({"messages": messages, "tools": offered(*offering)})).transcript
    return Evidence(transcript, book.view(Scope()), book.sources, Policy(**policy), date(2026, 6, 1), Memo())


async def verified(checker, given, reply, judge=None):
    """The outcome, and how many of the reply's sentences cost a call to the checker."""
    verifier, draft = Verifier(given, checker, judge=judge), Draft(reply, finish_reason="stop")
    await verifier.verification(0).advance(draft, final=True)
    return Outcome(verifier, {0: draft}), verifier.model_sentences
