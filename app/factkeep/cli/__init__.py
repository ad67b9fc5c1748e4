"""The `factkeep` command."""

import click

from factkeep.cli.serve import serve


@click.group()
@click.version_option(package_name="factkeep")
def main() -> None:
    """An OpenAI-compatible proxy that holds replies to what is on record."""


main.add_command(serve)
