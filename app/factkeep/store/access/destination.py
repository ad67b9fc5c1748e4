"""Where a project's requests go, with which key, and whether another project's go there too."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from factkeep.settings import Settings
from factkeep.store.access.credentials import Vault


@dataclass(frozen=True)
class Destination:
    url: str = field(repr=False)
    # Sent in place of the caller's.
    key: str | None = field(repr=False)
    # The upstream cannot tell this project from another.
    is_shared: bool = False
    # The project has a key, which this process cannot decrypt.
    is_sealed: bool = False


def origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def destinations(projects: Sequence[Any], settings: Settings, vault: Vault) -> dict[str, Destination]:
    found = {row.name: _destination(row, settings, vault) for row in projects}
    # One key opens one account under any of a provider's names. With no key, the server is the account.
    accounts = {name: each.key or origin(each.url) for name, each in found.items()}
    holders = Counter(accounts.values())
    return {name: replace(each, is_shared=holders[accounts[name]] > 1) for name, each in found.items()}


def _destination(row: Any, settings: Settings, vault: Vault) -> Destination:
    url = row.upstream or settings.upstream
    if row.upstream_key:
        key = vault.unseal(row.upstream_key, row.name)
        return Destination(url, key, is_sealed=key is None)
    if settings.upstream_api_key and origin(url) == origin(settings.upstream):
        return Destination(url, settings.upstream_api_key.get_secret_value().strip())
    return Destination(url, None)
