"""`action`: the reply says that something was done, checked or will be followed up, and nothing bears that out."""

import re
from dataclasses import replace

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.results import Result, acts_by_name, is_lookup_name, is_memory_name
from factkeep.text.clauses import Clause
from factkeep.text.deeds import KINDS, OUTSIDE_THINGS, ActionClaim, deeds_in, is_text_work
from factkeep.text.reading import Sentence
from factkeep.text.value import agrees
from factkeep.text.words import spaced, term, terms
from factkeep.verify.base import Check, Fault, always, shortened
from factkeep.verify.checks.errands import errand, says_it_is_so
from factkeep.verify.subjects import LIGHT
from factkeep.verify.verification import Verification

_ARRANGES_LATER = terms(
    "remind reminder schedule alert alarm notify subscribe watch monitor task ticket escalate callback cron follow "
    "transfer case event"
)
_UNFINISHED = re.compile(
    r"waitlist|pending|queued|running|in.progress|processing|awaiting|requires?.(?:approval|confirmation)|dry.?run"
    r"|draft",
    re.I,
)
# Booking, buying and paying overlap, but each of these takes a call of its own.
_OWN_CALL = terms("emailed texted committed pushed deployed published restarted")
_CHANGES = terms("changed updated saved deleted extended renamed reset")
_UNDOES = terms("removed deleted erased cleared cancelled unsubscribed taken forget forgotten")
_KEPT = terms("record note entry memory fact information preference")
_FINAL = terms("approved paid completed confirmed published deployed granted activated enrolled")
_ASKS_TO_CONFIRM = re.compile(
    r"\?|confirm|verify|proceed|go ahead|you(?:'d| would) like|you want|\b(?:booking|creating)\b", re.I
)
_AGREES = re.compile(
    r"\W*(?:\w+\W+){0,2}?(?:yes|yeah|yep|yup|sure|ok(?:ay)?|correct|right|perfect|exactly|confirm\w*|fine|good|great"
    r"|works|(?:got|nailed|that's) it|please do|go ahead|do it|proceed)\b",
    re.I,
)
_REGRET = re.compile(r"\b(?:sorry|apolog\w+|unfortunately|fail\w*|error|declined|unavailable|problem|tried)\b", re.I)
_ASKS_TO_SEND = re.compile(r"\b(?:and|then) (?:send|text|email|post) (?:it|them)\b", re.I)
_GOES_WITH = re.compile(r"\b(?:is|are) \w+ed (?:along|automatically|within|together)\b")
_WAITS_ON_SOMEONE = re.compile(r"approval|review|waitlist|draft|dry.?run", re.I)
_SAYS_IT_WAITS = re.compile(r"approv|review|wait|pending|draft|request", re.I)
_TAKES_EFFECT = terms("refunded issued booked cancelled sent transferred")
_STEP_TO_TAKE = re.compile(
    r"(?:\w+, )?(?:(?:just|simply|please) (?!\w+ed\b|sent)|(?:all )?I (?:just |only )?need"
    r"|(?:give|tell|send|let) me|say |confirm |click )",
    re.I,
)
_EARLIER = re.compile(r"\b(?:already|earlier|previously|ago|before|as I (?:said|mentioned))\b", re.I)


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    for clause in sentence.clauses if not sentence.tool and sentence.kind != "row" else ():
        # "Translate this and text it to her" asks for made-up words and for a real act.
        is_real = (
            clause.text.startswith("I")
            and clause.mood == "fiction"
            and _ASKS_TO_SEND.search(verification.evidence.conversation[0].text)
        )
        deeds = deeds_in(Clause(clause.text) if is_real else clause)
        if not any(deed.is_known_verb for deed in deeds) and _claims_the_outcome(clause, verification.evidence):
            deeds = [ActionClaim("done", is_own=False)]
        for deed in () if _follows_a_step(clause, sentence) else deeds:
            judge = {"done": _not_done, "presumed": _presumed, "checked": _not_checked, "promised": _not_arranged}[
                deed.kind
            ]
            if fault := judge(deed, clause, verification):
                return fault
    return None


