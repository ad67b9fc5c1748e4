"""Whether a call takes up the change that the user's last message makes, whatever that change is."""

from collections import Counter
from collections.abc import Sequence

from factkeep.evidence.evidence import Evidence
from factkeep.gate.argument import Argument
from factkeep.gate.rivals import rivals_in
from factkeep.gate.taking_back import Wishes


def unheeded(arguments: Sequence[Argument], evidence: Evidence, wishes: Wishes) -> str:
    """The sentence that amends the request, if the call has nothing new and has dropped nothing old."""
    if len(evidence.said) < 2 or not (amendment := wishes.amendment(len(evidence.said) - 1)):
        return ""
    *earlier, last = (each.phrase for each in evidence.said)
    start, end = (each.position for each in evidence.said[-2:])
    proposal = [each.phrase for each in evidence.replies if start < each.position < end][-1:]
    lengths = Counter(each.attribute for each in arguments)
    for argument in arguments:
        aliases = wishes.listings.aliases(argument)
        was_asked, was_last_asked, was_proposed, is_named = (
            any(argument.is_in(each) or aliases & each.words for each in phrases)
            for phrases in (earlier, earlier[-1:], proposal, [last])
        )
        if not was_asked and (is_named or (wishes.listings.is_choice(argument) and not was_proposed)):
            return ""
        # A list may have lost a member, and one value may have given way to an earlier one.
        is_listed = lengths[argument.attribute] > 1
        before = [earlier[-1], *proposal] if is_listed else earlier[-1:]
        if (is_listed or not was_last_asked) and any(rivals_in(each, argument, arguments) for each in before):
            return ""
    return amendment
