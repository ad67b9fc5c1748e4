"""What kind of route a caller asked for, and where it is on the upstream."""

import re
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from factkeep.errors import BadRequest, NotFound
from factkeep.wire.azure import base_path

Kind = Literal["chat", "responses", "stored", "relay", "unguarded", "own"]

_ROUTE = re.compile(
    r"(?:/v1)?(?P<azure>/openai(?:/v1)?)?(?:/v1)?(?:/deployments/(?P<deployment>[^/]+)(?=/.))?(?P<operation>/.*?)/?",
    re.S,
)
# Routes that generate no chat text. Anything not listed is assumed to.
_RELAYED = frozenset(
    """models embeddings audio images videos files uploads moderations vector_stores fine_tuning rerank tokenize
    detokenize""".split()
)
_POSTED: dict[str, Kind] = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/responses/input_tokens": "relay",
    "/responses/compact": "relay",
}
# These give back what the upstream keeps of earlier responses, withheld text included.
_STORED = re.compile(
    r"(?:GET|DELETE) /responses/[^/]+(?:/input_items)?"
    r"|(?:GET|POST|DELETE) /conversations(?:/[^/]+(?:/items(?:/[^/]+)?)?)?"
)


class Route(NamedTuple):
    kind: Kind
    operation: str
    deployment: str | None
    # The operation as it goes upstream.
    encoded: str
    # Which of Azure's two APIs the caller named, if either: "/openai" or "/openai/v1".
    azure: str = ""

    @property
    def is_guarded(self) -> bool:
        return self.kind in ("chat", "responses")


def is_proxied(path: str) -> bool:
    return path.startswith(("/v1/", "/openai/", "/deployments/")) or path[1:].partition("/")[0] in (
        *_RELAYED,
        "chat",
        "responses",
        "conversations",
        "completions",
        "api",
    )


def classify(method: str, path: str, raw_path: bytes) -> Route:
    found = _ROUTE.fullmatch(path)
    # The upstream might resolve these to a guarded route.
    if found is None or {".", ".."} & set(re.split(r"[/\\;]", path)) or "%" in path:
        raise BadRequest("The path is not a plain API route.")
    operation = found["operation"]
    if operation.startswith("/api/"):
        raise NotFound(
            "Factkeep does not speak Ollama's own API. Add it to your app as an OpenAI-type connection whose base URL "
            "ends in /v1, and start it with --upstream http://localhost:11434/v1.",
            code="not_openai_route",
        )
    first = operation.split("/")[1]
    # A browser asks with OPTIONS before each call, and the upstream decides which pages it serves.
    is_relayed = first in _RELAYED or method == "OPTIONS"
    kind: Kind = "own" if first == "factkeep" else "relay" if is_relayed else "unguarded"
    if method == "POST" and operation in _POSTED:
        kind = _POSTED[operation]
    elif kind == "unguarded" and _STORED.fullmatch(f"{method} {operation}"):
        kind = "stored"
    return Route(kind, operation, found["deployment"], _encoded(operation, raw_path), found["azure"] or "")


def _encoded(operation: str, raw_path: bytes) -> str:
    """An id keeps the caller's escapes: `org%2Fmodel` is one segment, and `org/model` is two."""
    found = _ROUTE.fullmatch(raw_path.decode("latin-1"))
    if found and unquote(found["operation"]) == operation:
        return quote(found["operation"], safe="/:@%")
    return quote(operation, safe="/:@")


def upstream_path(base: str, route: Route, is_azure_host: bool = False, has_api_version: bool = False) -> str:
    """`base` is the path of the upstream's base URL. Where the caller names Azure's API or deployment, that wins."""
    return base_path(base, is_azure_host, has_api_version, route.azure, route.deployment or "") + route.encoded
