"""`factkeep ledger`."""

import click


@click.command()
def ledger() -> None:
    raise click.ClickException("Not built.")
