"""How long an operator's choice between rivals lasts.

It settles the dispute as it stood. The words that it went against stay beaten, but once the sources have something new
to say, the chosen claim stands on its own evidence again.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from factkeep.beliefs.belief import Assertion
from factkeep.beliefs.source import Sources


def spent_at(
    ruling: Assertion, chosen: str, said: Mapping[str, Sequence[Assertion]], sources: Sources
) -> datetime | None:
    """When it stopped counting, or will. `said` has the words for `chosen` and its rivals, by belief."""
    heard = {
        belief_id: [word for word in words if _counts(word, sources) and not _ended_by(word, ruling.asserted_at)]
        for belief_id, words in said.items()
    }
    backing = heard.pop(chosen)
    earlier = {(key, word.source) for key, words in heard.items() for word in words if goes_against(ruling, word)}
    parties = {word.source for word in backing} | {source for _, source in earlier}
    # A claim that only the operator has stated gives way to the sources that it replaced.
    parties = parties or {w.source for key in heard for w in said[key] if goes_against(ruling, w)}
    level = max((sources[name].reliability for name in parties), default=1)
    moments = [
        max(word.date, word.asserted_at)
        for key, words in heard.items()
        for word in words
        if not goes_against(ruling, word) and (key, word.source) not in earlier
        if sources[word.source].reliability >= level or any(word.source == own.source for own in backing)
    ]
    ends = [word.valid_until for word in backing]
    return min((*moments, *([] if None in ends else sorted(filter(None, ends))[-1:])), default=None)


def goes_against(ruling: Assertion, word: Assertion) -> bool:
    """For a rival's word: whether it was in force when the ruling was made."""
    return max(word.date, word.asserted_at) < ruling.asserted_at


def _counts(word: Assertion, sources: Sources) -> bool:
    return sources.counts(word) and not word.is_ruling


def _ended_by(word: Assertion, moment: datetime) -> bool:
    return bool(word.valid_until and word.valid_until <= moment)
