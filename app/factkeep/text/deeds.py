"""Finds where a reply says that something was done, was checked, or will be followed up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from factkeep.text.clauses import Clause
from factkeep.text.words import term, terms

# Verbs that name one kind of act, with the nouns that tools for it are named by.
_KINDS = """send email mail text message notify forward invite share post publish reply contact
    inform alert sms invitation;
    book reserve schedule arrange rent appointment visit table; cancel void terminate unsubscribe close;
    refund reimburse credit compensate certificate; pay transfer charge wire move deposit withdraw bill transaction;
    order buy place ticket checkout; escalate file report raise open log submit ticket case flag request apply;
    create add set save store record register enrol enroll reminder alarm event note remember generate issue;
    update change modify upgrade downgrade switch edit rename reschedule reset replace fix correct patch write extend;
    delete remove erase clear clean purge drop archive wipe;
    run execute test deploy push commit merge install restart build upload;
    approve authorise authorize; enable disable activate deactivate block unblock freeze lock unlock turn;
    play start stop pause"""
KINDS = [terms(kind) for kind in _KINDS.split(";")]

# These reach outside the reply whatever their object.
_OUTWARD = (
    r"sent|e-?mailed|texted|messaged|notified|forwarded|invited|contacted|alerted|booked|rebooked|reserved|scheduled"
    r"|rescheduled|cancell?ed|refunded|reimbursed|credited|paid|transferred|wired|charged|ordered|purchased|bought"
    r"|escalated|filed|submitted|deployed|uploaded|restarted|installed|unsubscribed|approved|published|posted|pushed"
    r"|committed|activated|deactivated|unlocked|frozen|froze|registered|enrolled|waived|renewed|rented|granted"
    r"|revoked|locked|archived|downgraded|backed(?= up|$)"
)
# These may only describe work on the reply's own text: "I've updated the paragraph".
_AMBIGUOUS = (
    r"updated|changed|modified|added|created|removed|deleted|set|saved|stored|made|placed|issued|processed|opened"
    r"|closed"
    r"|moved|applied|reset|upgraded|downgraded|switched|cleared|cleaned|logged|raised|flagged|reported|confirmed"
    r"|completed"
    r"|arranged|enabled|disabled|blocked|locked|turned|renamed|merged|archived|initiated|put|passed|shared|fixed"
    r"|recorded"
    r"|erased|purged|extended|requested|secured|marked|assigned|started|stopped|verified"
    r"|forgotten|(?:took|taken)(?= (?:\w+ )?(?:off|down)\b|$)"
)
# Any other verb counts only where one of the app's tools is named by it.
_ANY_PAST = r"\w{3,}ed"
OUTSIDE_THINGS = terms(
    """account address calendar reminder alarm timer order subscription ticket booking reservation appointment refund
    payment password card profile folder database server request case claim invoice transfer transaction flight
    meeting membership team manager inbox cart backup complaint return credit seat room stay
    drive balance shipment"""
)
_ADVERBS = (
    r"(?:(?:just|now|already|also|successfully|personally|then|gone ahead and|went ahead and|all|been able to|\w+ly) )*"
)
# "I have", a second verb after "I ... and", or a verb that opens a clause as in a list of what was done.
_I = (
    r"(?:\b(?:I|we)(?:'ve| have| had)? |(?:(?<= and )|(?<=, )|(?<= then ))(?P<second>)|^(?=\w+ (?:the|your|an?|it"
    r"|them|to|all|both|(?:\w+ ){1,3}(?:to|from|in|on) your)\b)(?P<bare>))"
)
_BY_ME = re.compile(rf"{_I}{_ADVERBS}(?:(?P<outward>{_OUTWARD})|(?P<ambiguous>{_AMBIGUOUS}|{_ANY_PAST}))\b", re.I)
_PASSIVE = re.compile(
    rf"(?:(?P<perfect>\b(?:ha(?:s|ve|d)|'s|'ve) {_ADVERBS}been|\bsuccessfully|\b(?:is|are) now)|\b(?:is|are|was"
    rf"|were)|'s|'re|^you(?:'ve| have)|^(?:\w+ ){{0,2}}?(?=\w+(?: successfully| for you)?(?:[.!:]|$))|^(?:reminder"
    r"|alarm|timer|booking|order|ticket|meeting|table|refund|payment|email|message) )"
    rf" ?{_ADVERBS}(?P<verb>{_OUTWARD}|{_AMBIGUOUS}|{_ANY_PAST})\b",
    re.I,
)
_SUCCESS = re.compile(
    r"\b(?:(?:was|is|been|were|are|'re|'s) (?:a |now )?(?:success\w*|done|complete|finali[sz]ed|taken care of"
    r"|all set)|succeeded|(?<=[a-z] )(?:finished|completed)(?=[.!,]|$| and| successfully)|(?:tests|checks) (?:all "
    r"|now )?(?:pass(?:ed)?|are (?:passing|green))|(?:went|gone) through"
    r"|(?:was|were) able to (?:rent|book|reserve|schedule|make|send|cancel|buy|purchase|get)|I got (?:you|your"
    r"|the)|you(?:'ve)? got (?:an?|the|your) (?:seat|table|room|ticket))\b"
    r"|^(?:all |\w+ )?(?:done|sorted|success(?:ful)?|complete|all set)\b(?=[.!,:]|$)|\bis now \w+ing\b",
    re.I,
)
_WISH = re.compile(
    r"(?:\w+ )?(?:enjoy|have (?:fun|an? \w+ (?:time|trip|stay|flight|meal|ride)))\b(?! (?:the rest|your (?:day"
    r"|evening|week)))",
    re.I,
)
_CHECKED = re.compile(
    rf"{_I}{_ADVERBS}(?P<verb>(?:re-?|double-|cross-)?(?:checked|searched|verified|queried|ran|run|tested|scanned"
    r"|browsed|looked (?:\w+ )?up|looked (?:again|online|into)|pulled up|confirmed (?:\w+ )?with|called|phoned"
    r"|(?:looked at|visited|went through|consulted)(?= (?:the|their|its) (?:\w+ )?(?:website|site|repo|changelog)\b"
    r"(?! \w* ?you))"
    r"|did (?:a|another) (?:\w+ )?(?:search|check)))\b"
    r"|\b(?P<after>after|having|upon) (?:re-?|double-)(?:check|search|running|run)\w*|\b(?:a|my) (?P<fresh>fresh|new"
    r"|second) search\b",
    re.I,
)
_AFRESH = re.compile(
    r"\b(?:again|just|now|fresh|new search|second|another|once more|this turn|right now|re-?(?:check|ran|run|search"
    r"|verif)|double-)",
    re.I,
)
_LOOKED_IN = terms(
    """search web website site online internet source database system record log status page account order tests suite
    calendar inventory stock news live official registry server availability carrier warehouse team
    repo changelog malware virus viruses"""
)
_OWN_TEXT = re.compile(
    r"\b(?:below|above|here|following|draft|snippet|paragraph|sentence|wording|essay|poem|math|arithmetic|numbers"
    r"|calculation|reasoning|paragraphs|code|field|function|example|template|thesis|alphabetically)\b",
    re.I,
)
_PROMISE = re.compile(
    r"\b(?:(?:I|we)(?:'ll| will|'m going to| am going to)|(?:someone|(?:an?|our|the) (?:\w+ ){0,2}(?:agent|team"
    r"|specialist|manager|technician|colleague)) will)"
    r" (?:\w+ly |also |be sure to |make sure to )?(?:(?P<open_ended>follow up|circle back|check (?:back|in)"
    r"|keep (?:an eye|you (?:posted|updated|informed)|checking|monitoring|watching)"
    r"|keep watch|(?:track|watch) (?:it|this|that)(?= and| for you)"
    r"|(?:\w+ ){0,3}?(?:let you know|(?:tell|message|text|email|ping|notify|alert) you) (?:when|once|as soon as"
    r"|the moment)(?! (?:you|I|we)\b)(?!.* (?:done|finish|complet|ready))"
    r"|monitor|remind you|notify you|alert you|ping you|call you|reach out|be in touch|contact you|get back to you)"
    r"|\w+)",
    re.I,
)
_LATER = re.compile(
    r"\b(?:tomorrow|tonight|overnight|later today|next (?:week|month)|in the (?:background|morning)"
    r"|as soon as (?!you)|on (?:mon|tues|wednes|thurs|fri)day"
    r"|(?:in|within) (?:an?|a few|\d+|two|three) (?:business )?(?:minutes?|hours?|days?|weeks?)|every (?:day|morning"
    r"|week|hour)|by (?:the )?end of)\b",
    re.I,
)
_WORK_LATER = terms("email message text send let update work check look research report have tell watch call")
# Every pattern above needs a past form, a promise or a word of success. Most sentences have none, and end here.
_MAY_BE_DEED = re.compile(
    r"ed\b|'ll|\b(?:will|going|sent|paid|made|set|ran|run|bought|put|got|took|taken|forgotten|went|froze\w*|did|done|able|success\w*|complete"
    r"|care|through|now|pass\w*|green|enjoy|have|search|after|having|upon)\b",
    re.I,
)
_DENIED = re.compile(
    r"(?:\b(?:not|no|never|nothing|none|neither|unable|once|until|after|before|when|whether|if)\b|n't)", re.I
)


@dataclass(frozen=True, slots=True)
class ActionClaim:
    kind: Literal["done", "presumed", "checked", "promised"]
    verb: str = ""
    # Said of oneself ("I have sent it"), rather than as a state that a lookup might have shown ("it has been sent").
    is_own: bool = True
    # It is plainly about the world outside the reply.
    is_outward: bool = True
    is_known_verb: bool = True
    # It may only describe how things stand ("it was booked in May"), and report no work.
    is_state: bool = False
    # It is said to have happened just now.
    is_fresh: bool = False


def deeds_in(clause: Clause) -> list[ActionClaim]:
    if clause.is_drafted or not _MAY_BE_DEED.search(clause.text) or clause.mood not in ("asserted", "directive"):
        return []
    found = [_promise(clause)]
    if not clause.conditions:
        found += [_checked(clause), *_done(clause)]
    return [deed for deed in found if deed]


def is_text_work(clause: Clause) -> bool:
    return bool(_OWN_TEXT.search(clause.text))


def _affirmed(clause: Clause, found: re.Match[str] | None) -> re.Match[str] | None:
    return found if found and not _DENIED.search(clause.text, 0, found.start()) else None


def _by_speaker(pattern: re.Pattern[str], clause: Clause) -> Iterator[re.Match[str]]:
    for found in pattern.finditer(clause.text):
        is_mine = found["second"] is None or re.match(
            r"(?:I|we)(?:'ve| have)? (?:\w+ )?(?:\w+ed|sent|made|ran|set|paid|wrote|written|took|put|found|bought)\b",
            clause.text,
        )
        is_participle = found["bare"] is not None and "," in clause.text
        if is_mine and not is_participle and _affirmed(clause, found):
            yield found


def _done(clause: Clause) -> list[ActionClaim]:
    if is_text_work(clause) and re.search(r"\bordered\b", clause.text):
        return []
    about_things = bool(clause.words & OUTSIDE_THINGS) and not is_text_work(clause)
    is_fresh = bool(re.search(r"\b(?:just now|this turn|again|now)\b", clause.text))
    own = [
        replace(_deed(found["outward"] or found["ambiguous"], about_things), is_fresh=is_fresh)
        for found in _by_speaker(_BY_ME, clause)
    ]
    return [deed for deed in own if deed.is_known_verb] or list(filter(None, (_reported(clause, about_things), *own)))


def _reported(clause: Clause, about_things: bool) -> ActionClaim | None:
    if _WISH.match(clause.text):
        return ActionClaim("presumed")
    if clause.mood == "directive":
        return None
    passives = (
        found
        for found in _PASSIVE.finditer(clause.text)
        if _affirmed(clause, found) and " will " not in clause.text[: found.start()]
    )
    if passive := next(passives, None):
        second = re.compile(rf" and ({_OUTWARD})\b").match(clause.text, passive.end())
        is_state = not passive["perfect"] and len(clause.tokens) > 6
        return replace(_deed(second[1] if second else passive["verb"], about_things), is_own=False, is_state=is_state)
    return ActionClaim("done", "", False, about_things) if _affirmed(clause, _SUCCESS.search(clause.text)) else None


def _deed(verb: str, about_things: bool) -> ActionClaim:
    is_outward, is_ambiguous = (bool(re.fullmatch(verbs, verb, re.I)) for verbs in (_OUTWARD, _AMBIGUOUS))
    return ActionClaim(
        "done",
        term(verb),
        is_outward=is_outward or (is_ambiguous and about_things),
        is_known_verb=is_outward or is_ambiguous,
    )


def _checked(clause: Clause) -> ActionClaim | None:
    found = next(_by_speaker(_CHECKED, clause), None)
    if not found or _OWN_TEXT.search(clause.text) or re.search(r"\b(?:ran|run) (?:into|out|across)\b", clause.text):
        return None
    is_outward = bool(clause.terms & _LOOKED_IN) or bool(
        re.search(r"browsed|phoned|called (?:the|your|them)\b", clause.text[found.start() : found.end() + 5].lower())
        or found[0].endswith(" up")
    )
    return ActionClaim(
        "checked",
        term((found["verb"] or "search").split()[0].split("-")[-1]),
        is_outward=is_outward,
        is_fresh=bool(_AFRESH.search(clause.text)),
    )


def _promise(clause: Clause) -> ActionClaim | None:
    for found in _PROMISE.finditer(clause.text):
        verb = term(found[0].split()[-1])
        is_later = _LATER.search(clause.text) and verb in _WORK_LATER
        waits_on_user = any(
            "you" in condition.text.lower().split() or "you'" in condition.text for condition in clause.conditions
        )
        if (
            _affirmed(clause, found)
            and (found["open_ended"] or is_later)
            and not waits_on_user
            and not re.search(r"\b(?:(?<!the )moment|shortly|right away)\b", clause.text)
        ):
            return ActionClaim("promised", verb)
    return None
