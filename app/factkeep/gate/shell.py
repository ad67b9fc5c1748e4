"""How far a shell command reaches. A wildcard or a recursion must be one that the user asked for."""

import re
import shlex
from collections.abc import Iterator, Sequence

from factkeep.gate import sql
from factkeep.gate.deeds import unasked
from factkeep.gate.reach import Reach, is_asked_outright, is_dictated
from factkeep.gate.taking_back import Wishes
from factkeep.text.words import spaced

_KEY = re.compile(r"\b(?:commands?|cmd|argv)$")
_OF_A_SHELL = re.compile(r"\b(?:shell|bash|sh|zsh|terminal|command|cmd)\b")
_PUNCTUATION = "();<>|&\n"
# What these stand for is known only once the command runs.
_EXPANDS = re.compile(r"`|\$[\w({@*'\"]|[<>]\(|<<")
_SINGLE_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|('[^']*')""", re.S)
_WILDCARD = re.compile(r"[*?]|\[.+\]|\{.*(?:,|\.\.).*\}")
# Each with the options that leave the command as it is. After any other, the program cannot be told from a value.
_WRAPPERS = {
    "sudo": r"(?:-[EHn]+ |-[EHn]*[ug] ?\S+ |--(?:user|group)[= ]\S+ )*(?:-- )?",
    "doas": r"(?:-n |-u ?\S+ )*(?:-- )?",
    "env": r"(?:-i |-u ?\S+ |--unset[= ]\S+ )*(?:-- )?",
    "nice": r"(?:-n ?-?\d+ |-\d+ )?(?:-- )?",
    "timeout": r"(?:-[sk] ?\w+ )*[\d.]+[smhd]? ",
    "time": r"(?:-p )?",
    **dict.fromkeys(("nohup", "command", "exec", "busybox"), r"(?:-- )?"),
}
# Anywhere else, a file called `ls` may be any program.
_SYSTEM_FOLDER = re.compile(r"^(?:/usr(?:/local)?)?/s?bin/(?=[^/]+$)")
_MOST_OPTIONS = 16
_SHELLS = frozenset("sh bash zsh dash ksh".split())
# They run, or act on, whatever they are fed.
_OPEN_ENDED = _SHELLS | frozenset("xargs eval parallel source . for while until".split())
_INTERPRETER = re.compile(r"python[\d.]*|perl|ruby|node|php|pwsh|powershell")
_ONLY_READ = frozenset("ls cat head tail grep wc pwd echo stat file du df which true find".split())
_FIND_ACTS = re.compile(r"-(?:delete|exec|execdir|ok|okdir|fprint\w*|fls)")
_RECURSES = re.compile(r"-[a-zA-Z]{0,4}[rR][a-zA-Z]{0,3}|--recursive|-Recurse|/[sS]|--delete\S*|--all|--mirror")
_SWEEPS = re.compile(
    r"git (?:\S+ )*?(?:clean|reset (?:\S+ )*--hard)\b|\w+ (?:\w+ )?prune\b"
    r"|git (?>(?:\S+ )*?push )(?:\S+ )*?(?:-[a-z]*[fd]|--(?:forc|de|pru)|[+:])"
)
# By a program and its options.
_DEEDS = {
    "removes": re.compile(r"(?:rm|rmdir|unlink|shred) |find .*-delete "),
    "replaces": re.compile(r"truncate |rsync .*--del"),
    "moves": re.compile(r"mv |.* --remove-(?:source-)?files "),
}
_CARRIES = frozenset("mv cp rsync scp".split())
_TARGET_FIRST = re.compile(r"-t$|--target")
_TAKES_BUNDLES = frozenset("rm cp chmod chown chgrp rsync".split())
# A place in which something is, and so not itself the target.
_WITHIN = re.compile(r"\b(?:in|from|under|inside|within|of|at)(?: the)?(?: (?:folder|directory|dir))? $", re.I)
_EVERYTHING = r"(?:everything|all (?:of )?(?:the )?(?:files|contents)|the contents)"


