"""A result as the word of the outlets behind it, wherever it or its call gives their addresses."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from factkeep.beliefs.source import Sources
from factkeep.evidence.fact import Fact
from factkeep.evidence.holders import Holder
from factkeep.evidence.results import Result, host_of
from factkeep.text.records import fields_in

_ADDRESS = re.compile(
    r"https?://[^\s\"'<>()\[\]|]{1,2000}|(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,24}(?![\w@-])(?:/[^\s()]{0,2000})?"
)
_SITE = re.compile(r"(?<![\w-])site:(\S+)")
_LEAVES_OUT = re.compile(r"exclu|block|ignor|den[yi]")
# An address that a sentence runs through, or that words of it link to, is only mentioned.
_RUNS_UP = re.compile(r"(?:[\w'’,]+ ){3}(?:\[[^\[\]]*\]\()?$")
_RUNS_ON = re.compile(r"\)? [a-z]")
# What opens an item of a list of results. "- URL: ..." is only a field of one.
_OPENER = re.compile(r"#+ |[-*+•] (?!\**\w+\**:)|\[?\d+[.)\]]|[-=_]{3}|<\w+(?=[^<>]*>$)|\w+ \d+:")


class Credited(Holder):
    """The entries of a result, each with the source that accounts for its own part of the text."""

    def __init__(self, result: Result, sources: Sources) -> None:
        self.position = result.position
        self.facts = self.entries = []
        self._hosts: dict[Fact, Sequence[str]] = {}
        # A memory holds only the model's own notes.
        for text, hosts in [(result.text, ())] if result.is_memory else _parts(result):
            names = [sources.accounting_for(result.call.name, host) for host in hosts or [""]]
            # Where it could be either's word, it is the weaker's.
            source = min(names, key=lambda name: sources[name].reliability)
            for each in (result if text is result.text else result.part(text)).entries:
                fact = Fact(each.text, source, sources[source].reliability, position=result.position)
                fact.heading, fact.line = each.heading, len(self.entries)
                self.entries.append(fact)
                self._hosts[fact] = hosts

    def hosts_of(self, fact: Fact) -> Sequence[str]:
        return self._hosts.get(fact, ())


def _parts(result: Result) -> Iterator[tuple[str, Sequence[str]]]:
    called = _hosts_called(result)
    # A page that was fetched is its own host's word, whatever it links to.
    is_page = len(called) == 1 and not result.is_search
    if result.data is None:
        for text, hosts in [(result.text, [])] if is_page else _sections(result.text):
            yield text, hosts or called
        return
    if not any(_ADDRESS.search(field.value) for record in result.records for field in record.fields):
        yield result.text, called
        return
    for record in result.records:
        addresses = (field.value for field in record.fields if _ADDRESS.fullmatch(field.value))
        # A file's name looks like a bare domain.
        own = [
            _host(each)
            for each in sorted(addresses, key=lambda each: "://" not in each)
            if "://" in each or not is_page
        ][:1]
        listing = {} if own or is_page else dict.fromkeys(each for each in record.fields if _hosts_in(each.value))
        for field in listing:
            yield from ((text, hosts or called) for text, hosts in _sections(field.value))
        rest: dict[str, str] = {}
        for field in (each for each in record.fields if each not in listing):
            rest[field.attribute] = f"{rest.get(field.attribute, '')} {field.value}".lstrip()
        if rest:
            named = {"name": record.subject} if record.subject and not record.naming else {}
            yield json.dumps(named | rest), own or called


def _hosts_called(result: Result) -> list[str]:
    """The pages that the call fetched, or the sites that it searched."""
    addresses: list[str] = []
    for field in fields_in(result.arguments):
        if _LEAVES_OUT.search(field.attribute):
            continue
        if _ADDRESS.fullmatch(field.value) and not (result.is_search and field.value == result.query):
            addresses.append(field.value)
        elif result.is_shell:
            addresses += [found for found in _ADDRESS.findall(field.value) if "://" in found]
        else:
            addresses += _SITE.findall(field.value)
    return list(dict.fromkeys(map(_host, addresses)))


def _host(address: str) -> str:
    return host_of(address if "://" in address else f"//{address}").rstrip(".,;:")


def _hosts_in(line: str) -> list[str]:
    return [
        _host(found[0])
        for found in _ADDRESS.finditer(line)
        if not (
            _RUNS_ON.match(line, found.end()) and _RUNS_UP.search(line[max(0, found.start() - 120) : found.start()])
        )
    ]


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    """Cuts a list of results between its addresses, so that each item is laid out as the first is."""
    lines = text.splitlines()
    filled = [at for at, line in enumerate(lines) if line.strip()]
    # From here on, lines are counted without the blank ones.
    hosts = [_hosts_in(lines[at]) for at in filled]
    marked = [at for at, each in enumerate(hosts) if each]
    if not marked:
        yield text, []
        return
    openers = [_opener(lines[at]) for at in filled]
    after_gap = [at == 0 or filled[at] > filled[at - 1] + 1 for at in range(len(filled))]
    above = range(marked[0], -1, -1)
    first = next(chain((at for at in above if openers[at]), (at for at in above if after_gap[at])))
    if len(marked) == 1 and first < marked[0] and after_gap[marked[0]]:
        # One address under a list is the whole text's.
        yield text, hosts[marked[0]]
        return
    # How surely each line opens an item.
    ranks = [2 if each and each == openers[first] else int(gap) for each, gap in zip(openers, after_gap, strict=True)]
    is_parted = any(ranks[marked[0] + 1 : marked[-1] + 1])
    is_signed_below = marked[-1] == len(filled) - 1 and marked[0] > first
    # An item of a list takes no address from its neighbours. An article has many headings, and one address.
    cuts = {at for at, rank in enumerate(ranks) if rank == 2 and not openers[at].startswith(("#", "--", "=="))}
    for one, other in pairwise(marked):
        expected = one + 1 if is_signed_below else other - (marked[0] - first)
        cut = max(range(one + 1, other + 1), key=lambda at: (ranks[at], -abs(at - expected)))
        if ranks[cut] or not is_parted:
            cuts.add(cut)
    for start, end in pairwise(sorted({0, *cuts, len(filled)})):
        yield "\n".join(lines[filled[start] : filled[end - 1] + 1]), list(chain(*hosts[start:end]))


def _opener(line: str) -> str:
    found = _OPENER.match(line)
    return re.sub(r"\d+", "0", found[0]) if found else ""
