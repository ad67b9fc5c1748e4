"""How far a shell command reaches. A wildcard or a recursion must be one that the user asked for."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import repeat

from factkeep.gate import sql
from factkeep.gate.argument import Argument
from factkeep.gate.deeds import unasked
from factkeep.gate.paths import of_find, of_path
from factkeep.gate.reach import Reach, is_dictated
from factkeep.gate.taking_back import Wishes
from factkeep.text.words import spaced

_KEY = re.compile(r"\b(?:commands?|cmd|argv)$")
_OF_A_SHELL = re.compile(r"\b(?:shell|bash|sh|zsh|terminal|command|cmd)\b")
_PUNCTUATION = "();<>|&\n"
# What these stand for is known only once the command runs.
_EXPANDS = re.compile(r"`|\$[\w({@*'\"]|[<>]\(|<<")
_SINGLE_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|('[^']*')""", re.S)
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
_REMOVES = frozenset("rm del delete remove".split())
_CARRIES = frozenset("mv cp rsync scp".split())
_ON_FILES = _CARRIES | frozenset("rm rmdir unlink shred".split())
_TARGET_FIRST = re.compile(r"-t$|--target")
_SETS_ON_FILES = frozenset("chmod chown chgrp".split())
# They take a pattern for a name.
_MATCHES = frozenset("pkill killall".split())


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
    if program in _MATCHES and not all(wishes.last_naming(Argument("name", each)) for each in operands):
        return Reach(excesses=[f"runs {program} on a name that was not asked for"])
    subcommand = _removal(operands) if program not in _ON_FILES else []
    deed = next((deed for deed, form in _DEEDS.items() if form.match(" ".join((program, *flags, "")))), "")
    reach = Reach(excesses=unasked(deed or "removes", operands, wishes) if deed or subcommand else [])
    # These words are no paths. The one that removes may be asked for in any words, and the others need grounds.
    leading = subcommand or operands[: program in _SETS_ON_FILES]
    reach.parts += [("operand", word) for word in leading if word.lower() not in _REMOVES]
    operands = operands[len(leading) :]
    if finds:
        reach.add(of_find(rest, wishes))
        return reach
    recurses = any(_recurses(program, flag) for flag in flags)
    if recurses and not operands:
        return Reach(excesses=[f"runs {program} on everything, which was not asked for"])
    reach.parts += [] if operands else [("operand", program)]
    has_ends = program in _CARRIES and len(operands) == 2 and not any(map(_TARGET_FIRST.match, flags))
    keys = ("source operand", "destination operand") if has_ends else repeat("operand")
    for operand, key in zip(operands, keys, strict=False):
        descends = recurses and (bool(deed) or not key.startswith("destination"))
        is_sql = sql.is_sql(program, "", operand)
        reach.add(sql.read(operand, wishes) if is_sql else of_path(operand, descends, wishes, key, "; ".join(rest)))
    return reach


def _removal(operands: Sequence[str]) -> list[str]:
    """The words of a subcommand that removes something named after it, as in `docker volume rm`."""
    ends = (at + 1 for at, word in enumerate(operands[:-1][:3]) if word.lower() in _REMOVES)
    return [*operands[: next(ends, 0)]]


def _recurses(program: str, flag: str) -> bool:
    """Letters may be run together, and a long option cut short."""
    is_bundled = program in _ON_FILES | _SETS_ON_FILES and re.fullmatch(r"-[a-zA-Z]+", flag) and "r" in flag.lower()
    return bool(_RECURSES.fullmatch(flag) or is_bundled or (len(flag) > 2 and "--recursive".startswith(flag)))
