"""The `factkeep` command."""

import gc

import click

from factkeep.cli.backtest import backtest
from factkeep.cli.beliefs import beliefs
from factkeep.cli.copy import copy
from factkeep.cli.demo import demo
from factkeep.cli.evaluate import evaluate
from factkeep.cli.ledger import ledger
from factkeep.cli.receipt import receipt
from factkeep.cli.serve import serve


@click.group()
@click.version_option(package_name="factkeep")
def main() -> None:
    """An OpenAI-compatible proxy that holds replies to what is on record."""
    # Importing makes many objects and no garbage, and a third of a start went on looking for some.
    gc.set_threshold(200_000)


for command in (serve, demo, beliefs, ledger, receipt, evaluate, backtest, copy):
    main.add_command(command)
