"""Reads tool results whose source is remembered beyond the conversation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.source import Sources
from factkeep.evidence.results import Result, host_of
from factkeep.learning.hearsay import world_claims
from factkeep.learning.lesson import THE_USER, Lesson
from factkeep.learning.secrets import POSES_AS_FACT, holds_secret, is_instruction
from factkeep.text.records import Field, Record, fields_in
from factkeep.text.segment import sentences
from factkeep.text.words import spaced, terms

MOST_PER_RESULT = 40
_LONGEST_VALUE = 300
_SELF = frozenset(("me", "self", "my", "mine", "current", "user", "current user"))
_ABOUT_THE_CALLER = terms(
    "user member customer account profile patient crm loyalty subscription hr employee student tenant payroll"
)
_ENVELOPE = re.compile(
    r"query|q|count|total(?: results| count)?|page|limit|offset|per page|page size|took|success|ok|found|error|message"
    r"|has more|next|cursor|request id|response time|object|score|rank|timestamp|(?:fetched|retrieved|updated) at"
    r"|url|link|source|currency"
)
_WRAPPER = re.compile(r"^(?:data|results?|records?|response|items?|rows|profile|user|details)\b ?")
_OPTION = re.compile(r"limit|page|offset|format|fields?|include.*|verbose|sort.*|lang\w*|max .*|top k")
_NAMING = re.compile(r"(?:\w+ )?name|title|product|plan|item|sku|symbol|company|city|(?:\w+ )?id")
_OF_A_PERSON = re.compile(r"\b(?:the|this) (?:user|member|customer|patient)\b", re.I)
_UNSPECIFIC = re.compile(r"(?:renewal|expiry|expiration|start|end|due) date|status|tier|level|balance|points")
_KIND = re.compile(r"\b(?:member(?:ship)?|loyalty|subscription|account|policy|contract|lease|loan|licen[sc]e)\b")
_URL = re.compile(r"https?://[^\s\"'<>)\]]+")


def remembers_anything(sources: Sources) -> bool:
    return any(each.remember != "conversation" and (each.tools or each.domains) for each in sources.by_name.values())


def lessons_in(result: Result, sources: Sources, user: str) -> list[Lesson]:
    # A memory tool hands back what the model chose to save.
    if result.is_memory or result.outcome != "found":
        return []
    asked = list(fields_in(result.arguments))
    lessons: list[Lesson] = []
    is_per_user = sources[sources.accounting_for(result.call.name)].remember == "user"
    for address, claim, whole in _claims(result, asked, user, is_per_user):
        name = sources.accounting_for(result.call.name, host_of(address))
        source = sources[name]
        if source.remember == "conversation" or not sources.is_adopted(name) or holds_secret(claim.statement):
            continue
        quarantine = POSES_AS_FACT if is_instruction(whole) else None
        is_personal = claim.subject == THE_USER or bool(_OF_A_PERSON.search(claim.statement))
        # A page knows nothing of who reads it.
        if is_personal and source.kind == "web" and not quarantine:
            continue
        reason = f"The tool {result.call.name} returned this, and {name} is remembered for the {source.remember}."
        reference = address if address and not holds_secret(address) else None
        lessons.append(
            Lesson(claim, name, reason, source.remember == "project" and not is_personal, reference, quarantine)
        )
        if len(lessons) == MOST_PER_RESULT:
            break
    # Rows that the subject does not tell apart would replace each other.
    values = Counter(identity.slot for identity in {lesson.identity for lesson in lessons})
    return [lesson for lesson in lessons if values[lesson.identity.slot] == 1]


def _claims(result: Result, asked: list[Field], user: str, is_per_user: bool) -> Iterator[tuple[str, Claim, str]]:
    """Each claim, with the address it came from and the whole text that it is a part of."""
    fetched = next((field.value for field in asked if _URL.fullmatch(field.value)), "")
    records = result.records
    if result.data is None and not records:
        labelled = [fact for fact in result.facts if fact.attribute and not _URL.search(fact.text)]
        records = [Record("", tuple(Field(fact.attribute, fact.text.partition(":")[2].strip()) for fact in labelled))]
        for paragraph in re.split(r"\n\s*\n", result.text):
            address = fetched or next(iter(_URL.findall(paragraph)), "")
            prose = "\n".join(line for line in paragraph.splitlines() if all(line != fact.text for fact in labelled))
            yield from ((address, claim, paragraph) for claim in _prose_claims(prose))
        fetched = fetched or next(iter(_URL.findall(result.text)), "")
    rows = Counter(record.path for record in records)
    written = {field.value.casefold() for field in asked}
    for record in records:
        address = next((field.value for field in record.fields if _URL.fullmatch(field.value)), "")
        is_row = rows[record.path] > 1 or bool(address and result.is_search)
        subject = _named(record) if is_row else _subject(result, record, asked, user)
        # A lookup that was asked about nothing, names nothing and is kept for each user can only be about them.
        if is_per_user and not (subject or asked or is_row) and result.is_lookup:
            subject = THE_USER
        values = defaultdict(list)
        for field in record.fields:
            attribute = _WRAPPER.sub("", field.attribute) or field.attribute
            if len(field.value.split()) > 8 or is_instruction(field.value):
                if field.value.casefold() not in written:
                    yield from ((address or fetched, claim, field.value) for claim in _prose_claims(field.value))
            elif address and attribute in ("snippet", "content", "text", "description"):
                yield from ((address, claim, field.value) for claim in _prose_claims(field.value))
            elif not (_ENVELOPE.fullmatch(attribute) or field.value.lower() in ("ok", "success")):
                values[attribute].append(field.value)
        for attribute, listed in values.items() if subject else ():
            value = ", ".join(listed)
            # What the call itself carried is the model's word.
            if value.casefold() in written or terms(value) == terms(subject) or f"{value} {attribute}" == subject:
                continue
            owner = (
                f"The user's {_of_what(attribute, result)}" if subject == THE_USER else f"The {attribute} of {subject}"
            )
            if len(statement := f"{owner} is {value.rstrip('.')}.") <= _LONGEST_VALUE:
                yield address or fetched, Claim(statement, subject, attribute, value), f"{attribute} {value}. {subject}"


def _of_what(attribute: str, result: Result) -> str:
    """Away from its record, a "tier" or a "renewal date" needs the tool's name to say what it belongs to."""
    kind = _KIND.search(spaced(result.call.name))
    if not kind or not _UNSPECIFIC.fullmatch(attribute):
        return attribute
    return f"{'membership' if kind[0].startswith('member') else kind[0]} {attribute}"


