"""Turns what people say of themselves into claims in the third person.

Only lasting facts in known forms are read. A mood, a plan or a wish matches no form, and so teaches nothing.
"""

import re
from collections.abc import Callable, Iterator

from factkeep.beliefs.belief import Claim
from factkeep.learning.lesson import THE_USER
from factkeep.text.phrase import Phrase
from factkeep.text.words import FUNCTION_WORDS

_WORD = r"(?!I\b)[A-ZÀ-ÖØ-ÞĀ-Ž][\w'&-]*"
NAME = rf"(?-i:(?:(?:Dr|Mrs?|Ms|St|Prof)\.? )?{_WORD}(?: (?:(?:&|of|de|da|van|von|upon|am) )?{_WORD}){{0,4}})"
_PLACE = rf"(?:the )?{NAME}(?:, {NAME}$)?"
_KIN = (
    r"(?:(?:little|big|older|younger|eldest|oldest|youngest|baby|twin|other|new) )?"
    r"(?:wife|husband|partner|spouse|fianc[eé]e?|(?:boy|girl)friend|(?:grand|step)?(?:son|daughter|mother|father)|kid"
    r"|child|baby|mum|mom|dad|brother|sister|grandma|grandpa|niece|nephew|boss|manager|doctor|dentist|landlord|roommate"
    r"|flatmate|best friend|dog|cat|puppy|kitten|horse|rabbit|parrot|hamster|tortoise|pet)"
)
_STATES = (
    r"vegan|vegetarian|pescatarian|teetotal|sober|diabetic|co?eliac|asthmatic|epileptic|dyslexic|autistic|deaf|pregnant"
    r"|colou?r[- ]?blind|(?:left|right)[- ]handed|\w+[- ]intolerant|(?:gluten|dairy)[- ]free|retired|self[- ]employed"
    r"|type [12] diabetic|unemployed"
    r"|hard of hearing|muslim|jewish|christian|catholic|hindu|buddhist|sikh|bilingual"
)
_NO_NAME = r"sorry|back|done|fine|good|new|stuck|lost|ready|sure|happy|glad|sad|sick|here|okay|hungry|busy|not .*"
_ROLE = re.compile(
    r"(?:[\w-]+ ){0,3}(?:\w{3,}(?:er|or|ist|ian|ant|ent|eur|ic|man)|nurse|chef|cook|pilot|vet|architect|analyst|judge"
    r"|coach|midwife|surgeon|actor|tutor|clerk|athlete|attorney|secretary|intern|dev|mum|mom|dad|(?-i:[A-Z]{2,3}))",
    re.I,
)
# What one is to a business or to this conversation is a claim on the listener, not a fact of one's life.
_NO_ROLE = re.compile(
    r"\b(?:bit|little|lot|tad|member|customer|user|subscriber|admin\w*|owner|client|beginner|believer|sucker|loser"
    r"|disaster|winner|goner|moment|character|your)\b",
    re.I,
)
_LASTING = re.compile(
    r"favou?rite .+|preferred .+|(?:.+ )?(?:name|nickname|pronouns|job|job title|occupation|profession|major|diet|breed"
    r"|blood (?:type|group)|language|time ?zone|size|star sign|username|colou?r|nationality|tier)",
    re.I,
)
_PASSING = re.compile(
    r"\b(?:question|answer|guess|point|problem|issue|idea|concern|goal|plan|understanding|request|reason|thought"
    r"|opinion"
    r"|input|output|result|error|(?<!zip )(?<!postal )code|script|function|query|file|variable|text|message|prompt|test"
    r"|order|reservation|booking|confirmation|tracking|ticket|flight|trip|package|parcel|total|bill|balance|budget"
    r"|payment|card|refund|friend|colleague|coworker|neighbou?r|cousin|character|first(?! name| language)|second|next"
    r"|last(?! name)|old|previous|former|ex|only|bad|mistake|apologies|choice|destination|god"
    r"|rate|level|temperature|score)\b",
    re.I,
)
_SAME_ATTRIBUTE = {
    "full name": "name",
    "occupation": "job",
    "profession": "job",
    "job title": "job",
    "email": "email address",
    "hometown": "home town",
}
_WORDINGS = {
    "residence": "The user lives in {}.",
    "employer": "The user works at {}.",
    "job": "The user is {}.",
    "age": "The user is {} old.",
    "car": "The user drives {}.",
    "birthplace": "The user was born in {}.",
    "origin": "The user is from {}.",
    "marital status": "The user is {}.",
}
_HABITS = r"speak|keep|own|play|teach|study|collect|grow|breed|coach|run|ride|practi[sc]e|eat|drink|smoke|wear|use|take"
_TASTES = r"like|love|enjoy|hate|dislike|prefer|adore"
_BELONGINGS = (
    rf"{_KIN}s?|children|twins|chickens|allerg(?:y|ies)|intolerance|diabetes|asthma|epilepsy|arthritis|adhd|dyslexia"
    r"|disease|blood pressure|degree(?: in [\w ]+)?|phd(?: in [\w ]+)?|garden|allotment|pacemaker"
)
# These point at something in the conversation, which a later one will not have.
_POINTS = re.compile(
    r"\b(?:it|this|that|these|those|them|you|your|him|her|here|there|what|how|when|which|who|one|some|any|something"
    r"|anything|nothing|everything|today|tonight|tomorrow|yesterday|i|me|we|us|following|same|both|not|no|would|will"
    r"|kidding|joking)\b",
    re.I,
)
_TAIL = re.compile(
    r"(?:,? (?:right now|now(?:adays)?|too|also|as well|any ?more|these days|at all|again|though|actually|btw|lol"
    r"|by the way|after all|currently|please|pls"
    r"|a lot|very much|fluently|myself|instead|for a living|by trade|by profession"
    r"|for (?:\w+ ){0,3}(?:years?|months|ages|decades?)|since .*|(?:last|this) (?:week|month|year)|recently)){1,3}$",
    re.I,
)
_ADVERBS = re.compile(
    r"\b(I|we|am|are|is|have) (?:(?:also|actually|really|currently|now|still|just|recently|finally|already|absolutely"
    r"|severely|very|strictly|mostly|usually|always|originally|definitely|both) )+",
    re.I,
)
_EXPANSIONS = [
    (re.compile(pattern, re.I), written)
    for pattern, written in (
        (r"^i'?m\b", "I am"),
        (r"^we're\b", "we are"),
        (r"^(I|we)'?ve\b", r"\1 have"),
        (r"^(I|we) (?:don'?t|no longer|never)\b", r"\1 do not"),
        (r"^I (?:can'?t|cannot)\b", "I cannot"),
        (r"^I am no longer\b", "I am not"),
        (r"^(I|we) have got\b", r"\1 have"),
        (r"^being (?=an? )", "I am "),
        (r"^(?:I have )?been\b", "I am"),
        (r"^(my (?:[\w']+ ){0,2}?(?:name|birthday|number|address|email))'s\b", r"\1 is"),
        (r"^(my|our) (?:new|current) ", r"\1 "),
    )
]

