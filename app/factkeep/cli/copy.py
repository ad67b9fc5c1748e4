"""`factkeep copy`."""

import asyncio
from typing import Any

import click

from factkeep.cli.options import flags, settings_from
from factkeep.errors import StoreUnavailable


@click.command()
@flags("data_dir")
@click.option("--to", "database_url", metavar="URL", help="The target. [default: FACTKEEP_DATABASE_URL]")
def copy(**given: Any) -> None:
    """Copy the SQLite store to an empty PostgreSQL database.

    Stop Factkeep first. Every table is read back and compared before anything is committed,
    and the SQLite file stays as it is.
    """
    from sqlalchemy.exc import IntegrityError

    from factkeep.store.db.copying import copy_store
    from factkeep.store.db.database import cause_of, database_url, sqlite_file

    settings = settings_from(given)
    if settings.database_url is None:
        raise click.UsageError(
            "Name the target in FACTKEEP_DATABASE_URL, or with --to postgresql://user@host/database."
        )
    try:
        counts = asyncio.run(copy_store(sqlite_file(settings), database_url(settings)))
    except (StoreUnavailable, IntegrityError, OSError) as error:
        raise click.ClickException(f"The copy failed, and the target is unchanged: {cause_of(error)}") from None
    for name, count in counts.items():
        if count:
            click.echo(f"{count:>12,}  {name}")
    click.echo(f"Copied and verified {sum(counts.values()):,} rows. Start Factkeep with FACTKEEP_DATABASE_URL set.")