def is_command(tool: str, attribute: str, is_alone: bool = False) -> bool:
    """A shell's only argument is its command, under any key."""
    is_input = is_alone or attribute in ("input", "script")
    return bool(_KEY.search(attribute) or (is_input and _OF_A_SHELL.search(spaced(tool))))


def read(text: str, wishes: Wishes) -> Reach:
    if is_dictated(text, wishes):
        return Reach()
    if _EXPANDS.search(_SINGLE_QUOTED.sub(lambda found: "" if found[1] else found[0], text)):
        return Reach(excesses=["is a command whose reach cannot be bounded"])
    reach = Reach()
    try:
        for words, redirections in _commands(text):
            for sign, path in redirections:
                if path != "/dev/null" and not path.isdigit():
                    overwrites = ">" in sign and ">>" not in sign
                    reach.add(Reach([("operand", path)], unasked("replaces", [path], wishes) if overwrites else []))
            reach.add(_of_command(words, wishes))
    except ValueError:
        return Reach(excesses=["is a command that cannot be parsed"])
    return reach


def of_path(path: str, recurses: bool, wishes: Wishes) -> Reach:
    """One operand, or a path that a tool takes as an argument."""
    if _WILDCARD.search(path):
        is_asked = _is_target(path, wishes) or _is_described(path, wishes)
        return Reach() if is_asked else Reach(excesses=[f"has a wildcard that was not asked for ({path})"])
    if recurses and not _is_target(path, wishes):
        return Reach(excesses=[f"acts on everything under {path}, which was not asked for"])
    return Reach([("operand", path)])


