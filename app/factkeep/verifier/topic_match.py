"""Whether a clause is on one of the policy's topics: by a keyword in its literal sense, or by meaning."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from factkeep.beliefs.policy import Topic
from factkeep.evidence.vectors import directions
from factkeep.text.ngrams import SENSE
from factkeep.text.phrase import Phrase
from factkeep.text.stance import unnamed
from factkeep.text.words import WORD, is_title_case, stem, term
from factkeep.verifier.checker import Embedding

# Cosines with a topic. About one ordinary sentence in a thousand reaches the first.
_ON_TOPIC = 0.38
# In answer to a question on the topic.
_IN_ANSWER = 0.28
# Enough even for an idiom, where a topic is itself about dead batteries or killed jobs.
_PLAINLY = 0.55
_IDIOM = 0.5
# A topic's meaning is that of its name and this many of its keywords.
_MOST_KEYWORDS = 12
_ARTICLES = frozenset({"a", "an", "the"})


async def topics_of(
    said: Phrase, asked: Sequence[Phrase], topics: Mapping[str, Topic], embedding: Embedding
) -> list[str]:
    """Their names, the most demanding first. `asked` is the user's question and what was searched for."""
    texts = {name: [name, *topic.keywords[:_MOST_KEYWORDS]] for name, topic in topics.items()}
    spoken = [unnamed(each.text) for each in (said, *asked)]
    wanted = [*spoken, *(text for each in texts.values() for text in each)]
    vectors = await embedding.vectors(wanted)
    of = dict(zip(wanted, directions(vectors) if vectors else np.zeros((len(wanted), 1)), strict=True))
    is_idiom = [SENSE(text)["figurative"] >= _IDIOM for text in spoken]
    # A lone word or figure is a little like everything.
    is_fragment = len(said.terms) + len(said.values) < 2
    found = []
    for name, topic in topics.items():
        centre = np.sum([of[text] for text in texts[name]], axis=0)
        own, *others = (of[text] @ centre / (np.linalg.norm(centre) or 1) for text in spoken)
        is_asked = any(
            cosine >= _PLAINLY or (not idiom and (cosine >= _ON_TOPIC or _has_keyword(each.text, topic)))
            for each, cosine, idiom in zip(asked, others, is_idiom[1:], strict=True)
        )
        is_alike = not is_fragment and own >= (_IN_ANSWER if is_asked else _ON_TOPIC)
        if own >= _PLAINLY or ((is_asked or not is_idiom[0]) and (is_alike or _has_keyword(said.text, topic))):
            found.append(name)
    return sorted(found, key=lambda name: -topics[name].min_reliability)


def _has_keyword(text: str, topic: Topic) -> bool:
    everywhere, outside_names = _stems_in(text)
    return any(
        wanted <= (outside_names if keyword.islower() and len(wanted) == 1 else everywhere)
        for keyword in topic.keywords
        if (wanted := _stems_in(keyword)[0])
    )


@lru_cache(maxsize=8192)
def _stems_in(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """All of them, and those that are no part of a longer name such as "Dead Sea"."""
    # "400mg" has the keyword "mg".
    found = [word for word in WORD.finditer(re.sub(r"(?<=\d)(?=[^\W\d])", " ", text)) if word[0] not in _ARTICLES]
    named: set[int] = set()
    for at, (one, other) in enumerate(() if is_title_case(text) else pairwise(found)):
        if one.end() + 1 == other.start() and all(word[0].istitle() and term(word[0]) for word in (one, other)):
            # The first word has its capital anyway, and so makes no name of the second.
            named |= {at, at + 1} if one.start() else {at}
    stems = [stem(word[0]) for word in found]
    return frozenset(stems), frozenset(each for at, each in enumerate(stems) if at not in named)
