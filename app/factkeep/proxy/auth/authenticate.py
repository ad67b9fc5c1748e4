"""Who is let in, to which routes and how often. A valid key costs no database query."""

import math

from cachetools import LRUCache

from factkeep.errors import FactkeepError, Forbidden, RateLimited, Unauthorized
from factkeep.proxy.auth.admission import Admission, Overlay
from factkeep.proxy.auth.open_mode import require_local
from factkeep.proxy.caller import Caller
from factkeep.proxy.paths import Route
from factkeep.settings import Settings, is_loopback
from factkeep.store.access import credentials
from factkeep.store.access.directory import Directory, Key
from factkeep.store.access.rates import Rates
from factkeep.store.store import DEFAULT_PROJECT

KEY_HEADERS = ("x-factkeep-key", "authorization", "api-key", "x-api-key")
# Routes that reach nothing kept at the upstream. Any other is assumed to.
_STATELESS = frozenset("embeddings images moderations rerank tokenize detokenize completions messages".split())
_STATELESS_AUDIO = ("/audio/speech", "/audio/transcriptions", "/audio/translations")


class Authenticator:
    def __init__(self, directory: Directory, settings: Settings) -> None:
        self._directory = directory
        self._is_open_to_all = settings.open_access
        self._on_loopback = is_loopback(settings.host)
        self._rates = Rates(settings)
        self._overlays: LRUCache[str, Overlay] = LRUCache(10_000)

    async def close(self) -> None:
        await self._rates.close()

    async def answered_preflight(self, caller: Caller) -> bool:
        """A browser asks before it sends a key, and asks without it. Saying yes admits nobody."""
        method = caller.method == "OPTIONS" and caller.header("access-control-request-method")
        if not method or not self._directory.was_keyed:
            return False
        allowed = {"origin": "*", "methods": method, "headers": caller.header("access-control-request-headers")}
        headers = [(f"access-control-allow-{name}".encode(), value.encode()) for name, value in allowed.items()]
        await caller.answer(200, headers, b"")
        return True

    async def admit(self, caller: Caller) -> Admission:
        directory, offered = self._directory, _offered(caller)
        if not directory.was_keyed and not any(each.startswith(credentials.KEY_PREFIX) for each in offered):
            self._require_open(caller)
            return Admission(DEFAULT_PROJECT, directory.destinations[DEFAULT_PROJECT])
        key = self._first_valid(offered)
        if key is None and offered:
            await directory.catch_up()
            key = self._first_valid(offered)
        if key is None:
            raise Unauthorized(
                "This key is not registered with Factkeep, or was revoked."
                if offered
                else "Send a key that is registered with Factkeep, as 'Authorization: Bearer <key>'."
            )
        return Admission(key.project, directory.destinations[key.project], key, self._overlay(key))

    async def permit(self, caller: Caller, route: Route) -> None:
        admission = caller.admission
        if route.kind == "own":
            return
        if caller.method == "TRACE":
            raise Forbidden("TRACE is not relayed, since its answer would quote the upstream key.")
        if admission.destination.is_sealed:
            raise FactkeepError(
                "This project's upstream key cannot be decrypted. Restore FACTKEEP_SECRET_KEY, or set the key again.",
                code="upstream_key_unreadable",
            )
        if admission.shares_upstream_key and _reaches_stored_objects(caller.method, route):
            raise Forbidden(
                f"{caller.method} {route.operation[:100]} could reach what others have stored under the same upstream "
                "key. It needs a project with an upstream key of its own, and a key that is not tied to a user.",
                code="shared_upstream_key",
            )
        key = admission.key
        if key and key.requests_per_minute and (wait_s := await self._rates.take(key.id, key.requests_per_minute)):
            seconds = math.ceil(wait_s)
            error = RateLimited(f"This key may make {key.requests_per_minute} requests a minute. Retry in {seconds} s.")
            error.headers = ((b"retry-after", b"%d" % seconds), (b"retry-after-ms", b"%d" % math.ceil(wait_s * 1000)))
            raise error

    def _require_open(self, caller: Caller) -> None:
        if self._is_open_to_all:
            return
        if not self._on_loopback:
            raise Unauthorized(
                "Factkeep listens beyond loopback and has no keys, so it admits nobody. Make one with "
                "POST /admin/v1/projects/default/keys, or start it with --open-access."
            )
        require_local(caller)

    def _first_valid(self, offered: list[str]) -> Key | None:
        """An issued key speaks for the caller even when revoked, whatever is sent after it."""
        for secret in offered:
            if (key := self._directory.key(secret)) or secret.startswith(credentials.KEY_PREFIX):
                return key
        return None

    def _overlay(self, key: Key) -> Overlay | None:
        if not key.policy:
            return None
        overlay = self._overlays.get(key.id)
        if overlay is None or overlay.key is not key:
            overlay = self._overlays[key.id] = Overlay(key)
        return overlay


def _offered(caller: Caller) -> list[str]:
    values = filter(None, map(caller.header, KEY_HEADERS))
    return [value[7:].lstrip() if value[:7].lower() == "bearer " else value for value in values]


def _reaches_stored_objects(method: str, route: Route) -> bool:
    first = route.operation.split("/")[1]
    if route.kind not in ("relay", "unguarded") or method == "OPTIONS":
        return False
    if first == "models":
        # Deleting one removes a fine-tuned model.
        return method not in ("GET", "HEAD")
    is_stateless = first in _STATELESS and "batches" not in route.operation
    return method != "POST" or not (is_stateless or route.operation in _STATELESS_AUDIO)
