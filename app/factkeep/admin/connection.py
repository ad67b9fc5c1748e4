"""The route that says what an app needs to reach a project, and what then applies to it."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting
from factkeep.settings import is_loopback
from factkeep.store.access import keys, projects
from factkeep.store.store import DEFAULT_PROJECT

router = APIRouter(tags=["access"])


class Connection(BaseModel):
    needs_key: bool = Field(description="A caller without a key of this project does not reach it.")
    server_is_open: bool = Field(description="Callers without a key reach `default`, until the first key is made.")
    upstream: str = Field(description="Where its requests go, without the query.")
    sends_upstream_key: bool = Field(description="Factkeep has a key for it. Otherwise the caller's own is forwarded.")
    mode: str = Field(description="The mode of the project's policy.")
    keys: dict[str, int] = Field(description="Its keys that are not revoked, by the mode that applies to them.")


@router.get("/connection", response_model=Connection)
async def connection(admin: Acting) -> Any:
    directory, settings = admin.services.directory, admin.services.settings
    mode = (await admin.store.book(admin.project)).policy.mode
    modes = await admin.read(keys.modes, mode)
    if admin.project not in directory.destinations:
        await directory.catch_up()
    destination = directory.destinations[admin.project]
    is_open = not directory.was_keyed and (settings.open_access or is_loopback(settings.host))
    return {
        "needs_key": not is_open or admin.project != DEFAULT_PROJECT,
        "server_is_open": is_open,
        "upstream": projects.without_query(destination.url),
        "sends_upstream_key": bool(destination.key),
        "mode": mode,
        "keys": modes,
    }
