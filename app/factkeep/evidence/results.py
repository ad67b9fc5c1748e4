"""What a tool returned: whether it worked, and the facts in it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Literal
from urllib.parse import urlsplit

from propcache.api import cached_property

from factkeep.beliefs.plan import PLAN_ID
from factkeep.beliefs.source import Sources
from factkeep.evidence.echoes import without_echoes
from factkeep.evidence.fact import Fact
from factkeep.evidence.fields import FieldFact
from factkeep.evidence.holders import Holder
from factkeep.evidence.passage_facts import entries_of, entry, passage_facts
from factkeep.evidence.payloads import data_in, has_figures, unwrapped, with_tables
from factkeep.evidence.pieces import HEADING_JOINT
from factkeep.evidence.tools import ToolKind
from factkeep.text.phrase import Phrase
from factkeep.text.records import Record, cells_of, fields_in, is_rule, records_in, row_record
from factkeep.text.segment import parse_json, sentences
from factkeep.text.words import ends_of, spaced, terms
from factkeep.wire.transcript import Call

Outcome = Literal["found", "empty", "failed"]

_FAILED_TEXT = re.compile(
    r"\W{0,3}(?:\w*(?:error|exception)\b(?! (?:code )?[A-Z]?\d\w* (?:on|means))|traceback|fatal|failed|failure"
    r"|timed? ?out|unauthori[sz]ed|forbidden"
    r"|(?:could|can) ?not\b|unable to|permission denied|access denied|(?:http )?[45]\d\d[: ] ?[A-Z]"
    r"|(?:the )?(?:\w+ ){1,3}(?:failed|timed out|unavailable)\b"
    r"|an? (?:\w+ )?error occurred|exit (?:code|status):? [1-9])",
    re.I,
)
_FAILED_COMMAND = re.compile(
    r"^(?:error|fatal|npm ERR!|\w+Error)\b|\b[1-9]\d* (?:failed|failing|errors?)\b|permission denied|command not found"
    r"|no such file|exit(?:ed with)? (?:code|status):? [1-9]",
    re.I | re.M,
)
_SYSTEM_ERROR = re.compile(r"\W{0,3}(?:E(?:NO|ACCES|PERM|CONN|TIMED|ISDIR)[A-Z]*\b|Errno \d)|.{0,80}: No such file")
_EMPTY_TEXT = re.compile(
    r"\W{0,3}(?:(?:sorry|search),? )?(?:null|none|nil|n/a|empty|(?:no|0|zero) (?:\w+ ){0,3}(?:results?|matche?s?"
    r"|documents?|records?|rows?|items?|data|hits|entries|found|available)\b.*"
    r"|nothing\b.*|(?:\S+ ){0,5}(?:not found|returned no \w+|did not match\b).*|found (?:no|0) .*)\W*",
    re.I | re.S,
)
_FAILED_STATUS = re.compile(
    r"error|fail(?:ed|ure)?|time_?out|timed.out|unauthori[sz]ed|forbidden|denied|rejected|declined|unavailable"
    r"|no.availability|sold.out",
    re.I,
)
_DECISION = re.compile(r"denied|rejected|declined|failed|sold.out", re.I)
_EMPTY_STATUS = re.compile(r"not.?found|no.?(?:results?|match(?:es)?|data)|zero.?results|empty", re.I)
# As SQL shells and drivers report it.
_NO_ROWS = re.compile(
    r"^(?:UPDATE|DELETE|INSERT 0) 0$|\b0 rows? affected|(?:rowcount|affected_?rows)\W{1,4}0\b", re.I | re.M
)
_HIT_COUNT = re.compile(r"(?:n|num|total)?_?(?:hits|matches|results?|found)(?:_?count)?", re.I)
_ENVELOPE = frozenset(
    """query q status count total total_results total_count page limit offset per_page page_size took success ok
    found error message has_more next cursor request_id response_time object type code""".split()
)
_LONGEST_ROW = 260
_QUERY_KEYS = ("query", "q", "question", "search", "search_query", "keywords", "term")


class Result(Holder):
    """One call and what came back."""

    def __init__(
        self, call: Call, kind: ToolKind, text: str, position: int, sources: Sources, echoes: frozenset[str]
    ) -> None:
        self.call = call
        self.is_lookup, self.is_memory, self.is_shell, self.is_thought = kind
        self._wrapped = text
        self.position = position
        self._sources = sources
        # Marks of the model's own sentences, which are no evidence when a tool hands them back.
        self._echoes = echoes

    def part(self, text: str) -> "Result":
        """As if the call had returned only this."""
        kind = ToolKind(self.is_lookup, self.is_memory, self.is_shell, self.is_thought)
        return Result(self.call, kind, text, self.position, self._sources, self._echoes)

    @cached_property
    def text(self) -> str:
        """Read only when asked for, so that a fault in the reading is some check's, and gives no 500."""
        return unwrapped(self._wrapped)

    @cached_property
    def data(self) -> Any:
        return data_in(self.text)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        parsed = parse_json(self.call.arguments)
        return parsed if isinstance(parsed, dict) else {}

    @cached_property
    def argument_phrases(self) -> list[Phrase]:
        return [Phrase(f"{field.attribute}: {field.value}") for field in fields_in(self.arguments)]

    @cached_property
    def name_terms(self) -> frozenset[str]:
        return terms(spaced(self.call.name))

    @cached_property
    def call_terms(self) -> frozenset[str]:
        """Of the call, and of both ends of what it returned."""
        return self.name_terms | terms(ends_of(self.call.arguments, 1500)) | terms(ends_of(self.text, 1000))

    @property
    def is_act(self) -> bool:
        return not (self.is_lookup or self.is_thought)

    @property
    def is_search(self) -> bool:
        return any(key in _QUERY_KEYS or "query" in key for key in self.arguments)

    @cached_property
    def list_sizes(self) -> set[int]:
        rows = Counter(record.path for record in self.records)
        lines = (
            sum(bool(re.match(r"\s*(?:[-*]|\[?\d+[.)\]]) ", line)) for line in self.text.splitlines())
            if self.data is None
            else 0
        )
        scalars = (
            len(record.fields) for record in self.records if len({field.attribute for field in record.fields}) == 1
        )
        # Such as the variants that are in stock.
        flags = Counter(f.value for record in self.records for f in record.fields if f.value in ("yes", "no"))
        return {
            *rows.values(),
            *flags.values(),
            *scalars,
            lines,
            len(self.data) if isinstance(self.data, list) else 0,
        } - {0}

    @cached_property
    def query(self) -> str:
        """What was asked for, in the caller's own words."""
        asked = next((self.arguments[key] for key in _QUERY_KEYS if self.arguments.get(key)), None)
        values = [field.value for field in fields_in(self.arguments)]
        return " ".join((str(asked) if asked else ", ".join(values)).split())[:200]

    @cached_property
    def _query_terms(self) -> frozenset[str]:
        return terms(self.query)

    @cached_property
    def outcome(self) -> Outcome:
        outcome = _text_outcome(self.text) if self.data is None else _data_outcome(self.data, self._is_record)
        is_act = self.is_shell or (self.is_act and len(self.text) < 200)
        # A command's complaints may happen to read as YAML.
        is_printed = self.data is None or (self.is_shell and self.text.lstrip()[:1] not in "[{")
        if is_act and is_printed and _FAILED_COMMAND.search(self.text[-400:]):
            return "failed"
        return "found" if outcome == "empty" and not self.is_lookup and not _says_not_found(self.text) else outcome

    @property
    def changed_no_row(self) -> bool:
        return bool(_NO_ROWS.search(self.text[-400:]))

    @property
    def _is_record(self) -> bool:
        """A lookup gave the thing asked for, so a status such as "denied" is the thing's and not the call's."""
        data = self.data if isinstance(self.data, dict) and self.is_lookup else {}
        is_decision = _DECISION.fullmatch(str(data.get("status")))
        return bool(is_decision) and any(value in self.arguments.values() for value in data.values())

    @cached_property
    def is_plan(self) -> bool:
        """Factkeep's own plan or receipt. It quotes beliefs that it undoes, and so vouches for none of them."""
        data = self.data if "plan_" in self.text else None
        return isinstance(data, dict) and "changes" in data and bool(PLAN_ID.fullmatch(str(data.get("plan_id"))))

    @cached_property
    def is_off_subject(self) -> bool:
        """A search for something by name, whose results never mention it."""
        if self.outcome != "found" or not self.is_search:
            return False
        query = Phrase(self.query)
        found = frozenset().union(*(fact.words for fact in self.facts if fact.attribute not in _QUERY_KEYS))
        wanted = query.names or query.terms
        return (
            len(wanted) >= 2
            and not wanted & found
            and any(not fact.attribute or len(fact.text) > 40 or (fact.about and query.names) for fact in self.facts)
        )

    @property
    def is_miss(self) -> bool:
        return self.outcome != "found" or self.is_off_subject

    def is_retry_of(self, miss: "Result") -> bool:
        """The same call again, or the same search in fewer words, whose results have all the words of the first."""
        if self.call.name != miss.call.name or self.position <= miss.position:
            return False
        is_wider = self.is_search and self._query_terms <= miss._query_terms <= self.index.terms
        return is_wider or self.call.arguments == miss.call.arguments

    @cached_property
    def records(self) -> list[Record]:
        return list(records_in(with_tables(self.data)) if self.data is not None else _table_records(self.text))

    @cached_property
    def facts(self) -> list[Fact]:
        return without_echoes([fact for group in self.groups for fact in group], self._echoes)

    @cached_property
    def entries(self) -> list[Fact]:
        """The facts as a reader wants them: a record's short fields together, and all under the call."""
        entries: list[Fact] = []
        call = f"{spaced(self.call.name)} ({self.query[:60]})" if self.query else spaced(self.call.name)
        for record, group in zip_longest(self.records, self.groups):
            place, kept = record.place if record else "", without_echoes(group, self._echoes)
            fields = [fact for fact in kept if isinstance(fact, FieldFact)]
            for row in _rows(fields, record) if record and fields else ():
                entries.append(entry(row, fields[0], (call, place), len(entries)))
            prose = (fact for fact in kept if not isinstance(fact, FieldFact))
            named = record.subject[:60] if record and record.naming else place
            entries += entries_of(prose, HEADING_JOINT.join(filter(None, (call, named))), len(entries))
        return entries

    @cached_property
    def groups(self) -> list[list[Fact]]:
        """The facts, record by record."""
        groups = [list(self._record_facts(record)) for record in self.records]
        if self.data is None and not _is_delimited(self.text):
            source = self._sources.accounting_for(self.call.name)
            prose = "\n".join(line for line in self.text.splitlines() if "|" not in line) if self.records else self.text
            groups.append(passage_facts(prose, source, self._sources[source].reliability, self.position))
        return groups

    def _record_facts(self, record: Record) -> Iterator[Fact]:
        address = next((field.value for field in record.fields if field.value.startswith(("http://", "https://"))), "")
        source = self._sources.accounting_for(self.call.name, host_of(address))
        reliability = self._sources[source].reliability
        for field in record.fields:
            if len(field.value.split()) > 5 or field.attribute in ("title", "headline"):
                yield from (Fact(text, source, reliability, position=self.position) for text in sentences(field.value))
            else:
                text, attribute = f"{field.attribute}: {field.value}", field.attribute
                yield FieldFact(
                    text, source, reliability, about=record.subject, attribute=attribute, position=self.position
                )


