"""`factkeep backtest`."""

import click


@click.command()
def backtest() -> None:
    raise click.ClickException("Not built.")
