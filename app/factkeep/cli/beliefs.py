"""`factkeep beliefs`."""

import click


@click.command()
def beliefs() -> None:
    raise click.ClickException("Not built.")
