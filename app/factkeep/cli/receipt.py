"""`factkeep receipt`."""

import json
from typing import Any

import click

from factkeep.cli.options import flags, settings_from
from factkeep.cli.reading import read_database


@click.command()
@click.argument("plan_id")
@click.option("--project", help="The plan's project. [default: whichever has it]")
@flags("data_dir")
def receipt(plan_id: str, project: str | None, **given: Any) -> None:
    """Print what a plan did, read from the database. No server is needed."""
    from factkeep.store.review import receipts

    found = read_database(settings_from(given), lambda connection: receipts.find(connection, project, plan_id))
    click.echo(json.dumps(found, indent=2, ensure_ascii=False))
