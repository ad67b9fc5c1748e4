"""Finds the typed values in a text: amounts, dates, times and identifiers."""

import re
from collections.abc import Iterator
from dataclasses import replace

from factkeep.pace import keep_time
from factkeep.text.moments import find_dates, find_times
from factkeep.text.numerals import NUMERAL, ORDINALS, SMALL_WORD, read_numeral, suffix_scale
from factkeep.text.units import CURRENCY_CODES, CURRENCY_SIGNS, PERIOD_ADVERBS, UNITS, Unit
from factkeep.text.value import Hedge, Value
from factkeep.text.words import term

_ANY_VALUE = re.compile(
    rf"[\d@]|://|www\.|\b(?:{SMALL_WORD}|dozen|hundred|thousand|[mb]illion|noon|midday|midnight"
    rf"|{'|'.join(ORDINALS)})\b",
    re.I,
)
_CODES = [
    ("url", re.compile(r"(?:https?://|www\.)[^\s<>\"'`\]\[)(|]*[^\s<>\"'`\]\[)(|.,;:!?*]")),
    ("email", re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")),
    (
        "phone",
        re.compile(
            r"(?<![\w.-])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}\d|(?:1-)?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?!\d)"
        ),
    ),
]
_ANY_CODE = re.compile(r"://|www\.|@|\+\d|\d{3}[ .-]\d{4}")
_VERSION = re.compile(r"(?<![\w.])v?\d+(?:\.\d+){2,}(?!\w)")
_IDENTIFIER = re.compile(
    r"(?<![\w-])(?:[A-Za-z][A-Za-z_]*\d\w*|[A-Z]+-\d\w*|\d+[A-Z]+\d\w*|\d+[A-Z]{4,}\b)(?:-[A-Z\d]+\b)*"
)
_ORDINAL = re.compile(rf"\b(?:(\d{{1,4}})(?:st|nd|rd|th)|({'|'.join(ORDINALS)}))\b", re.I)
_HOURS_AND_MINUTES = re.compile(
    r"\b(\d{1,3})(?:h([0-5]\d)\b| ?(?:h|hrs?|hours?),? ?(?:and )?(\d\d?) ?(?:m|mins?|minutes?)\b)"
)
_DECADE = re.compile(r"\b\d{1,3}0['’]?s\b|\b24/7\b")

_SYMBOL = rf"(?:US\$|[ACR]\$|CA\$|AU\$|[{CURRENCY_SIGNS}]|(?-i:{'|'.join(sorted(CURRENCY_CODES))})(?= ?\d))"
_UNIT = "|".join(re.escape(spelling) for spelling in sorted(UNITS, key=len, reverse=True))
_AMOUNT = re.compile(
    rf"(?P<minus>(?<![\w)%])(?<!\d )[-−](?=[\d$€£]))?(?:(?P<symbol>{_SYMBOL}) ?|(?<![\w.]))(?P<low>{NUMERAL})"
    rf"(?P<millions>(?<=\d)[mb]\b)?"
    rf"(?:(?P<early>%|°[CF]?)?(?P<joint> ?[-–] ?| to | and )(?:{_SYMBOL})?(?P<high>{NUMERAL}))?"
    rf"(?P<plus>\+)?(?:[- \u00a0]?(?P<unit>{_UNIT})(?!['’]?\w))?",
    re.I,
)
_NOUN = re.compile(r"[- ]([^\W\d_]+)(?:[- ]([^\W\d_]+))?(?:[- ]([^\W\d_]+))?")
_PER = re.compile(rf"(?: ?/ ?| (per|a|an|each|every|mỗi|một) )([^\W\d_]+)| ({'|'.join(PERIOD_ADVERBS)})\b", re.I)
_HEDGE = re.compile(
    r"\b(?:(?P<limit>up to|at most|within|no more than|maximum of|as (?:many|much) as)"
    r"|(?P<about>about|around|approximately|approx\.?|roughly|nearly|almost|some|close to|just (?:over|under)"
    r"|estimated|circa|khoảng|gần)"
    r"|(?P<over>over|more than|above|at least|exceeds?|exceeding|upwards of|greater than|longer than|minimum of"
    r"|after|hơn)"
    r"|(?P<under>under|less than|fewer than|below|before)) $|(?P<tilde>[~≈]) ?$",
    re.I,
)
_LABEL = re.compile(
    r"(?:#|\b(?:order|flight|room|section|step|version|ticket|chapter|page|passage|figure|table|item|option|line|route"
    r"|gate|platform|terminal|suite|unit|invoice|case|id|no\.|number|article|clause|form|level|tier|floor|part|phase"
    r"|source|excerpt|document|question|paragraph|appendix|error|code|seat|bus|apartment|flat|season|episode)s? #?)$",
    re.I,
)
_NAME_BEFORE = re.compile(r"\b([A-Z][^\W\d_]+) $")
_BEFORE_PERIOD = re.compile(r"(?:\bper |\ba |\bone[ -]|/|\d[ -])$")
_BETWEEN = re.compile(r"between $", re.I)
_PRONOUN_ONE = re.compile(r"\b(?:the|this|that|which|no|any|each|every|another|a|new|other|last|next|first) $", re.I)
_PERIODS = {unit.factor: word for word in "second minute hour day week month year".split() if (unit := UNITS[word])}


def find_values(text: str) -> tuple[Value, ...]:
    """Every value in `text`, in order. Each character belongs to one value at most."""
    keep_time()
    if not _ANY_VALUE.search(text):
        return ()
    found: list[Value] = []
    rest = list(text)
    for finder in (
        _find_codes,
        find_dates,
        find_times,
        _find_long_durations,
        _find_identifiers,
        _find_ordinals,
        _find_amounts,
    ):
        for value in finder("".join(rest)):
            keep_time()
            if "\0" not in rest[value.start : value.end]:
                rest[value.start : value.end] = "\0" * (value.end - value.start)
                found.append(value)
    return tuple(sorted(found, key=lambda value: value.start))


def _find_codes(text: str) -> Iterator[Value]:
    for unit, form in _CODES if _ANY_CODE.search(text) else ():
        for found in form.finditer(text):
            code = re.sub(r"\D", "", found[0])[-10:] if unit == "phone" else found[0].lower()
            code = re.sub(r"^(?:https?://)?(?:www\.)?|#.*$", "", code).rstrip("/")
            if code:
                yield Value("code", found[0], found.start(), found.end(), unit=unit, code=code)


def _find_long_durations(text: str) -> Iterator[Value]:
    for found in _HOURS_AND_MINUTES.finditer(text):
        minutes = 60 * int(found[1]) + int(found[2] or found[3])
        hedge = _hedge(text[max(0, found.start() - 24) : found.start()], UNITS["minute"])
        yield Value("amount", found[0], found.start(), found.end(), (minutes,), unit="duration", factor=60, hedge=hedge)


def _find_identifiers(text: str) -> Iterator[Value]:
    for form in (_VERSION, _IDENTIFIER, _DECADE):
        for found in form.finditer(text):
            grouped = re.fullmatch(r"\d{1,3}(?:\.\d{3})+", found[0])
            if not grouped and found[0][:3] not in CURRENCY_CODES and found[0].lower() not in UNITS:
                code = re.sub(r"[-_'’]", "", found[0].lower())
                unit = "era" if form is _DECADE else "id"
                yield Value("code", found[0], found.start(), found.end(), unit=unit, code=code)


def _find_ordinals(text: str) -> Iterator[Value]:
    for found in _ORDINAL.finditer(text):
        number = int(found[1]) if found[1] else ORDINALS.get(found[2].casefold(), 0)
        noun = _NOUN.match(text, found.end())
        is_period = found[0].lower() == "second" and _BEFORE_PERIOD.search(
            text[max(0, found.start() - 6) : found.start()]
        )
        if not is_period:
            yield Value("ordinal", found[0], found.start(), found.end(), (number,), noun=term(noun[1]) if noun else "")


def _find_amounts(text: str) -> Iterator[Value]:
    at = 0
    while found := _AMOUNT.search(text, at):
        before = text[max(0, found.start() - 24) : found.start()]
        if found["high"] and not _is_range(found, before):
            found = _AMOUNT.match(text, found.start(), found.start("joint")) or found
        at = found.end()
        value = _amount(text, found, before)
        if value is not None:
            at = value.end
            yield value


def _is_range(found: re.Match[str], before: str) -> bool:
    low, high = read_numeral(found["low"]), read_numeral(found["high"])
    if found["joint"] == " and " and not _BETWEEN.search(before):
        return False
    is_change = found["joint"] == " to " and before.lower().endswith("from ") and "rang" not in before
    are_years = low.number > 1000 and found["low"].isdigit() and not (found["symbol"] or found["unit"])
    return low.number < high.number and not is_change and not are_years


def _amount(text: str, found: re.Match[str], before: str) -> Value | None:
    low = read_numeral(found["low"])
    high = read_numeral(found["high"]) if found["high"] else None
    spelling = (found["symbol"] or found["unit"] or found["millions"] or found["early"] or "").lower()
    unit = UNITS.get(spelling, Unit("", 1))
    scale = suffix_scale(found["millions"]) if found["symbol"] and found["millions"] else 1
    first = low.number * scale * (-1 if found["minus"] else 1)
    if high and low.scale == 1 and low.number * high.scale <= high.number:
        first *= high.scale
    # "$49 monthly" and "a $15 day pass": after a currency sign, only another currency word is part of the amount.
    trailing = UNITS.get((found["unit"] or "").lower())
    end = found.end()
    if found["symbol"] and trailing and trailing.dimension not in CURRENCY_CODES:
        end = found.start("unit") - (not text[found.start("unit") - 1].isalnum())
    value = Value(
        "amount",
        text[found.start() : end],
        found.start(),
        end,
        figures=(first, high.number) if high else (first,),
        other_reading=low.other_reading,
        step=low.step * scale,
        scaled=max(low.scale, scale, high.scale if high else 1) >= 1000,
        unit=unit.dimension,
        factor=unit.factor,
        offset=unit.offset,
        hedge="over" if found["plus"] else _hedge(before, unit),
    )
    if not value.unit:
        counted = _counted(text, value)
        if found["low"].lower() == "one" and not high and (not counted.noun or _PRONOUN_ONE.search(before)):
            return None
        return _as_year_or_label(counted, before) or _with_period(text, counted, _noun_end(text, value.end))
    return _with_period(text, value, value.end)


def _hedge(before: str, unit: Unit) -> Hedge:
    found = _HEDGE.search(before)
    if found is None or (found[0].lower() in ("after ", "before ") and unit.dimension != "duration"):
        return ""
    return "limit" if found["limit"] else "over" if found["over"] else "under" if found["under"] else "about"


def _nouns(text: str, at: int) -> list[str]:
    """The words that a number counts: in "3 free checked bags each", up to "bags"."""
    found = _NOUN.match(text, at)
    words: list[str] = []
    for word in found.groups() if found else ():
        if not word or not term(word):
            break
        words.append(word)
        if word.endswith("s"):
            return words
    return words[:1]


def _noun_end(text: str, at: int) -> int:
    return at + sum(len(word) + 1 for word in _nouns(text, at))


def _counted(text: str, value: Value) -> Value:
    nouns = _nouns(text, value.end)
    return replace(value, noun=term(nouns[-1])) if nouns else value


def _as_year_or_label(value: Value, before: str) -> Value | None:
    digits = value.text
    if not re.fullmatch(r"\d+(?:\.\d+)?", digits):
        return None
    # "It seats 14" and "order 2 pizzas" use these words as verbs.
    verb = re.search(r"\b(?:seat|order|table|level)(s)? $", before, re.I)
    if _LABEL.search(before) and not (verb and (value.noun or verb[1]) and len(digits) < 4):
        return replace(value, kind="label", code=digits, noun="")
    dated = re.search(r"\b(?:in|since|of|the|by|until|from|year) $|\($", before, re.I)
    year = int(digits) if len(digits) == 4 and digits.isdigit() else 0
    if 1000 <= year <= 2100 and (dated or not value.noun or (year > 1800 and year % 100)):
        return replace(value, kind="date", dates=((int(digits), None, None),), noun="", hedge="")
    name = _NAME_BEFORE.search(before)
    if name and term(name[1]) and (not value.noun or name.start() > 0):
        return replace(value, kind="label", code=digits, noun="")
    return None


def _with_period(text: str, value: Value, at: int) -> Value:
    found = _PER.match(text, at)
    if found is None:
        return value
    word = (found[2] or PERIOD_ADVERBS.get(found[3].casefold(), "")).lower()
    unit = UNITS.get(word)
    per = _PERIODS.get(unit.factor, word) if unit and unit.dimension == "duration" else term(word)
    is_article = (found[1] or "per").lower() != "per"
    if is_article and per not in (*_PERIODS.values(), "night", "person", "head"):
        return value
    if at > value.end:
        return replace(value, per=per)
    return replace(value, per=per, end=found.end(), text=text[value.start : found.end()])
