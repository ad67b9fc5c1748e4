"""`factkeep demo`."""

import click


@click.command()
def demo() -> None:
    raise click.ClickException("Not built.")