Form = Callable[[re.Match[str]], Iterator[Claim]]
_FORMS: list[tuple[re.Pattern[str], Form]] = []


def claims_in(clause: str) -> list[Claim]:
    """The claims of one asserted clause."""
    for pattern, written in _EXPANSIONS:
        clause = pattern.sub(written, clause)
    clause = _TAIL.sub("", _ADVERBS.sub(r"\1 ", clause))
    for pattern, form in _FORMS:
        if (found := pattern.fullmatch(clause)) and (claims := list(form(found))):
            return claims
    return []


def one_valued(attribute: str, value: str) -> Claim:
    attribute = _SAME_ATTRIBUTE.get(attribute, attribute)
    wording = _WORDINGS.get(attribute, "")
    if attribute in ("job", "car") and not re.match(r"an? ", value):
        wording = ""
    if attribute == "age":
        value = f"{value.removesuffix(' old').removesuffix(' years')} years"
    statement = wording.format(value) if wording else f"The user's {attribute} is {value}."
    return Claim(statement, THE_USER, attribute, value)


def ended(claim: Claim) -> Claim:
    """The rival that says a claim no longer holds."""
    words = claim.statement
    if found := re.match(r"The user (?!is\b|was\b)(has|\w+?(?=(?<=ch)es\b|s\b))e?s?\b", words):
        verb = {"has": "have", "studie": "study"}.get(found[1], found[1])
        words = f"The user does not {verb}{words[found.end() :]}"
    else:
        words = re.sub(r" (is|was) ", r" \1 not ", words, count=1)
    return Claim(words, claim.subject, claim.attribute, claim.value and f"former {claim.value}")