def _rows(fields: list[FieldFact], record: Record) -> Iterator[str]:
    """A wide record is cut into several rows, each of which names it again."""
    row: list[str] = []
    for fact in fields:
        if sum(map(len, row)) > _LONGEST_ROW:
            yield "; ".join(row) + "."
            row = [record.subject[:60]] if record.subject else []
        row.append(fact.text.removeprefix(f"{record.path} ").removeprefix(f"{record.path}: "))
    yield "; ".join(row) + "."


def host_of(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _says_not_found(text: str) -> bool:
    return len(text) < 200 and bool(re.search(r"not.?found", text, re.I))


def _text_outcome(text: str) -> Outcome:
    body = text.strip().strip('"')
    if not body or (len(body) < 200 and _EMPTY_TEXT.fullmatch(body)):
        return "empty"
    is_short = len(body) < 600 or body.startswith("Traceback")
    return "failed" if is_short and (_FAILED_TEXT.match(body) or _SYSTEM_ERROR.match(body)) else "found"


def _data_outcome(data: Any, is_record: bool) -> Outcome:
    if not isinstance(data, dict):
        return "found" if any(item not in (None, "", [], {}) for item in data) else "empty"
    status = str(data.get("status", data.get("result", "")))
    content = {key: value for key, value in data.items() if key not in _ENVELOPE}
    # A record may itself be about something that failed, such as a declined payment that was looked up.
    is_record |= sum(not isinstance(value, dict | list) for value in content.values()) > 2
    if _EMPTY_STATUS.fullmatch(status) or data.get("found") is False:
        return "empty"
    if (
        any(data.get(key) for key in ("error", "errors", "isError", "is_error", "exit_code", "returncode"))
        or any(data.get(key) is False for key in ("success", "ok"))
        or (not is_record and (_FAILED_STATUS.fullmatch(status) or re.fullmatch(r"[45]\d\d", status)))
    ):
        return "failed"
    if content:
        content = {key: value for key, value in content.items() if value != 0 or not _HIT_COUNT.fullmatch(key)}
        return "empty" if all(value in (None, "", [], {}) for value in content.values()) else "found"
    return "empty" if not data or _EMPTY_TEXT.fullmatch(str(data.get("message", ""))) else "found"


def _is_delimited(text: str) -> str:
    lines = text.strip().splitlines()
    for delimiter in ("\t", ",", ";"):
        widths = (
            {len(row) for row in csv.reader(lines[:20], delimiter=delimiter)}
            if len(lines) > 1 and len(lines[0]) < 300 and max(map(len, lines[:20])) < 2000
            else set()
        )
        if len(widths) == 1 and widths != {1} and not re.search(rf"{delimiter} |\d,\d{{3}}", lines[0]):
            return "" if has_figures(lines[0].split(delimiter)) else delimiter
    return ""


def _table_records(text: str) -> Iterator[Record]:
    lines = text.strip().splitlines()
    if delimiter := _is_delimited(text):
        header, *rows = (next(csv.reader([line[:100_000]], delimiter=delimiter), []) for line in lines)
        yield from (row_record([spaced(name) for name in header], row) for row in rows if row)
        return
    is_ruled = any(is_rule(line) and "|" in line for line in lines)
    is_headed = len(lines) > 1 and all("|" in line for line in lines[:2]) and not has_figures(cells_of(lines[0]))
    header = []
    for line in lines if is_ruled or is_headed else ():
        if "|" not in line:
            header = []
        elif not header:
            header = [spaced(name) for name in cells_of(line)]
        elif not is_rule(line):
            yield row_record(header, cells_of(line))
