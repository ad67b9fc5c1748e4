"""What kind of route a caller asked for, and where it is on the upstream."""

import re
from typing import Literal, NamedTuple
from urllib.parse import quote

from factkeep.errors import BadRequest

Kind = Literal["chat", "relay", "unguarded", "own"]

_ROUTE = re.compile(
    r"(?:/v1)?(?:/openai)?(?:/v1)?(?:/deployments/(?P<deployment>[^/]+)(?=/.))?(?P<operation>/.*?)/?", re.S
)
# Routes that generate no chat text. Anything not listed is assumed to.
_RELAYED = frozenset(
    """models embeddings audio images videos files uploads moderations vector_stores fine_tuning rerank tokenize
    detokenize""".split()
)


class Route(NamedTuple):
    kind: Kind
    operation: str
    deployment: str | None


def is_proxied(path: str) -> bool:
    return path.startswith(("/v1/", "/openai/", "/deployments/")) or path.split("/")[1] in (
        *_RELAYED,
        "chat",
        "responses",
        "completions",
    )


def classify(method: str, path: str) -> Route:
    found = _ROUTE.fullmatch(path)
    # The upstream might resolve these to a guarded route.
    if found is None or {".", ".."} & set(re.split(r"[/\\;]", path)) or "%" in path:
        raise BadRequest("The path is not a plain API route.")
    operation = found["operation"]
    first = operation.split("/")[1]
    kind: Kind = "own" if first == "factkeep" else "relay" if first in _RELAYED else "unguarded"
    return Route(
        "chat" if (method, operation) == ("POST", "/chat/completions") else kind, operation, found["deployment"]
    )


def upstream_path(base: str, route: Route) -> str:
    """`base` is the path of the upstream's base URL."""
    base = base.rstrip("/")
    if route.deployment and "/deployments/" not in base:
        base = f"{base.removesuffix('/v1').removesuffix('/openai')}/openai/deployments/{quote(route.deployment)}"
    return base + quote(route.operation, safe="/:@")
