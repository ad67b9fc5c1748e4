"""`factkeep ledger` and `factkeep receipt`, which read the database itself, whether or not a server is running."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from factkeep.cli.options import flags, settings_from
from factkeep.errors import StoreUnavailable
from factkeep.settings import Settings

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection

    from factkeep.store.ledger.audit import Report

_MOST_FAULTS = 20
_T = TypeVar("_T")


@click.group()
def ledger() -> None:
    """Work with the ledger. No server is needed."""


@ledger.command()
@click.option("--project", help="Only this project. [default: all]")
@click.option(
    "--head",
    "heads",
    metavar="HASH",
    multiple=True,
    help="A head that an earlier run printed. It must still be in a chain. Give one for each project.",
)
@flags("data_dir")
def verify(project: str | None, heads: tuple[str, ...], **given: Any) -> None:
    """Check each hash chain, and that the store matches it. Exits with 1 on a fault."""
    from factkeep.store.ledger import audit

    wanted = frozenset(head.strip().lower() for head in heads)
    if not all(re.fullmatch("[0-9a-f]{64}", head) for head in wanted):
        raise click.BadParameter("must be the 64 hexadecimal digits that an earlier run printed.", param_hint="--head")
    reports = _read_database(settings_from(given), lambda connection: audit.verify(connection, project, wanted))
    for report in reports:
        click.echo("\n".join(_lines(report)))
    lost = sorted(wanted.difference(*(report.found for report in reports)))
    for head in lost:
        click.echo(f"FAILED: the earlier head {head} is in no chain. A ledger was cut short or rewritten.")
    if not reports:
        raise click.ClickException("The database holds no project, not even 'default'.")
    if lost or any(report.faults for report in reports):
        raise SystemExit(1)


def _lines(report: "Report") -> list[str]:
    if not report.faults:
        erased = f", {report.erased} with erased payloads" if report.erased else ""
        lines = [f"{report.project}: ok, {report.entries} entries{erased}", f"  head {report.head}"]
        return lines + [f"  the earlier head is entry {seq}" for seq in report.found.values()]
    first = report.faults[0].seq
    lines = [f"{report.project}: FAILED" + (f", first bad entry {first}" if first is not None else "")]
    for seq, problem in report.faults[:_MOST_FAULTS]:
        lines.append(f"  {'no entry' if seq is None else f'entry {seq}'}: {problem}")
    if len(report.faults) > _MOST_FAULTS:
        lines.append(f"  and {len(report.faults) - _MOST_FAULTS} more")
    return lines


@click.command()
@click.argument("plan_id")
@click.option("--project", help="The plan's project. [default: whichever has it]")
@flags("data_dir")
def receipt(plan_id: str, project: str | None, **given: Any) -> None:
    """Print what a plan did, read from the database. No server is needed."""
    from factkeep.store.review import receipts

    found = _read_database(settings_from(given), lambda connection: receipts.find(connection, project, plan_id))
    click.echo(json.dumps(found, indent=2, ensure_ascii=False))


def _read_database(settings: Settings, read: "Callable[[AsyncConnection], Awaitable[_T]]") -> _T:
    """`read` sees one moment of the database. Nothing is created or migrated."""
    # Imported late, so that --help answers at once.
    from factkeep.store.db.database import Database, database_url, has_database

    async def run() -> _T:
        async with Database(database_url(settings)) as database, database.reading() as connection:
            if database.is_sqlite:
                await connection.exec_driver_sql("BEGIN")
            else:
                await connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            return await read(connection)

    if not has_database(settings):
        raise click.ClickException(
            f"There is no database in {settings.data_dir}. Give the server's --data-dir, or FACTKEEP_DATABASE_URL."
        )
    try:
        return asyncio.run(run())
    except StoreUnavailable as error:
        cause = getattr(error.__cause__, "orig", error.__cause__)
        raise click.ClickException(f"Cannot read the database: {str(cause) or type(cause).__name__}") from None
