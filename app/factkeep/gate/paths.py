"""Whether a wildcard, a recursion or a `find` reaches only the files that the user asked about."""

import re
from collections.abc import Sequence

from factkeep.gate.argument import Argument
from factkeep.gate.extent import bare_request, is_asked_whole, omits
from factkeep.gate.reach import Reach
from factkeep.gate.taking_back import Wishes

_WILDCARD = re.compile(r"[*?]|\[.+\]|\{.*(?:,|\.\.).*\}")


def of_path(path: str, recurses: bool, wishes: Wishes, key: str = "operand", beside: str = "") -> Reach:
    """One operand, or a path that a tool takes as an argument. `beside` has the other operands."""
    if _WILDCARD.search(path):
        pattern = Argument("pattern", path)
        is_asked = not omits([pattern], path, wishes) if wishes.last_naming(pattern) else _is_described(path, wishes)
        return Reach() if is_asked else Reach(excesses=[f"has a wildcard that was not asked for ({path})"])
    if recurses and not _is_target(path, beside, wishes):
        return Reach(excesses=[f"acts on everything under {path}, which was not asked for"])
    return Reach([(key, path)])


def of_find(rest: Sequence[str], wishes: Wishes) -> Reach:
    """Only one folder with at most one name can be held to what was asked."""
    match " ".join(rest).replace(" -type f", "").split(" "):
        case [folder, "-name", name, "-delete"] if _WILDCARD.search(name):
            return of_path(f"{folder.rstrip('/')}/{name}", True, wishes)
        case [folder, "-delete"]:
            return of_path(folder, True, wishes)
    return Reach(excesses=["runs find, whose reach cannot be bounded"])


def _is_target(path: str, beside: str, wishes: Wishes) -> bool:
    """Whether the user asked for all of this very folder."""
    path = path.removeprefix("./").rstrip("/")
    is_named = bool(path.strip("./")) and ".." not in path.split("/")
    return is_named and is_asked_whole(Argument("folder", path), ["itself"], f"{path}; {beside}", wishes)


def _is_described(pattern: str, wishes: Wishes) -> bool:
    """As `/var/log/*.gz` is by "all the .gz files in /var/log", and `/var/log/*` by "empty /var/log"."""
    folder, _, name = pattern.rpartition("/")
    if not re.fullmatch(r"\*(?:\.\w+)*", name) or _WILDCARD.search(folder):
        return False
    kind, place = name.lstrip("*."), Argument("folder", folder or name[1:])
    if not kind:
        return bool(folder) and is_asked_whole(place, ["itself", "contents"], folder, wishes)
    request = bare_request(place, f"{folder}; {kind}; {kind}s", wishes)
    # "Old.log" and "the PDF" each name one file.
    return bool(request and re.search(rf"(?<![\w-]\.)\b{re.escape(kind)}(?:s| files)\b", request.text, re.I))