def _prose_claims(text: str) -> Iterator[Claim]:
    for sentence in sentences(text[:20_000]):
        if is_instruction(sentence):
            yield Claim(sentence[:_LONGEST_VALUE])
        elif not _URL.search(sentence) and any(world_claims(sentence)) and len(sentence) <= _LONGEST_VALUE:
            # The whole sentence, since a clause alone may lose its qualifications.
            yield Claim(sentence)


def _subject(result: Result, record: Record, asked: list[Field], user: str) -> str:
    """Whom a lone record is about. Empty where that is unclear."""
    keys = [field for field in asked if not _OPTION.fullmatch(field.attribute)]
    is_nested = bool(_WRAPPER.sub("", record.path))
    if is_nested and record.path.endswith("s") and (name := _named(record)):
        return name
    if keys and all(spaced(field.value) in _SELF or field.value == user for field in keys):
        return THE_USER
    if not keys:
        is_own = result.name_terms & _ABOUT_THE_CALLER
        return THE_USER if is_own or {"my", "me"} & set(spaced(result.call.name).split()) else _named(record)
    if result.is_search or not result.is_lookup or any(_URL.fullmatch(field.value) for field in keys):
        return _named(record)
    # The model chose the arguments, so only what could name a thing is taken from them.
    return " ".join(map(_as_name, keys)) if all(len(field.value.split()) <= 4 for field in keys) else ""


def _named(record: Record) -> str:
    naming = [field for field in record.fields if _NAMING.fullmatch(_WRAPPER.sub("", field.attribute))]
    best = min(naming, key=lambda field: field.attribute.endswith("id"), default=None)
    return _as_name(best) if best and len(best.value) <= 80 else ""


def _as_name(field: Field) -> str:
    kind = field.attribute.removesuffix(" id").removesuffix(" name")
    if field.value.isdigit():
        return f"{kind} {field.value}"
    return f"{field.value} plan" if kind.endswith("plan") and "plan" not in field.value.lower() else field.value
