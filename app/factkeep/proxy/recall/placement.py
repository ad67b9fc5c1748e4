"""Decides which message carries the beliefs.

What was sent earlier in a tool loop is sent again unchanged, so that the provider's prompt
cache still matches. Where the history holds signed reasoning, that goes for every earlier
turn too, since a changed prefix would be refused. What has changed since goes last.
"""

from collections.abc import Sequence
from datetime import date

from factkeep import logs
from factkeep.evidence.book import View
from factkeep.evidence.evidence import Evidence
from factkeep.proxy.recall.block import (
    correction_block,
    label_block,
    look_up_block,
    opening_block,
    update_block,
    with_lines,
)
from factkeep.proxy.recall.selection import Selection
from factkeep.store.conversations.injections import Block
from factkeep.text.ngrams import PUSHBACK
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.verifier.finding import GATE, Finding
from factkeep.wire.transcript import Message, Transcript

_LONGEST_OBJECTION = 600
_SURELY = 0.9


def binding_replies(transcript: Transcript) -> list[int]:
    """The earlier replies, newest first, whose requests must be repeated as they were sent."""
    messages = transcript.messages
    signed = any(message.signature for message in messages)
    start = 0 if signed else transcript.last_user or 0
    return [
        at
        for at in range(len(messages) - 1, start, -1)
        if messages[at].role == "assistant" and (signed or messages[at].calls)
    ]


def plan(
    transcript: Transcript, selection: Selection, view: View, earlier: Sequence[Block], placement: str, today: date
) -> list[Block]:
    position = position_for(transcript, placement, after_blocks=bool(earlier))
    if position is None or placement == "off":
        return list(earlier)
    if not earlier:
        text = opening_block(selection.lines.values(), today, may_cite=not transcript.wants_json)
        return [Block(position, text, list(selection.lines))] if selection.lines else []
    standing = standing_handles(earlier)
    added = {handle: line for handle, line in selection.lines.items() if handle not in standing}
    withdrawn = [handle for handle in standing if not ((belief := view.lookup(handle)) and view.holds(belief))]
    if not added and not withdrawn:
        return list(earlier)
    return [*earlier, Block(position, update_block(added.values(), withdrawn, today), list(added), withdrawn)]


def with_recollected(
    blocks: list[Block], lines: Sequence[str], transcript: Transcript, placement: str, is_first: bool, today: date
) -> list[Block]:
    """`blocks` with the lines that none of them has yet. A block that was sent before stays as it is."""
    lines = [line for line in lines if not any(line in block.text for block in blocks)]
    position = position_for(transcript, placement, after_blocks=not is_first) if lines else None
    if position is None or placement == "off":
        return blocks
    if is_first and blocks:
        return [blocks[0]._replace(text=with_lines(blocks[0].text, lines)), *blocks[1:]]
    return [*blocks, Block(position, opening_block(lines, today, may_cite=False), [])]


def labels(evidence: Evidence) -> list[Block]:
    """Where citations are required, a label for each piece of evidence. A label never changes, so none is stored."""
    if not evidence.policy.require_citation or evidence.policy.injection.placement == "off":
        return []
    with logs.survived("check_crashed", check="citation"):
        return [Block(holder.position, label_block(label), []) for label, holder in evidence.citables.labelled.items()]
    return []


def correction(transcript: Transcript, faults: Sequence[Finding]) -> list[Block]:
    """For a second try. It joins the newest message, since a turn of its own would break some chat templates."""
    position = position_for(transcript, "user", after_blocks=True)
    said = [(finding.quote, finding.explanation) for finding in faults if finding.check != GATE]
    called = [(finding.tool, finding.explanation) for finding in faults if finding.check == GATE]
    texts = [write(found) for write, found in ((correction_block, said), (look_up_block, called)) if found]
    return [] if position is None else [Block(position, text, []) for text in texts]


def contesting(transcript: Transcript, blocks: Sequence[Block]) -> set[int]:
    """The users' messages that answer a reply with an objection, or with another name or figure. Their blocks go last.

    A small model repeats whichever value it read last.
    """
    messages = transcript.messages
    answers = (at for at in {block.position for block in blocks} if 0 < at < len(messages))
    return {at for at in answers if messages[at - 1].role == "assistant" and _contests(messages[at], messages[at - 1])}


def _contests(message: Message, reply: Message) -> bool:
    said = sentences(message.text) if message.role == "user" and len(message.text) <= _LONGEST_OBJECTION else []
    if not (told := Phrase(" ".join(each for each in said if not each.endswith("?")))).text:
        return False
    answer = Phrase(reply.text[:_LONGEST_OBJECTION])
    is_same_matter = told.terms & answer.words or (told.values and answer.values)
    return bool(is_same_matter and told.marks - answer.words) or PUSHBACK(told.text)["disputes"] >= _SURELY


def standing_handles(blocks: Sequence[Block]) -> dict[str, None]:
    """The handles that the model has been given and not told to drop."""
    standing: dict[str, None] = {}
    for block in blocks:
        standing = {handle: None for handle in standing if handle not in block.withdrawn} | dict.fromkeys(block.handles)
    return standing


def position_for(transcript: Transcript, placement: str, after_blocks: bool) -> int | None:
    messages = transcript.messages
    last_signed = max((at for at, message in enumerate(messages) if message.signature), default=-1)
    # An assistant's message is never ours to add to, and a prefill must stay last.
    free = [at for at in range(last_signed + 1, len(messages)) if messages[at].role != "assistant"]
    system = next((at for at in free if messages[at].role == "system"), None)
    user = transcript.last_user if transcript.last_user in free else None
    preferred = () if after_blocks else (system, user) if placement == "system" else (user, system)
    return next((at for at in (*preferred, *free[-1:]) if at is not None), None)