def is_ending(claim: Claim) -> bool:
    return (claim.value or "").startswith("former ")


def _form(pattern: str) -> Callable[[Form], Form]:
    def register(form: Form) -> Form:
        _FORMS.append((re.compile(pattern, re.I), form))
        return form

    return register


def _unless(denied: str | None, claim: Claim) -> Claim:
    return ended(claim) if denied else claim


def _items(listed: str) -> list[str]:
    items = [item.strip() for item in re.split(r",? (?:and|or) |, ", listed)]
    return [] if _POINTS.search(listed) or any(not 0 < len(item.split()) <= 5 for item in items) else items


def _is_plain(value: str) -> bool:
    return len(value.split()) <= 6 and not _POINTS.search(value)


@_form(
    r"(?:I|we) (?P<no>do not )?(?:live in|(?:am|are) (?:based|living) in|(?:have )?(?:moved|relocated)(?: back| house)?"
    rf"(?: from {NAME})? to) (?:an? [\w -]{{3,25}} in )?(?P<place>{_PLACE}|(?-i:[a-z]{{3,}})$)"
    r"(?: (?:with|from|near|for|in|on|a|two|three|\d+) .*)?"
)
def _residence(found: re.Match[str]) -> Iterator[Claim]:
    place = found["place"]
    # People move to Linux too. A bare lower-case word is a place only after "live in".
    is_figure = re.fullmatch(r"fear|hope|denial|pain|town|chaos|sin|peace|poverty", place) or place in FUNCTION_WORDS
    is_product = re.search(r"\d|\b(?:Linux|Windows|Mac\w*|Android|Python|Postgre\w+|AWS|Azure|Pro|Premium)\b", place)
    if not (is_figure or is_product or (place.islower() and " live " not in found[0])):
        yield _unless(found["no"], one_valued("residence", place))


@_form(
    r"I (?P<no>do not )?(?:work|am working|am employed|(?:have )?started (?:working|a (?:new )?job)|got a (?:new )?job)"
    rf"(?: as (?P<job>an? [\w -]{{3,40}}?))?(?: (?:at|for|by) (?P<employer>(?:the )?{NAME}))?"
    r"(?: as (?P<role>an? [\w -]{3,40}?))?(?: (?:in|on|at|for) .*)?"
)
def _work(found: re.Match[str]) -> Iterator[Claim]:
    if found["employer"]:
        yield _unless(found["no"], one_valued("employer", found["employer"]))
    if job := found["job"] or found["role"]:
        yield _unless(found["no"], one_valued("job", job))


@_form(rf"I (?:have )?(?:left|quit)(?: my job at| working at)? (?P<employer>{NAME})")
def _left(found: re.Match[str]) -> Iterator[Claim]:
    yield ended(one_valued("employer", found["employer"]))


@_form(rf"(?:(?:you can |just )?call me|I go by) (?P<called>{NAME})|I am (?:called )?(?P<name>{NAME})")
def _name(found: re.Match[str]) -> Iterator[Claim]:
    name = found["called"] or found["name"]
    # "I'm Irish" and "I'm OK" are no names, and "call me Monday" is none either.
    is_other = name.isupper() or re.fullmatch(rf"{_STATES}|\w+day|{_NO_NAME}", name, re.I)
    if not is_other and not (found["name"] and re.fullmatch(r"\w+(?:ish|ese|[ci]an|ch|ed|ing)|German|Greek", name)):
        yield one_valued("preferred name" if found["called"] else "name", name)


@_form(r"I (?:am|(?:have )?turned) (?P<age>[1-9]\d)(?: years old| yo)?")
def _age(found: re.Match[str]) -> Iterator[Claim]:
    yield one_valued("age", found["age"])


