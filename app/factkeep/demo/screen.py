"""How the demo looks in a terminal."""

import shutil
import textwrap
import time

import click

_LABEL = 20
_WIDEST = 110
_READING_CHARACTERS_PER_S = 170


class Screen:
    def __init__(self, is_paced: bool = False) -> None:
        self._is_paced = is_paced
        self._width = max(60, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns - 1))

    def heading(self, text: str) -> None:
        click.secho(f"\n{text}", bold=True)

    def paragraph(self, text: str, colour: str | None = None) -> None:
        click.secho(textwrap.fill(text, self._width), fg=colour)

    def row(self, label: str, text: str, colour: str | None = None) -> None:
        lines = [line for part in text.splitlines() for line in textwrap.wrap(part, self._width - _LABEL)]
        for at, line in enumerate(lines):
            margin = f"  {'' if at else label}".ljust(_LABEL)
            click.echo(click.style(margin, fg=colour, bold=bool(colour), dim=not colour) + click.style(line, fg=colour))
        if self._is_paced:
            time.sleep(len(text) / _READING_CHARACTERS_PER_S)
