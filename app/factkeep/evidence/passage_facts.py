"""Reads running text into facts, each under the heading, lead-in or speaker that it depends on."""

import re
from collections.abc import Iterable

from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import HEADING_JOINT
from factkeep.text.markers import LIST_ITEM, unformatted
from factkeep.text.phrase import Phrase
from factkeep.text.records import cells_of, is_rule
from factkeep.text.segment import Segmenter

_LABEL_LINE = re.compile(r"([^\W\d][\w ()/-]{0,40}):\s+(\S.{0,80})")
_SPEAKER = re.compile(r"([^\W\d][\w .'-]{0,24}): ")
_LONGEST_RUN = 170
_LONE_TAG = re.compile(r"</?\w+[^<>]*>")


def passage_facts(text: str, source: str, reliability: float, position: int) -> list[Fact]:
    facts: list[Fact] = []
    title = lead_in = speaker = ""
    header: list[str] = []
    end = 0
    for span in Segmenter().advance(text, final=True):
        line, opens_line, end = text[span.start : span.end], not end or "\n" in text[end : span.start], span.end
        words = line if span.kind in ("code", "data") else unformatted(re.sub(r"^\[\d+\]\s*", "", line))
        label = _LABEL_LINE.fullmatch(words) if span.kind == "prose" else None
        attribute = label[1].lower() if label and len(words.split()) <= 8 and Phrase(label[2]).verb_at is None else ""
        fact = Fact(words, source, reliability, attribute=attribute, position=position)
        if opens_line:
            speaker, lead_in = "", lead_in if LIST_ITEM.match(line) else ""
        header = (header or cells_of(words)) if span.kind == "row" else []
        fact.heading = HEADING_JOINT.join(filter(None, (title, lead_in, speaker)))
        if span.kind == "heading":
            title, fact.is_content = words, False
        elif _LONE_TAG.fullmatch(words) or (header and (is_rule(words) or header == cells_of(words))):
            fact.is_content = False
        elif header:
            fact.heading = HEADING_JOINT.join(filter(None, (title, " | ".join(header))))
        elif words.endswith(":") and not LIST_ITEM.match(line):
            lead_in = words[:-1]
        elif opens_line and (spoken := _SPEAKER.match(words)):
            speaker = spoken[1]
        facts.append(fact)
    return facts


def entries_of(facts: Iterable[Fact], under: str = "", first_line: int = 0) -> list[Fact]:
    """The facts as a reader wants them: short lines together, since "no, opening" means nothing alone."""
    runs: list[list[Fact]] = []
    for fact in (each for each in facts if each.is_content):
        if runs and _continues(runs[-1], fact) and sum(len(each.text) for each in (*runs[-1], fact)) <= _LONGEST_RUN:
            runs[-1].append(fact)
        else:
            runs.append([fact])
    return [
        entry(" ".join(each.text for each in run), run[0], (under, run[0].heading), line)
        for line, run in enumerate(runs, first_line)
    ]


def _continues(run: list[Fact], fact: Fact) -> bool:
    """No heading may be lost: a lead-in or a speaker that the run's heading lacks must stand in the run's own text."""
    above, own = (set(each.heading.split(HEADING_JOINT)) - {""} for each in (run[0], fact))
    is_told = all(any(each.text.startswith(f"{part}:") for each in run) for part in own - above)
    return fact.source == run[0].source and above <= own and is_told


def entry(text: str, like: Fact, headings: Iterable[str], line: int) -> Fact:
    fact = Fact(text, like.source, like.reliability, position=like.position)
    fact.heading, fact.line = HEADING_JOINT.join(filter(None, headings)), line
    return fact
