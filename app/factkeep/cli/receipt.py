"""`factkeep receipt`."""

import click


@click.command()
def receipt() -> None:
    raise click.ClickException("Not built.")
