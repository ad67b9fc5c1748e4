"""Words reduced to comparable terms: no case, no inflection, one term for close synonyms."""

import re
from functools import lru_cache

import Stemmer

from factkeep.pace import keep_time

WORD = re.compile(r"(?:check|sign|log|drop|pick|set)[- ](?:in|out|off|up)\b|[^\W_]+(?:['’][^\W_]+)*", re.I)

AUXILIARIES = frozenset(
    """am is are was were be been being has have had having do does did will would shall should can could may might
    must cannot isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't won't wouldn't can't couldn't
    shouldn't mustn't""".split()
)
PREPOSITIONS = frozenset(
    """of in on at to for from by with within into onto about around over under per via as than through during upon
    across along among between after before until till since up out off down""".split()
)
FUNCTION_WORDS = (
    AUXILIARIES
    | PREPOSITIONS
    | frozenset(
        """a an the this that these those it its itself they them their theirs he him his she her hers we us our ours
        i me my mine you your yours myself yourself themselves himself herself there here and or but nor so yet if then
        because while when where which who whom whose what why how whether not no never any some each every all both
        either neither such same other another own also too very just only even still already now currently actually
        really quite rather simply indeed however though although therefore thus well yes yeah ok okay sure please
        more most less much many few lot let unfortunately sadly certainly definitely exactly right today etc
        approximately roughly nearly almost else again ever something anything nobody nothing none""".split()
    )
)
# These are words in other languages too, so they are no sign of English.
_ONLY_ENGLISH = FUNCTION_WORDS - set(
    "a an in on no me so do to as i he am was will has her us per via also all".split()
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nothing|cannot|without|unable)\b|n['’]t\b|\bnon-?(?=\w)", re.I
)
_CONTRACTION = re.compile(r"'(?:s|re|ve|ll|d|m)$")
_IRREGULAR = dict(
    pair.split(":")
    for pair in """bought:buy sold:sell paid:pay sent:send made:make ran:run won:win lost:lose held:hold took:take
    taken:take gave:give given:give got:get built:build began:begin begun:begin met:meet left:leave wrote:write
    written:write spoke:speak spoken:speak told:tell said:say kept:keep went:go gone:go came:come flew:fly flown:fly
    children:child people:person men:man women:woman died:die dies:die dead:die death:die born:birth slept:sleep
    cancelled:cancel cancelling:cancel cancellation:cancel chose:choose chosen:choose grew:grow spent:spend
    saw:see seen:see knew:know known:know led:lead became:become taught:teach brought:bring""".split()
)
_SYNONYMS = """price cost fee charge fare priced; weight weigh; open opening; close shut shuts; start begin; end finish;
    allow permit; buy purchase acquire acquisition; founded established; call name; maximum max; minimum min;
    deliver delivery; headquarters headquartered based; vacation holiday;
    depart departure; arrive arrival; register registration; allergy allergic; film movie;
    reserve reservation book; bag baggage luggage; renew renewal; pay payment; expire expiry expiration"""

# Every empty set would otherwise take 200 bytes of its own.
_NO_TERMS = frozenset[str]()
_stemmer = Stemmer.Stemmer("english", 0)
_CANONICAL: dict[str, str] = {
    _stemmer.stemWord(word): _stemmer.stemWord(group.split()[0])
    for group in _SYNONYMS.split(";")
    for word in group.split()
}


def plain(word: str) -> str:
    """Lower case, without a possessive or contracted verb."""
    return _CONTRACTION.sub("", word.lower().replace("’", "'"))


@lru_cache(maxsize=40_000)
def term(word: str) -> str:
    """The comparable form of a word, or "" for one that carries no topic."""
    lower = plain(word)
    if lower in FUNCTION_WORDS and word not in ("US", "IT", "WHO", "May"):
        return ""
    root = stem(word)
    return _CANONICAL.get(root, root)


def stem(word: str) -> str:
    """Without case or inflection, but apart from its synonyms."""
    lower = plain(word).replace("-", "").replace(" ", "")
    return str(_stemmer.stemWord(_IRREGULAR.get(lower, lower)))


def terms(text: str) -> frozenset[str]:
    keep_time()
    return _recent_terms(text) if len(text) < 400 else _terms(text)


def _terms(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(term, WORD.findall(text)))) or _NO_TERMS


# A sentence is read as a clause, as a statement, and as what the next one leans on.
_recent_terms = lru_cache(maxsize=512)(_terms)


def ends_of(text: str, characters: int) -> str:
    """On one line. The point of a long message stands at its start or its end, seldom in the middle."""
    if len(text) > characters:
        text = f"{text[: characters // 2]} … {text[-characters // 2 :]}"
    return " ".join(text.split())


def letters_of(text: str) -> str:
    """As a domain would spell it."""
    return re.sub(r"[\W_]", "", text.lower())


def estimated_tokens(text: str) -> int:
    return len(text.encode()) // 4 + 1


def is_title_case(text: str) -> bool:
    """Then its capitals mark no names."""
    return not any(word.islower() and term(word) for word in WORD.findall(text))


def common_words(text: str) -> list[str]:
    """Those in lower case: names are foreign in every language."""
    return [word for word in WORD.findall(text[:2000]) if word == word.lower() and word.replace("'", "").isalpha()]


def may_be_english(text: str) -> bool:
    words = common_words(text)
    english = sum(plain(word) in _ONLY_ENGLISH for word in words)
    return english * 8 >= len(words) or (len(words) < 3 and "".join(words).isascii())


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def spaced(key: str) -> str:
    """A programmer's name as words: `pricePerNight` and `price_per_night` give "price per night"."""
    return _remembered_spacing(key) if len(key) < 100 else _spacing(key)


def _spacing(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z]{2})|[_\-.]+", " ", key).strip().lower()


_remembered_spacing = lru_cache(maxsize=4096)(_spacing)
