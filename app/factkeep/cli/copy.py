"""`factkeep copy`."""

import click


@click.command()
def copy() -> None:
    raise click.ClickException("Not built.")
