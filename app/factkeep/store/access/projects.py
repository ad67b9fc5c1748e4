"""Projects, and the upstream that each has."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import Invalid
from factkeep.store.access.credentials import Vault
from factkeep.store.access.destination import origin
from factkeep.store.db.database import no_project, require_row
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page, listing
from factkeep.store.schema import tables
from factkeep.store.schema.tables import access
from factkeep.wire.codec import Json

EVERY_PROJECT = select(tables.projects.c.name, tables.projects.c.created_at, access).select_from(
    tables.projects.outerjoin(access)
)


async def touch(change: Change, **values: object) -> None:
    """Tells every process's directory that this project's access has changed."""
    values["revision"] = change.revision
    putting = change.database.overwrite(access, values)
    await change.connection.execute(putting, {"project": change.project, "was_keyed": False, **values})


async def set_upstream(change: Change, given: dict[str, str | None], usual: str, vault: Vault, reason: str) -> None:
    """`given` may hold `upstream` and `upstream_api_key`. `usual` is the URL for a project that names none."""
    before = await _row(change.connection, change.project)
    url, sealed = given.get("upstream", before.upstream), before.upstream_key
    if "upstream_api_key" in given:
        key = given["upstream_api_key"]
        sealed = vault.seal(key, change.project) if key else None
    elif sealed and origin(url or usual) != origin(before.upstream or usual):
        raise Invalid(
            "The stored upstream key is for another host. Send 'upstream_api_key' too, or null to drop it.",
            param="upstream_api_key",
        )
    if (url, sealed) != (before.upstream, before.upstream_key):
        await touch(change, upstream=url, upstream_key=sealed)
        key_is = "unset" if not sealed else "kept" if sealed == before.upstream_key else "set"
        change.log("project.changed", reason, {"upstream": without_query(url), "upstream_api_key": key_is})


async def get_project(connection: AsyncConnection, name: str) -> Json:
    return _describe(await _row(connection, name))


async def list_projects(connection: AsyncConnection, only: str | None, page: Page) -> Listing:
    name = tables.projects.c.name
    return await listing(
        connection, EVERY_PROJECT.where(name == only) if only else EVERY_PROJECT, name, page, _describe
    )


async def _row(connection: AsyncConnection, name: str) -> Any:
    return await require_row(connection, EVERY_PROJECT.where(tables.projects.c.name == name), no_project(name))


def _describe(row: Any) -> Json:
    return {
        "name": row.name,
        "created_at": row.created_at,
        "upstream": without_query(row.upstream),
        "has_upstream_api_key": row.upstream_key is not None,
    }


def without_query(url: str | None) -> str | None:
    """Some upstreams take their key in the query."""
    return url and url.partition("?")[0]