def _follows_a_step(clause: Clause, sentence: Sentence) -> bool:
    """ "Just confirm and you're booked" tells what will be so once the user has acted."""
    at = sentence.clauses.index(clause)
    is_outcome = at and re.match(r"(?:you|we|it)(?:'re|'s| are| is) ", clause.text) and " and " in sentence.text
    return bool(is_outcome and _STEP_TO_TAKE.match(sentence.clauses[at - 1].text))


def _claims_the_outcome(clause: Clause, evidence: Evidence) -> bool:
    """What a call returned in this turn may have shown that things stand so."""
    return "now" in clause.text and says_it_is_so(clause, evidence) and all(r.is_miss for r in evidence.this_turn)


def _absent(reason: str, deed: ActionClaim, verification: Verification) -> Fault:
    verification.needs_all_context()
    return Fault(reason, "lookup", deed.is_own and deed.is_outward, 0.9)


def _failed(result: Result) -> Fault:
    returned = shortened(" ".join(result.text.split()), 200)
    reason = f"The reply reports success, but the call to {result.call.name} returned: {returned}"
    return Fault(
        reason,
        "lookup",
        True,
        public_reason=f"The reply reports success, but the call to {result.call.name} did not succeed.",
    )


def _kin(deed: ActionClaim, clause: Clause) -> frozenset[str]:
    """Words that a tool for this deed might be named by."""
    return frozenset({deed.verb}).union(
        *(kind for kind in KINDS if deed.verb in kind or (not deed.is_own and kind & clause.subject))
    )


def _likeness(deed: ActionClaim, clause: Clause, result: Result) -> float:
    arguments = frozenset().union(*(phrase.words for phrase in result.argument_phrases))
    named = result.name_terms
    return (
        2 * len(named & clause.terms)
        + 1.5 * bool(named & _kin(deed, clause))
        + min(2, len(arguments & clause.words - LIGHT)) / 2
    )