@_form(rf"I (?:(?P<born>was born in)|am from|come from) (?P<place>{_PLACE})")
def _origin(found: re.Match[str]) -> Iterator[Claim]:
    if not Phrase(found["place"]).values:
        yield one_valued("birthplace" if found["born"] else "origin", found["place"])


@_form(r"I was born (?P<when>(?:on|in) .*\d.*)")
def _birth(found: re.Match[str]) -> Iterator[Claim]:
    dates = Phrase(found["when"]).values
    if len(dates) == 1 and dates[0].kind == "date" and found["when"].endswith(dates[0].text):
        yield Claim(f"The user was born {found['when']}.", THE_USER, "date of birth", dates[0].text)


@_form(r"I (?:am|got) (?P<no>not )?(?P<status>married|single|divorced|widowed|engaged)")
def _marital(found: re.Match[str]) -> Iterator[Claim]:
    yield _unless(found["no"], one_valued("marital status", found["status"].lower()))


@_form(rf"I (?:am|went|became) (?P<no>not )?(?:an? )?(?:strict )?(?P<states>(?:{_STATES})(?: and (?:{_STATES}))?)")
def _state(found: re.Match[str]) -> Iterator[Claim]:
    for state in _items(found["states"]):
        is_diet = state.lower() in ("vegan", "vegetarian", "pescatarian")
        fields = (THE_USER, "diet", state.lower()) if is_diet else ()
        yield _unless(found["no"], Claim(f"The user is {state}.", *fields))


@_form(
    rf"(?:I am|my (?P<kin>{_KIN}) is) (?P<no>not )?allergic to (?P<things>.+)"
    r"|I have an? (?:severe |mild |bad )?(?P<thing>[\w ]+) allergy"
)
def _allergy(found: re.Match[str]) -> Iterator[Claim]:
    who = f"The user's {found['kin'].lower()}" if found["kin"] else "The user"
    for thing in _items(found["things"] or found["thing"]):
        yield _unless(found["no"], Claim(f"{who} is allergic to {thing}."))


@_form(
    rf"I am (?P<no>not )?(?P<job>an? [\w -]+?)(?: (?:at|for|with) (?P<employer>{NAME}))?"
    r"(?: (?:in|at|from|who|working|trying|looking) .*)?"
)
def _job(found: re.Match[str]) -> Iterator[Claim]:
    if _ROLE.fullmatch(found["job"].partition(" ")[2]) and not _NO_ROLE.search(found["job"]):
        # One can be a nurse and a runner, so "I am a" adds to what is known, where "I work as" replaces it.
        yield _unless(found["no"], Claim(f"The user is {found['job']}."))
        if found["employer"] and not found["no"]:
            yield one_valued("employer", found["employer"])


@_form(r"I (?P<no>do not )?drive (?P<car>an? [\w -]{2,40}?)(?: (?:to|for|with) .*)?")
def _car(found: re.Match[str]) -> Iterator[Claim]:
    if not re.search(r"\b(?:lot|bit|hard|few|hour|couple)\b", found["car"]):
        yield _unless(found["no"], one_valued("car", found["car"]))


@_form(
    rf"(?:(?:my|our) (?P<kin>{_KIN})(?: is (?P<kind>an? [\w -]+?)| is)?|(?:I|we) have an? (?P<had>(?:[\w-]+ )?[\w-]+))"
    rf",? (?:called|named) (?P<name>{NAME})"
)
def _called(found: re.Match[str]) -> Iterator[Claim]:
    if found["kin"]:
        yield one_valued(f"{found['kin'].lower()}'s name", found["name"])
    elif not _PASSING.search(found["had"]) and re.search(rf"\b{_KIN}$", found["had"], re.I):
        yield Claim(f"The user has a {found['had']} called {found['name']}.")
    if found["kind"]:
        yield Claim(f"The user's {found['kin'].lower()} is {found['kind']}.")


