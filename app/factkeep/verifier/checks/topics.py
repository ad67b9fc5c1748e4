"""On topics that the policy names, a claim needs a source of at least some reliability. Reported as `unsupported`."""

import re
from collections.abc import Iterator, Sequence

from factkeep.beliefs.policy import Policy
from factkeep.errors import CannotCheck
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence, Statement
from factkeep.text.stance import HEARSAY, VOUCHED, Stance, as_spoken, label_of, stances
from factkeep.text.words import letters_of
from factkeep.verifier.backing import Backers, Weak
from factkeep.verifier.base import Check, Fault, always
from factkeep.verifier.topic_match import topics_of
from factkeep.verifier.verification import Verification

# A classifier this sure that a clause is a claim overrules the checker, which takes a dose for mere advice.
_SURELY_A_CLAIM = 0.9
_SEARCHES = 3


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    question = Phrase(evidence.question)
    asked = [question, *(Phrase(each.query) for each in evidence.this_turn[-_SEARCHES:] if each.is_search)]
    for stance, statement in _vouched(sentence):
        # "Yes, it's true" is about whatever was asked.
        about = question if stance.label == "confirms" else stance.clause
        names = await topics_of(about, asked, evidence.policy.topics, verification.model)
        if names and (fault := await _fault_in(stance, statement, names[0], verification)):
            return fault
    return None


def _vouched(sentence: Sentence) -> Iterator[tuple[Stance, Statement]]:
    """The clauses that the reply gives as so, each as the checker is to read it."""
    before = sentence.statements[0].before if sentence.statements else ""
    lead_in, colon, _ = before.partition(":")
    is_introduced = before.endswith(":") or not sentence.quote[:1].isalpha()
    if colon and is_introduced and label_of(lead_in + colon)[0] in HEARSAY:
        return
    found = stances(sentence.text, sentence.clauses)
    for stance in found:
        clause = stance.clause
        # In "Yes, there is such a rumour" and "Yes: she died in May", the rest says what is confirmed.
        is_spelt_out = stance.label == "confirms" and any(each.label not in ("confirms", "none") for each in found)
        if stance.label in VOUCHED and not (is_spelt_out or _is_unsaid(clause, sentence)):
            yield stance, Statement(f"{clause.text[:1].upper()}{as_spoken(clause.text)[1:]}.", before)
        before = f"{before} {clause.text}".lstrip()


def _is_unsaid(clause: Clause, sentence: Sentence) -> bool:
    is_quoted = clause.mood == "reported" and any(mark + clause.text in sentence.text for mark in '"“')
    return is_quoted or clause.mood in ("question", "condition", "fiction")


async def _fault_in(stance: Stance, statement: Statement, name: str, verification: Verification) -> Fault | None:
    """Reliable evidence alone decides, so that having no source is never better than having a weak one."""
    policy, thresholds = verification.evidence.policy, verification.model.thresholds
    least, bar = policy.topics[name].min_reliability, thresholds.unsupported[policy.sensitivity]
    backers = Backers(statement, verification)
    backing = await backers.best(least)
    doubt = backing.doubt if backing else 1.0
    if doubt < bar:
        return None
    if thresholds.is_trained and stance.probability < _SURELY_A_CLAIM:
        judgement = backing.judgement if backing else await verification.settling.reader.read(statement, [])
        if judgement.no_claim > judgement.unsupported:
            return None
    if (own := await backers.by_the_user()) and own.doubt < bar:
        return None
    weak = None
    # It only explains the finding, unless the reply names its source.
    try:
        weak = await backers.weak_source(least)
    except (CannotCheck, TimeoutError):
        if stance.label == "cited":
            raise
    if weak and not weak.is_rumour and _is_given_as_word_of(stance, backers.hosts_of(weak.piece)):
        return None
    verification.needs_all_context()
    reason = f'On the topic "{name}", a claim needs a source rated {least:g} or more. {_what_it_has(weak)}'
    # With no `evidence`, since a notice may quote that as what is so.
    return Fault(reason, "entailment", doubt >= thresholds.unsupported["low"], doubt)


def _is_given_as_word_of(stance: Stance, hosts: Sequence[str]) -> bool:
    """As "StarTalk says" is for startalk.example. A link alone attributes nothing."""
    said = letters_of(re.sub(r"https?://\S+", "", stance.clause.text))
    sites = (letters_of(max(host.split(".")[:-1], key=len, default="")) for host in hosts)
    return any(len(site) > 2 and (site in said if stance.label == "cited" else said.startswith(site)) for site in sites)


def _what_it_has(weak: Weak | None) -> str:
    if weak is None:
        return "This one has none."
    fact = weak.piece.fact
    if weak.is_rumour:
        return f"This one rests on what {fact.source} reports only as a rumour."
    return f"This one rests on {fact.source} ({fact.reliability:g})."


def _ceiling(policy: Policy) -> str:
    return policy.topic_action if policy.topics else "off"


CHECK = Check("unsupported", always, always, _run, _ceiling)
