"""Chooses how `factkeep beliefs` reaches the record: through a server, or in the database itself."""

import contextlib
import functools
import os
import socket
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import click

from factkeep.cli.options import flags, local_host, local_url, settings_from
from factkeep.settings import Settings
from factkeep.wire.codec import Json


class Record(Protocol):
    """Answers have the admin API's shapes."""

    async def import_file(self, data: bytes, asked: Json, progress: Callable[[str, int, int], None]) -> Json: ...
    async def export(self, form: Any, user: str | None, status: str | None) -> bytes: ...
    async def page(self, cursor: str | None, limit: int, **wanted: str | None) -> tuple[list[Json], str | None]: ...
    async def show(self, belief: str) -> tuple[Json, list[Json]]: ...
    async def add(self, fields: Json) -> Json: ...
    async def retract(self, belief: str, reason: str) -> Json: ...
    async def aclose(self) -> None: ...


def on_record(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Adds the options that say where the record is, and passes it to the command."""

    @click.option("--project", default="default", envvar="FACTKEEP_PROJECT", show_default=True)
    @click.option("--url", help="A running server, such as http://127.0.0.1:8484. Also FACTKEEP_URL.")
    @click.option("--token", help="An admin token. [default: FACTKEEP_ADMIN_TOKEN, or the data folder's]")
    @click.option("--port", help="The port of a server on this machine. [default: 8484, if one answers there]")
    @flags("data_dir")
    @functools.wraps(command)
    def run(project: str, url: str | None, token: str | None, port: Any, data_dir: Any, **given: Any) -> None:
        import asyncio

        settings = settings_from({"port": port, "data_dir": data_dir, "admin_token": token})
        address = url or (local_url(settings) if port else None if data_dir else _server_beside(settings))

        async def act() -> None:
            async with contextlib.aclosing(_reach(address, settings, project)) as record:
                await command(record, **given)

        asyncio.run(act())

    return run


def _reach(address: str | None, settings: Settings, project: str) -> Record:
    # Imported late, so that --help answers at once.
    if address:
        from factkeep.cli.beliefs_remote import Remote

        return Remote(address, _token(settings, address), project)
    from factkeep.cli.beliefs_local import Local

    return Local(settings, project)


def _server_beside(settings: Settings) -> str | None:
    """With no flags: the server that `factkeep serve` would start in this environment, if it is listening."""
    if url := os.environ.get("FACTKEEP_URL"):
        return url
    # Whatever listens on the default port need not be the server of a store that the environment names.
    if settings.model_fields_set & {"data_dir", "database_url"} and "port" not in settings.model_fields_set:
        return None
    try:
        socket.create_connection((local_host(settings), settings.port), timeout=2).close()
    except OSError:
        return None
    return local_url(settings)


def _token(settings: Settings, address: str) -> str:
    from factkeep.admin.token import token_path

    if settings.admin_token:
        return settings.admin_token.get_secret_value().strip()
    try:
        return token_path(settings).read_text().strip()
    except OSError:
        raise click.ClickException(
            f"The server at {address} needs its admin token, and there is none in {settings.data_dir}. "
            "Set FACTKEEP_ADMIN_TOKEN, or give the server's --data-dir."
        ) from None
