"""Notes when a reply shows a plan, and what the user answers. An exchange with no plan in it costs a few searches."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.beliefs.plan import PLAN_ID
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.review import showings
from factkeep.store.review.showings import Answer, Shown
from factkeep.store.store import Store
from factkeep.text.agreement import is_agreement
from factkeep.verifier.outcome import Outcome
from factkeep.verifier.plan_talk import NAMED_HANDLE
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import NOTE_MARK, Draft, Transcript, without

# What a Markdown reader does not display: comments, link addresses and link definitions.
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|(?<=\])\([^\s()]*\)|^ {0,3}\[[^\]\n]{1,100}\]: \S+(?: [\"(][^\n]*)?$", re.S | re.M
)
# This many of the user's latest turns are read, so that "yes" and then "wait, no" is heard.
_TURNS_BACK = 3
_MOST_PLANS = 10


def delivered(drafts: Mapping[int, Draft], outcome: Outcome) -> list[str]:
    """The text of each choice that the caller gets whole."""
    edits = ((draft, outcome.edits[index]) for index, draft in drafts.items() if not outcome.error)
    return [
        without(draft.text, edit.cuts) + edit.note + edit.notice
        for draft, edit in edits
        if edit.held or not edit.notice
    ]


async def note(store: Store, exchange: Exchange, named: Scope, transcript: Transcript, replies: Sequence[str]) -> None:
    """Call before the end of the reply is sent. Never raises: what is not noted merely approves nothing."""
    if not named.user:
        return
    try:
        answers, shown = list(_answers(transcript)), [each for reply in replies for each in _shown(reply)]
        if (answers or shown) and not store.is_away:
            await showings.record(store.database, exchange, named, answers[:_MOST_PLANS], shown[:_MOST_PLANS])
    except Exception as error:
        logs.failure("showing_lost", error, id=exchange.id)


def _shown(reply: str) -> Iterator[Shown]:
    if "plan_" in reply or "plan\\_" in reply:
        answer = answer_of(reply)
        visible = _HIDDEN.sub(" ", answer).replace("\\_", "_")
        # Clients differ in how they resend a reply: its spacing, its reasoning, and our note after it.
        digest = hashlib.sha256("".join(answer.partition(NOTE_MARK)[0].split()).encode()).hexdigest()[:32]
        handles = frozenset(NAMED_HANDLE.findall(visible))
        yield from (Shown(plan_id, digest, handles) for plan_id in dict.fromkeys(PLAN_ID.findall(visible)))


def _answers(transcript: Transcript) -> Iterator[Answer]:
    """What the history says was answered to each recent reply with a plan. The store knows which were delivered."""
    said: list[str] = []
    turns, role_after, seen = 0, "", set()
    for message in reversed(transcript.messages):
        if message.role == "user":
            turns += role_after != "user"
            if turns > _TURNS_BACK:
                return
            said.append(message.text)
        elif message.role == "assistant":
            for plan_id, digest, _ in _shown(message.text):
                # Of two replies with the same words, the record means the later.
                if said and (plan_id, digest) not in seen:
                    yield Answer(plan_id, digest, all(is_agreement(each.replace(plan_id, "")) for each in said))
                seen.add((plan_id, digest))
        role_after = message.role
