"""On topics that the policy names, a claim needs a source of at least some reliability. Reported as `unsupported`."""

import re

from factkeep.beliefs.policy import Policy
from factkeep.text.reading import Sentence
from factkeep.text.words import terms
from factkeep.verify.base import Check, Fault, always
from factkeep.verify.support import support_for
from factkeep.verify.verification import Verification

_SUPPORTED = 0.5
_HEDGED = re.compile(
    r"\b(?:unconfirmed|unverified|rumou?r\w*|alleged\w*|claims?|speculat\w+|not (?:been )?(?:confirmed|verified))\b",
    re.I,
)


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    for clause in () if _HEDGED.search(sentence.quote) else (each for each in sentence.clauses if each.is_factual):
        for name, topic in verification.evidence.policy.topics.items():
            if not any(wanted <= clause.words for keyword in topic.keywords if (wanted := terms(keyword))):
                continue
            facts = verification.near(clause)
            strong = [fact for fact in facts if fact.reliability >= topic.min_reliability]
            if await support_for(clause, strong, verification) >= _SUPPORTED:
                continue
            weak = [fact for fact in facts if fact not in strong]
            is_rumour = await support_for(clause, weak, verification) >= _SUPPORTED
            if not is_rumour:
                verification.needs_all_context()
            rule = f'On the topic "{name}", a claim needs a source rated {topic.min_reliability:g} or more.'
            found = (
                f"This one rests on {weak[0].source} ({weak[0].reliability:g})." if is_rumour else "This one has none."
            )
            return Fault(f"{rule} {found}", "entailment", is_rumour, 0.9 if is_rumour else 0.6)
    return None


def _ceiling(policy: Policy) -> str:
    return policy.topic_action if policy.topics else "off"


CHECK = Check("unsupported", always, always, _run, _ceiling)