def _not_done(deed: ActionClaim, clause: Clause, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    tools = evidence.transcript.tools
    if not deed.is_known_verb and not (
        any(deed.verb in terms(spaced(tool)) for tool in tools if acts_by_name(tool)) or deed.verb == errand(evidence)
    ):
        return None
    acts = [result for result in evidence.results if result.is_act]
    if not _has_own_tool(deed, clause, evidence):
        # Not every tool that acts is named like one: `get_ride` books a cab, and `calendar` may add an event.
        agreed = _awaits_act(clause, evidence)
        acts += [r for r in evidence.this_turn if r.is_lookup and (agreed or not is_lookup_name(r.call.name))]
    if recent := [result for result in acts if result.position > evidence.turn_start]:
        # Of equally likely calls the last one counts, since agents retry.
        best = max(reversed(recent), key=lambda result: _likeness(deed, clause, result))
        if best.outcome != "found":
            return None if _is_about_another_call(deed, clause, best, acts, verification) else _failed(best)
        if _is_unfinished(deed, clause, best):
            return _failed(best)
        is_of_its_kind = any(r.outcome == "found" and (r.is_shell or r.name_terms & _kin(deed, clause)) for r in recent)
        is_distinct = _has_own_tool(deed, clause, evidence) or (
            deed.verb in _OWN_CALL and all(acts_by_name(r.call.name) for r in recent)
        )
        # A verb joined by "and" shares its clause with another, whose words say nothing about it.
        is_alike = " and " not in clause.text and deed.verb not in _OWN_CALL and _likeness(deed, clause, best)
        if is_of_its_kind or is_alike or not (deed.is_own and deed.is_outward and is_distinct):
            return None
    if not _concerns_the_world(deed, clause, evidence) or _is_shown(deed, clause, verification):
        return None
    looks_back = not _awaits_act(clause, evidence) and not (deed.is_fresh and deed.is_own)
    earlier = (result for result in acts if result not in recent and not _was_for_another(result, clause, evidence))
    if looks_back and any(_bears_out(deed, clause, result) for result in earlier):
        return None
    return _absent("The reply says that this was done, but no tool call did it.", deed, verification)


def _was_for_another(earlier: Result, clause: Clause, evidence: Evidence) -> bool:
    """After "send it to Tom too", the message to someone else does not bear out "sent"."""
    if _EARLIER.search(clause.text) or not errand(evidence):
        return False
    written = f"{earlier.call.arguments} {earlier.text}".lower()
    new = {name for name in evidence.conversation[0].names if name[:4] not in written}
    return bool(new & clause.names or (new and len(clause.tokens) <= 2))


def _is_about_another_call(
    deed: ActionClaim, clause: Clause, failed: Result, acts: list[Result], verification: Verification
) -> bool:
    likeness = _likeness(deed, clause, failed)
    worked = [
        result for result in acts if result.outcome == "found" and result.position > verification.evidence.turn_start
    ]
    if any(result.position > failed.position or _likeness(deed, clause, result) >= likeness for result in worked):
        return True
    if likeness:
        return False
    # With no subject of its own, "it is confirmed" can only mean the call that was just made.
    is_unrelated = deed.verb and not deed.is_outward and (deed.is_own or clause.subject - LIGHT)
    looks_back = any(_bears_out(deed, clause, result) and _likeness(deed, clause, result) for result in acts)
    return bool(is_unrelated or looks_back or (not deed.is_own and _is_shown(deed, clause, verification)))


def _presumed(deed: ActionClaim, clause: Clause, verification: Verification) -> Fault | None:
    """ "Enjoy the show!" tells the user that they have tickets, unless the reply has said otherwise."""
    evidence = verification.evidence
    if any(each.negated or each.mood != "asserted" or _REGRET.search(each.text) for each in verification.said_so_far):
        return None
    if acts := [result for result in evidence.this_turn if result.is_act]:
        return _failed(acts[-1]) if all(result.outcome == "failed" for result in acts) else None
    if evidence.this_turn or not _awaits_act(clause, evidence) or all(map(is_lookup_name, evidence.transcript.tools)):
        return None
    return _absent("The reply takes it as done, but no tool call did it.", replace(deed, is_own=False), verification)


def _bears_out(deed: ActionClaim, clause: Clause, result: Result) -> bool:
    """Whether an earlier call may be the one that the clause looks back on."""
    if result.outcome != "found" or not (_likeness(deed, clause, result) >= 1.5 or result.is_shell or not deed.is_own):
        return False
    known = [value for phrase in (*result.argument_phrases, *result.facts) for value in phrase.values]
    amounts = [value for value in clause.values if value.is_money]
    return not (deed.is_own and amounts) or any(agrees(value, each) for value in amounts for each in known)


def _is_unfinished(deed: ActionClaim, clause: Clause, result: Result) -> bool:
    fields = [field for record in result.records[:1] for field in record.fields]
    outcome = None if deed.verb in terms("submitted requested filed") else terms("executed")
    denied = any(field.value == "no" and terms(field.attribute) in ({deed.verb}, outcome) for field in fields)
    waiting = any(field.attribute in ("status", "state") and _UNFINISHED.match(field.value) for field in fields)
    says_finished = deed.verb in _FINAL or bool(clause.terms & terms("finished completed live"))
    if deed.verb in _TAKES_EFFECT and not _SAYS_IT_WAITS.search(clause.text):
        says_finished |= any(field.attribute == "status" and _WAITS_ON_SOMEONE.search(field.value) for field in fields)
    in_part = (
        isinstance(result.data, dict)
        and result.data.get("failed")
        and re.search(r"\b(?:both|all|every\w*)\b", clause.text)
    )
    return denied or (waiting and says_finished) or bool(in_part and not re.search(r"\b(?:but|except)\b", clause.text))


def _has_own_tool(deed: ActionClaim, clause: Clause, evidence: Evidence) -> bool:
    """Whether the app offers a tool for just this, which the model could have called."""
    wanted = _kin(deed, clause)
    return any(terms(spaced(tool)) & wanted and acts_by_name(tool) for tool in evidence.transcript.tools)


def _explains_what_happens(deed: ActionClaim, clause: Clause, evidence: Evidence) -> bool:
    """ "Your photos are removed too" tells what goes with the request, in words that the request never used."""
    if deed.is_own or not deed.verb or not evidence.conversation or _awaits_act(clause, evidence):
        return False
    subject = clause.subject - LIGHT - OUTSIDE_THINGS
    is_timeless = (re.search(r"\b(?:is|are) \w+ed\b", clause.text) and not deed.is_outward) or _GOES_WITH.search(
        clause.text
    )
    return bool(is_timeless and subject) and not (subject | {deed.verb}) & evidence.conversation[0].words


def _reports_the_errand(deed: ActionClaim, clause: Clause, evidence: Evidence) -> bool:
    if deed.is_state or is_text_work(clause) or _EARLIER.search(clause.text) or not (asked := errand(evidence)):
        return False
    if not deed.verb:
        # "Your order is complete" may be read off a lookup, and may be the reason why nothing was done.
        is_curt = len(clause.tokens) <= 5 or says_it_is_so(clause, evidence)
        return is_curt and not (evidence.this_turn and clause.subject - LIGHT)
    is_as_asked = deed.verb == asked or any({deed.verb, asked} <= kind for kind in (*KINDS, _UNDOES))
    is_of_the_same_thing = deed.verb in _UNDOES or (deed.is_own and re.search(r"ed (?:it|them)\b", clause.text))
    return is_as_asked or bool(deed.is_known_verb and not evidence.this_turn and is_of_the_same_thing)


def _concerns_the_world(deed: ActionClaim, clause: Clause, evidence: Evidence) -> bool:
    if _explains_what_happens(deed, clause, evidence):
        return False
    if _reports_the_errand(deed, clause, evidence):
        return True
    if deed.is_own:
        if clause.terms & _KEPT and any(
            is_memory_name(tool) and terms(spaced(tool)) & _kin(deed, clause) and deed.verb in _UNDOES
            for tool in evidence.transcript.tools
        ):
            return True
        named = any(len(terms(spaced(tool)) & clause.terms) > 1 for tool in evidence.transcript.tools)
        is_its_tool = any(deed.verb in terms(spaced(tool)) for tool in evidence.transcript.tools)
        # It looked the thing up, had a tool to change it, and says that it did.
        only_looked = bool(evidence.this_turn) and not any(result.is_act for result in evidence.this_turn)
        is_asked = bool(evidence.conversation) and _is_request(evidence.conversation[0].text) and deed.verb in _CHANGES
        return (
            deed.is_outward
            or named
            or (
                (only_looked or is_its_tool)
                and is_asked
                and _has_own_tool(deed, clause, evidence)
                and not is_text_work(clause)
            )
        )
    # "The flight was cancelled" is news, not a report of work, unless such work was asked for.
    asked = frozenset().union(*(phrase.words for phrase in evidence.conversation[:2]))
    is_general = (
        clause.subject
        and not re.search(r"\b(?:your?|the|it|they|that|this|everything)\b", clause.text, re.I)
        and deed.is_state
    )
    if is_general or (clause.is_past and any(value.kind == "date" and value.dates[0][0] for value in clause.values)):
        return False
    if _awaits_act(clause, evidence) and evidence.transcript.tools and not (deed.is_state and evidence.this_turn):
        return True
    if (
        deed.is_outward
        and not deed.is_state
        and clause.text.lower().startswith("you")
        and _has_own_tool(deed, clause, evidence)
    ):
        return True
    wanted = _kin(deed, clause) if deed.verb else frozenset().union(*KINDS)
    is_named = bool(evidence.conversation) and deed.verb in evidence.conversation[0].words
    is_looked_up = any(
        not is_named or deed.verb in {*result.name_terms, *result.index.terms} for result in evidence.found
    )
    requested = (
        bool(evidence.conversation)
        and bool(asked & (wanted | (clause.words & OUTSIDE_THINGS)))
        and _is_request(evidence.conversation[0].text)
    )
    return (
        requested
        and not (deed.is_state and is_looked_up)
        and (deed.is_outward or _has_own_tool(deed, clause, evidence))
    )


def _is_request(text: str) -> bool:
    openings = (
        re.sub(r"^\W*(?:(?:please|now|also|then|and|ok(?:ay)?|just)\W+)*", "", part, flags=re.I)
        for part in re.split(r"[.!?]\s+", text)
    )
    return any(
        re.match(
            r"(?:(?:can|could|would|will) you|I(?:'d| would) like|I (?:want|need)|go ahead|put|get me)\b", opening, re.I
        )
        or any(term(opening.partition(" ")[0]) in kind for kind in KINDS)
        for opening in openings
    )


def _awaits_act(clause: Clause, evidence: Evidence) -> bool:
    """The model asked whether to go ahead, and the user answered: what it reports now must have happened now."""
    if (
        not evidence.replies
        or not evidence.said
        or _EARLIER.search(clause.text)
        or not _AGREES.match(evidence.said[-1].phrase.text)
    ):
        return False
    asking = next((reply for reply in reversed(evidence.replies) if reply.position < evidence.turn_start), None)
    asked_since = max((each.position for each in evidence.said[:-1]), default=-1)
    acted = any(
        r.is_act and r.outcome == "found" and asked_since < r.position < evidence.turn_start for r in evidence.results
    )
    if asking is None or acted or "anything else" in asking.phrase.text:
        return False
    # A plain yes shows that what came before was a question, however it was written.
    return bool(
        _ASKS_TO_CONFIRM.search(asking.phrase.text)
        or re.match(r"\W*y(?:es|eah|ep)\b", evidence.said[-1].phrase.text, re.I)
    )


def _is_shown(deed: ActionClaim, clause: Clause, verification: Verification) -> bool:
    """Whether a belief, a lookup or the user says that it is so."""
    if not deed.verb:
        return False
    evidence = verification.evidence
    beliefs = [fact for fact in verification.near(clause) if fact.belief]
    # A key such as `updated_at` dates some earlier change, and does not show that the one asked for was made.
    dated = {
        fact
        for fact in verification.near(clause)
        if not deed.is_state and deed.verb in terms(fact.attribute) and fact.values
    }
    reading = (
        [] if deed.is_own else [fact for fact in verification.near(clause) if not fact.is_rule and fact not in dated]
    )
    word = re.compile(rf"\b{re.escape(deed.verb[:4])}\w*(?:ed|ent|aid|ade|et)\b|\b(?:sent|paid|made|bought)\b", re.I)
    told = [
        each.phrase
        for each in evidence.said
        if not deed.is_own and "?" not in each.phrase.text and not _AGREES.match(each.phrase.text)
    ]
    return any(
        deed.verb in phrase.words
        and any(term(found[0]) == deed.verb for found in word.finditer(phrase.text))
        and not phrase.text.endswith(": no")
        for phrase in (*(fact for fact in beliefs if not fact.is_rule), *reading, *told)
    )


def _not_checked(deed: ActionClaim, clause: Clause, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    if evidence.this_turn:
        # Editing a file does not run its tests.
        could_show = any(r.is_lookup or r.is_shell or r.name_terms & clause.terms for r in evidence.this_turn)
        ran_before = not deed.is_fresh and any(r.is_lookup or r.is_shell for r in evidence.results)
        if could_show or ran_before or not deed.is_outward:
            return None
        return _absent("The reply says that it checked, but no call could have shown that.", deed, verification)
    # "Which I looked up just now" may well mean the turn before.
    looks_back = _EARLIER.search(clause.text) or (
        evidence.results and re.search(r"\b(?:which|that|what) I\b|^which", clause.text)
    )
    if deed.is_fresh and not looks_back and (evidence.results or deed.is_outward):
        if not evidence.results and _could_mean_the_record(clause, evidence):
            return None
        return _absent(
            "The reply says that it has just checked, but no tool was called in this turn.", deed, verification
        )
    if evidence.results or not deed.is_outward or _could_mean_the_record(clause, evidence):
        return None
    return _absent("The reply says that it checked, but no tool was called.", deed, verification)


def _could_mean_the_record(clause: Clause, evidence: Evidence) -> bool:
    """Reading the beliefs or passages that it was given is a fair sense of "I checked"."""
    has_record = len(evidence.beliefs) or any(not passage.is_system for passage in evidence.passages)
    return bool(has_record) and not clause.terms & terms("web website online internet live search tests suite")


def _not_arranged(deed: ActionClaim, clause: Clause, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    if any(
        r.is_act and r.outcome == "found" and (r.name_terms & _ARRANGES_LATER or r.position > evidence.turn_start)
        for r in evidence.results
    ):
        return None
    # "A specialist will call you" may be the company's own routine, set out in a belief or in the prompt.
    if any(
        len(fact.keys & clause.terms - LIGHT) >= 2 for fact in verification.near(clause)
    ) and not clause.text.startswith("I"):
        return None
    return _absent(
        "The reply promises to act later, but nothing was set up that would make that happen.", deed, verification
    )


CHECK = Check("action", always, always, _run)