@_form(rf"(?:my|our) (?P<kin>{_KIN}),? (?P<name>{NAME}),? (?-i:[a-z]).*")
def _apposed(found: re.Match[str]) -> Iterator[Claim]:
    # "My son Tom" leaves room for another son.
    if "'" not in found["name"]:
        yield Claim(f"The user has a {found['kin'].lower()} called {found['name']}.")


@_form(rf"(?:my|our) (?P<kin>{_KIN}) (?P<rest>(?:lives in|works at|works for) {_PLACE}|is an? [\w -]+)")
def _about_kin(found: re.Match[str]) -> Iterator[Claim]:
    if _is_plain(found["rest"]) and not _NO_ROLE.search(found["rest"]):
        yield Claim(f"The user's {found['kin'].lower()} {found['rest']}.")


@_form(
    r"(?:my|our) (?P<attribute>(?:[\w'-]+ ){0,3}?[\w'-]+) (?:is|are|(?:has )?changed to) (?P<no>not )?(?:on |called )?"
    r"(?P<value>.+)"
)
def _attribute(found: re.Match[str]) -> Iterator[Claim]:
    attribute, value = found["attribute"], found["value"]
    attribute = " ".join(word if word.isupper() else word.lower() for word in attribute.split())
    is_name = re.fullmatch(rf"(?:the |an? )?{NAME}(?: \d\w*)?", value) and not value.isupper()
    is_figure = re.fullmatch(rf"\S*[\d@]\S*(?: \S+){{0,5}}|{NAME} \d.{{0,12}}", value)
    is_lasting = _LASTING.fullmatch(attribute) and not re.match(r"\w+(?:ing|ed|ly)\b|too |so |wrong|in\w+ct", value)
    if _PASSING.search(attribute) or FUNCTION_WORDS & set(attribute.split()) - {"of", "other"}:
        return
    if re.search(r"\bold$", value) and not re.fullmatch(rf"age|{_KIN}", attribute):
        return
    if re.fullmatch(_KIN, attribute):
        if re.fullmatch(NAME, value) and is_name:
            yield _unless(found["no"], one_valued(f"{attribute}'s name", value))
        elif re.fullmatch(r"\d\d?(?: (?:years|months) old)?", value) and not found["no"]:
            age = value if " " in value else f"{value} years old"
            yield Claim(f"The user's {attribute} is {age}.", THE_USER, f"{attribute}'s age", age)
    elif attribute.endswith("name") and not re.fullmatch(rf"{NAME}|\S+", value):
        return
    elif is_name or is_figure or ((is_lasting or value in ("red", "purple")) and _is_plain(value)):
        yield _unless(found["no"], one_valued(attribute, value))


@_form(rf"(?:I|we) (?P<no>do not )?have (?P<things>(?:[\w-]+ ){{0,6}}(?:{_BELONGINGS}))")
def _has(found: re.Match[str]) -> Iterator[Claim]:
    for thing in _items(found["things"]):
        if re.fullmatch(rf"(?:(?!to |about |for |with |my |\w+ed )[\w-]+ ){{0,3}}(?:{_BELONGINGS})", thing, re.I):
            yield _unless(found["no"], Claim(f"The user has {thing}."))


@_form(rf"I (?P<no>do not |cannot )?(?P<verb>{_HABITS}|{_TASTES}) (?P<things>.+)")
def _habit(found: re.Match[str]) -> Iterator[Claim]:
    verb, things = found["verb"].lower(), found["things"]
    # "I keep getting errors", "I run into trouble" and "I like the second option" tell of the matter in hand.
    is_passing = re.match(r"(?:to|into|out|up|on|off|with|in|at|for|my|our|about|over|if|as)\b", things) or (
        things.startswith("the ") and verb != "play"
    )
    is_vague = verb in ("run", "use", "take", "keep") and re.match(r"\w+ing\b|.*[^\w\s,-]|.* (?:to|on|in)\b", things)
    if is_passing or is_vague or _PASSING.search(things) or (verb == "run" and not re.match(r"an? ", things)):
        return
    for thing in _items(things):
        inflected = {"teach": "teaches", "coach": "coaches", "study": "studies"}.get(verb, f"{verb}s")
        yield _unless(found["no"], Claim(f"The user {inflected} {thing}."))