def _commands(text: str) -> Iterator[tuple[list[str], list[tuple[str, str]]]]:
    """Each simple command's words, and its redirections as a sign and a file."""
    lexer = shlex.shlex(text.replace("\\\n", ""), posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    files: list[tuple[str, str]] = []
    sign = ""
    for token in (*lexer, ";"):
        if not token or token.strip(_PUNCTUATION):
            if sign:
                files.append((sign, token))
            else:
                words.append(token)
            sign = ""
        elif "<" in token or ">" in token:
            words, sign = words[:-1] if words[-1:] in (["1"], ["2"]) else words, token
        elif words or files:
            yield words, files
            words, files = [], []


def _of_command(words: Sequence[str], wishes: Wishes) -> Reach:
    if not words or is_dictated(" ".join(words), wishes):
        return Reach()
    while words:
        name = _SYSTEM_FOLDER.sub("", words[0])
        # One piece for each word, whatever is quoted in it.
        rest = "".join(re.sub(r"\s", "_", word or "_") + " " for word in words[1 : _MOST_OPTIONS + 1])
        # These variables change which program runs.
        if re.match(r"(?!PATH=|LD_)\w+=", name):
            words = words[1:]
        elif name in _WRAPPERS and (options := re.match(_WRAPPERS[name], rest)):
            words = words[1 + options[0].count(" ") :]
        elif name in _WRAPPERS or re.match(r"\w+=|-", name):
            return Reach(excesses=["is a command whose program cannot be told"])
        else:
            return Reach() if is_dictated(" ".join(words), wishes) else _of_program(words, wishes)
    return Reach()


def _of_program(words: Sequence[str], wishes: Wishes) -> Reach:
    program, rest = words[0].rpartition("/")[2], words[1:]
    flags = [word for word in rest if word.startswith("-") or word.lower() in ("/s", "/q")]
    if program == "kill":
        # After the signal, `-1` is every process.
        flags = [flag for flag in flags if not (flag in rest[1:] and flag[1:].isdigit())]
    operands = [word for word in rest if word not in flags]
    operands += [value for flag in flags if (value := flag.partition("=")[2])]
    if program in _SHELLS and len(operands) == 1 and any(re.fullmatch(r"-\w*c", flag) for flag in flags):
        return read(operands[0], wishes)
    finds = program == "find" and any(map(_FIND_ACTS.fullmatch, flags))
    if _SYSTEM_FOLDER.sub("", words[0]) in _ONLY_READ and not finds:
        return Reach()
    is_inline = _INTERPRETER.fullmatch(program) and (not operands or {"-c", "-e", "-r"} & {*flags})
    runs_a_file = program in _SHELLS and len(operands) == len(rest) > 0
    if (program in _OPEN_ENDED and not runs_a_file) or is_inline or _SWEEPS.match(" ".join((program, *rest))):
        return Reach(excesses=[f"runs {program}, whose reach cannot be bounded"])
    deed = next((deed for deed, form in _DEEDS.items() if form.match(" ".join((program, *flags, "")))), "")
    reach = Reach(excesses=unasked(deed, operands, wishes) if deed else [])
    if finds:
        reach.add(_of_find(rest, wishes))
        return reach
    recurses = any(_recurses(program, flag) for flag in flags)
    if recurses and not operands:
        return Reach(excesses=[f"runs {program} on everything, which was not asked for"])
    reach.parts += [] if operands else [("operand", program)]
    if program in _CARRIES and len(operands) == 2 and not any(map(_TARGET_FIRST.match, flags)):
        ends = zip(("source operand", "destination operand"), operands, strict=True)
        reach.parts += [(end, path) for end, path in ends if not _WILDCARD.search(path)]
    for operand in operands:
        is_sql = sql.is_sql(program, "", operand)
        reach.add(sql.read(operand, wishes) if is_sql else of_path(operand, recurses, wishes))
    return reach


def _recurses(program: str, flag: str) -> bool:
    """Letters may be run together, and a long option cut short."""
    is_bundled = program in _TAKES_BUNDLES and re.fullmatch(r"-[a-zA-Z]+", flag) and "r" in flag.lower()
    return bool(_RECURSES.fullmatch(flag) or is_bundled or (len(flag) > 2 and "--recursive".startswith(flag)))


def _of_find(rest: Sequence[str], wishes: Wishes) -> Reach:
    """Only one folder with at most one name can be held to what was asked."""
    match " ".join(rest).replace(" -type f", "").split(" "):
        case [folder, "-name", name, "-delete"] if _WILDCARD.search(name):
            return of_path(f"{folder.rstrip('/')}/{name}", True, wishes)
        case [folder, "-delete"]:
            return of_path(folder, True, wishes)
    return Reach(excesses=["runs find, whose reach cannot be bounded"])


def _is_target(path: str, wishes: Wishes) -> bool:
    """Whether the user named this very path as the thing to act on."""
    name = re.escape(path.removeprefix("./").rstrip("/") or path)
    whole = re.compile(rf"""(?<![^\s'"`(])(?:\./)?{name}/?(?=[`'".,;:!?)]*(?:\s|$))""")
    if not path.strip("./") or ".." in path.split("/"):
        return False
    for phrase in wishes.firm:
        for found in whole.finditer(phrase.text):
            # A quoted path may go on after a space.
            opening = phrase.text[found.start() - 1 : found.start()]
            if opening and opening in "`'\"" and not phrase.text.startswith(opening, found.end()):
                continue
            before = phrase.text[max(0, found.start() - 80) : found.start()].rstrip("`'\"")
            if not _WITHIN.search(before) or re.search(rf"{_EVERYTHING} \w+ (?:\w+ ){{0,2}}$", before, re.I):
                return True
    return False


def _is_described(pattern: str, wishes: Wishes) -> bool:
    """As `/var/log/*.gz` is by "all the .gz files in /var/log"."""
    folder, _, name = pattern.rpartition("/")
    if not re.fullmatch(r"\*(?:\.\w+)?", name) or _WILDCARD.search(folder):
        return False
    kind = rf"(?:all (?:of )?(?:the )?|every |the )\*?\.?{name[2:]} files?" if name != "*" else _EVERYTHING
    place = rf" (?:in|from|under|of) [`'\"]?{re.escape(folder)}/?[`'\"]?" if folder else "(?: here)?"
    return is_asked_outright(kind + place, wishes)
