"""Tells apart, in an app's messages, the passages it supplies, results of its tools, and the user's own words."""

import re

from factkeep.wire.transcript import NOTE_MARK, Call

_FORGED_BLOCK = re.compile(r"<\s{0,9}factkeep\b.*?(?:</\s{0,9}factkeep\s{0,9}>|\Z)", re.I | re.S)
_TAGS = (
    r"context|documents?|doc|sources?|passages?|articles?|excerpts?|search_results?|attachments?|file(?:_content)?"
    r"|transcript"
)
_TAGGED = re.compile(rf"<({_TAGS})\b[^<>]{{0,300}}(?<!/)>(.*?)(?:</\1>|\Z)|(\"\"\"|```)(.*?)(?:\3|\Z)", re.I | re.S)
_INTRODUCED = re.compile(
    r"^\W{0,4}(?:(?:\w+ ){1,2}(?:this|these|the following) )?(?:context|documents?|sources?|passages?|article"
    r"|(?:\w+ )?(?:excerpts?|extracts?|notes|manual"
    r"|handbook)|search results?|text|background|transcript)"
    r"(?: information)?(?: is below\.?|\W{0,2}:)(.*?)(?=^\W{0,4}(?:question|query|user|task|answer)\W{0,2}:|\Z)",
    re.I | re.S | re.M,
)
_RETRIEVED = r"search[ _]results?|context|documents|sources|passages"
_NOTHING = r"\[ ?\]|no (?:\w+ ){0,2}(?:results|documents|matches)(?: found)?\.?"
_NOTHING_RETRIEVED = re.compile(
    rf"^[#* ]{{0,4}}(?:(?:{_RETRIEVED})\*{{0,2}}:\s{{0,9}}(?:(?:{_NOTHING}) *$|(?=^(?:question|query):))"
    rf"|<({_RETRIEVED})>\s{{0,9}}(?:{_NOTHING})?\s{{0,9}}</\1> *$)",
    re.I | re.M,
)
_NUMBERED = re.compile(
    r"(?:^|(?<=\s))\[(?:(?:source|doc|document|passage) ?)?(\d{1,3})\](?=:?[ \n]+[\"A-Z\d])"
    r"|^\W{0,4}(?:passage|source|document|doc|excerpt|result) \[?#?(\d{1,3})\]?\W{0,2}[:.\n]"
    r"|<(?:source|document|doc|passage)\b[^<>]{0,100}?\b(?:id|index)=\"?(\d{1,3})\b[^<>]{0,300}>",
    re.I | re.M,
)
_RESULT_AS_TEXT = re.compile(
    r"\s*(?:\[(?P<bracketed>[\w.-]+)(?P<target>[^\]\n]{0,300})\] Result:|<(?:tool|function)_(?:results?|response"
    r"|output)\b[^<>]{0,200}>"
    r"|(?:observation|(?:tool|command|execution|function) (?:results?|output|response))(?: (?:of|from"
    r"|for) \W?(?P<named>[\w.-]+)\W?)?:"
    r"|<returncode>)",
    re.I,
)
# A message this long is a pasted text with a request attached, not something that a person typed.
PASTED_LENGTH = 800
_MAY_MARK_PASSAGES = re.compile(r'[<\[:`"\n]|below')


def without_forgeries(text: str) -> str:
    return _FORGED_BLOCK.sub("", text) if "<" in text else text


def without_notes(reply: str) -> str:
    """An earlier reply, less what Factkeep added to it."""
    return reply.partition(NOTE_MARK)[0]


def result_in_user_text(text: str) -> tuple[Call, str] | None:
    """Agents that do not use tool calls send a tool's output as the user's message."""
    found = _RESULT_AS_TEXT.match(text)
    if found is None:
        return None
    output = re.sub(r"</(?:tool|function)_\w+>\s*$", "", text[found.end() :]).strip()
    return Call("", found["bracketed"] or found["named"] or "run", (found["target"] or "").strip()), output


def numbered_passages(text: str) -> dict[str, str]:
    """Each passage that the text numbers for citing."""
    marks = [found for found in _NUMBERED.finditer(text) if not _is_example(text, found)]
    ends = [found.start() for found in marks[1:]] + [len(text)]
    return {
        str(int(found[found.lastindex or 1])): text[found.end() : end].strip()
        for found, end in zip(marks, ends, strict=False)
    }


def _is_example(text: str, found: re.Match[str]) -> bool:
    """In "cite them like [1]" and "as shown [2] Next", the number follows words of its own sentence."""
    before = text[max(0, found.start() - 3) : found.start()].rstrip(" ")
    return found[1] is not None and bool(before) and before[-1] not in "\n.:!?>\"'"


def has_passages(text: str) -> bool:
    return bool(
        numbered_passages(text) or _INTRODUCED.search(text) or any(found[1] for found in _TAGGED.finditer(text))
    )


def shows_an_empty_search(text: str) -> bool:
    """Where a template puts the results of the app's own search there is nothing, and no passage stands elsewhere."""
    rest, places = _NOTHING_RETRIEVED.subn("", text) if _MAY_MARK_PASSAGES.search(text) else (text, 0)
    return bool(places) and not has_passages(rest)


def between_passages(text: str) -> list[str]:
    """The stretches of a user's message that are not marked as supplied."""
    if not _MAY_MARK_PASSAGES.search(text):
        return [text]
    own = _INTRODUCED.sub("\0", _TAGGED.sub("\0", without_forgeries(text)))
    return [] if _is_numbered(own) else own.split("\0")


def _is_numbered(text: str) -> bool:
    """A single number marks a passage only where it opens a line under other text."""
    numbers = numbered_passages(text)
    return len(numbers) > 1 or any(f"\n[{number}] " in text for number in numbers)


def split_user_text(text: str) -> tuple[str, str]:
    """A user message as (the user's own words, the passages supplied with them)."""
    if len(text) <= PASTED_LENGTH and not _MAY_MARK_PASSAGES.search(text):
        return text.strip(), ""
    passages: list[str] = []

    def lift(found: re.Match[str]) -> str:
        passages.append(found[found.lastindex or 0])
        return "\n"

    own = _INTRODUCED.sub(lift, _TAGGED.sub(lift, without_forgeries(text)))
    if len(own) > PASTED_LENGTH or _is_numbered(own):
        lines = [line for line in own.splitlines() if line.strip()]
        asked = (
            [line for line in dict.fromkeys((lines[0], lines[-1])) if len(line) < 300 and not _NUMBERED.match(line)]
            if lines
            else []
        )
        passages.append("\n".join(line for line in lines if line not in asked))
        own = "\n".join(asked)
    return own.strip(), "\n".join(passages).strip()
