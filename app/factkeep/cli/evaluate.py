"""`factkeep evaluate`."""

import click


@click.command()
def evaluate() -> None:
    raise click.ClickException("Not built.")
