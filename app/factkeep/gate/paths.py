"""Whether a wildcard, a recursion or a `find` reaches only the files that the user asked about."""

import re
from collections.abc import Sequence

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.extent import age_given, is_asked_whole, omits
from factkeep.gate.reach import Reach
from factkeep.gate.taking_back import Wishes

_WILDCARD = re.compile(r"[*?]|\[.+\]|\{.*(?:,|\.\.).*\}")
# Each of these only narrows what is found.
_FIND_TESTS = frozenset("-name -type -mtime -maxdepth -mindepth".split())


def of_path(path: str, recurses: bool, wishes: Wishes, key: str = "operand") -> Reach:
    """One operand, or a path that a tool takes as an argument."""
    if _WILDCARD.search(path):
        pattern = Argument("pattern", path)
        is_asked = not omits([pattern], path, wishes) if wishes.last_naming(pattern) else _is_described(path, wishes)
        return Reach() if is_asked else Reach(excesses=[f"has a wildcard that was not asked for ({path})"])
    if recurses and not _is_target(path, wishes):
        return Reach(excesses=[f"acts on everything under {path}, which was not asked for"])
    return Reach([(key, path)])


def of_find(rest: Sequence[str], wishes: Wishes) -> Reach:
    """Only one folder, with at most a name and an age, can be held to what was asked."""
    tests = dict(zip(rest[1:-1:2], rest[2:-1:2], strict=False))
    if len(rest) != 2 * len(tests) + 2 or rest[-1] != "-delete" or not tests.keys() <= _FIND_TESTS:
        return Reach(excesses=["runs find, whose reach cannot be bounded"])
    pattern, age = f"{rest[0].rstrip('/')}/{tests.get('-name', '*')}", tests.get("-mtime", "")
    older = next(age_given(f"{age[1:]} days", True, wishes), None) if age.startswith("+") else None
    if (older or not age) and _is_described(pattern, wishes, older.text if older else ""):
        return Reach()
    return Reach(excesses=[f"may reach files under {rest[0]} that were not asked for"])


def _is_target(path: str, wishes: Wishes) -> bool:
    """Whether the user asked for all of this very folder: by its path, or by its name and the folder that it is in."""
    path = path.removeprefix("./").rstrip("/")
    if not path.strip("./") or ".." in path.split("/"):
        return False
    folder, _, name = path.rpartition("/")
    names = [path, *([name] if folder and not wishes.last_naming(Argument("folder", path)) else [])]
    return any(is_asked_whole(Argument("folder", each), ["itself"], wishes, path) for each in names)


def _is_described(pattern: str, wishes: Wishes, limit: str = "") -> bool:
    """As `/var/log/*.gz` is by "all the .gz files in /var/log", and `/var/log/*` by "empty /var/log"."""
    folder, _, name = pattern.rpartition("/")
    if not re.fullmatch(r"\*(?:\.\w+)*", name) or _WILDCARD.search(folder):
        return False
    place, kind = Argument("folder", folder), Argument(LITERAL, name.lstrip("*."))
    if not (kind.text or limit):
        return bool(folder) and is_asked_whole(place, ["itself", "contents"], wishes)
    message = wishes.last_naming(place if folder else kind)
    # "Old.log" names a file, and no kind.
    if message is None or re.search(rf"\w\.{re.escape(kind.text)}\b", message.text.replace(folder, "")):
        return False
    return (not kind.text or kind.is_in(message)) and not omits([place, kind], f"{folder}; {name}; {limit}", wishes)
