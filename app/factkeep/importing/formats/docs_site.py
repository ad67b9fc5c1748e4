"""Turns the Markdown of a docs site into plain Markdown: without front matter, components and template tags."""

import contextlib
import html
import re
import tomllib

import yaml

# Stands for what a site fills in when it is built. A sentence that has one is not known whole.
UNKNOWN = "\ufffc"

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?\n)??\1[ \t]*(?:\n|\Z)", re.S)
_CODE = re.compile(r"(^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|`[^`\n]+`)", re.M | re.S)
_UNSHOWN = re.compile(
    r"^import\s(?:[^\n]*\n(?!\n)){0,30}?[^\n]*?['\"][^'\"\n]+['\"];?[ \t]*$"
    r"|^export (?:const|default|function|let)\b.*(?:\n.+)*|\{/\*[\s\S]{0,5000}?\*/\}|[ \t]*\{:? ?[#.][\w .#-]+\}",
    re.M,
)
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_COMPONENT = re.compile(rf"""<(/?)([A-Z][a-z][\w.]*)((?:\s(?:[^<>"'{{}}]|"[^"]*"|'[^']*'|{_BRACES})*?)?)(/?)>""")
_TEMPLATE_TAG = re.compile(r"(?:\{\{[<%]|\{%)-?\s*(/|end)?([\w-]+)(.{0,500}?)(/?)-?(?:[>%]\}\}|%\})")
_LABEL = re.compile(r"""\b(?:label|title|name|header|summary)=(?:"([^"]+)"|'([^']+)')|^\s*"([^"]+)\"""")
_VARIABLE = re.compile(r"\{\{[^{}\n]+\}\}|(?<![/\\$])\{[a-zA-Z_]\w*(?:\.\w+)+\}")
_FENCED_NOTE = re.compile(r"^[ \t]*:{3,}[ \t]*(\w[\w-]*)?\[?([^\]\n]*)\]?[ \t]*$", re.M)
_INDENTED_NOTE = re.compile(
    r"""^([ \t]*)(?:!!!|\?\?\?\+?|===) (?:[\w -]+|[\w -]*"([^"\n]*)")[ \t]*\n((?:\1[ \t]+.*\n?|[ \t]*\n)*)""", re.M
)
_ALERT = re.compile(r"^(>[ \t]*)\[!\w+\][+-]?", re.M)
_UNFILLED_HEADING = re.compile(rf"^(#{{1,6}}) (.*{UNKNOWN}.*)$", re.M)
_END = "\n\n</section>\n\n"


def plain_markdown(text: str) -> str:
    """What stands in a tab or a titled box comes out in a section with that label."""
    title, text = _without_front_matter(text)
    codes: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        codes.append(found[0].lstrip())
        return f"\0{len(codes) - 1}\0"

    text = _ALERT.sub(r"\1", _UNSHOWN.sub("", _CODE.sub(set_aside, text)))
    if title and not re.search(r"^# ", text, re.M):
        text = f"# {title}\n\n{text}"
    while _INDENTED_NOTE.search(text):
        text = _INDENTED_NOTE.sub(_unindented, text)
    text = _FENCED_NOTE.sub(lambda found: _opening(found[2]) if found[1] else _END, text)
    text = _VARIABLE.sub(UNKNOWN, _without_tags(_without_tags(text, _COMPONENT), _TEMPLATE_TAG))
    text = _UNFILLED_HEADING.sub(lambda found: _heading(found, title), text)
    return re.sub(r"\0(\d+)\0", lambda found: codes[int(found[1])], text)


def _without_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    if found is None:
        return "", text
    written, fields = found[2] or "", None
    with contextlib.suppress(yaml.YAMLError, ValueError):
        fields = yaml.safe_load(written) if found[1] == "---" else tomllib.loads(written)
    # Two rules with prose between them are no front matter.
    if not isinstance(fields, dict) and written.strip() and not re.match(r"[\w-]+ ?[:=]", written):
        return "", text
    title = fields.get("title") if isinstance(fields, dict) else None
    return " ".join(title.split()) if isinstance(title, str) else "", text[found.end() :]


def _heading(found: re.Match[str], title: str) -> str:
    """The sentences under it are whole, and must not be lost with it."""
    words = found[2].replace(UNKNOWN, "…")
    is_title = found[1] == "#" and not any(map(str.isalnum, words))
    return f"{found[1]} {title if is_title else words}"


def _opening(label: str) -> str:
    return f'\n\n<section data-label="{html.escape(label.strip())}">\n\n'


def _unindented(found: re.Match[str]) -> str:
    return _opening(found[2] or "") + re.sub(r"^(?: {1,4}|\t)", "", found[3], flags=re.M) + _END


def _without_tags(text: str, form: re.Pattern[str]) -> str:
    closed = {found[2] for found in form.finditer(text) if found[1]}

    def plain(found: re.Match[str]) -> str:
        is_end, name, attributes, is_empty = found.groups()
        before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip()
        if is_end:
            return _END if opened and opened.pop() else ""
        if is_empty or name not in closed:
            after = text[found.end() : found.end() + 200].partition("\n")[0].strip()
            return UNKNOWN if before or after else ""
        opened.append(not before or before.endswith((">", "}")))
        label = _LABEL.search(attributes) or re.search(r"""\bvalue=["']([^"']+)""", attributes)
        return _opening(next(filter(None, label.groups())) if label else "") if opened[-1] else ""

    # For each tag that is open, whether it began a block or stands within a sentence.
    opened: list[bool] = []
    return form.sub(plain, text)
