"""The `factkeep` command."""

import gc
from typing import Any

import click

from factkeep.cli.backtest import backtest
from factkeep.cli.beliefs import beliefs
from factkeep.cli.copy import copy
from factkeep.cli.demo import demo
from factkeep.cli.evaluate import evaluate
from factkeep.cli.ledger import ledger, receipt
from factkeep.cli.serve import serve
from factkeep.errors import FactkeepError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Factkeep's own errors are worded for the operator, and need no traceback."""
        try:
            return super().invoke(ctx)
        except FactkeepError as error:
            raise click.ClickException(error.message) from None


@click.group(cls=_Commands)
@click.version_option(package_name="factkeep")
def main() -> None:
    """An OpenAI-compatible proxy that holds replies to what is on record."""
    # Importing makes many objects and no garbage, and a third of a start went on looking for some.
    gc.set_threshold(200_000)


for command in (serve, demo, beliefs, ledger, receipt, evaluate, backtest, copy):
    main.add_command(command)
