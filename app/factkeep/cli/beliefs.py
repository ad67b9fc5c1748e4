"""`factkeep beliefs`."""

import json
import os
import sys
from pathlib import Path
from typing import Any, get_args

import click

from factkeep.beliefs.belief import Status
from factkeep.cli import beliefs_output as output
from factkeep.cli.beliefs_record import Record, on_record
from factkeep.cli.options import present
from factkeep.importing.entry import LARGEST_FILE, DateOrder, DecimalMark, Format
from factkeep.settings import MEBIBYTE

_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_USER = click.option("--user", help="Only this user's own beliefs.")
_AS_OF = click.option("--as-of", metavar="DATE", help="When it became true.")
_VALID_UNTIL = click.option("--valid-until", metavar="DATE", help="The last day on which it is true.")
_INTERNAL = click.option("--internal", is_flag=True, default=None, help="Enforce, but never inject or quote.")
_REASON = click.option("--reason", help="Why, for the ledger.")
_STATUSES = get_args(Status)


@click.group()
def beliefs() -> None:
    """Import, export and edit what is on record, with or without a running server."""


@beliefs.command("import")
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--source", help="Who says so. A new source is registered with reliability 1. [default: operator]")
@_AS_OF
@_VALID_UNTIL
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--name", help="Update the earlier import of this name and source. [default: the file's path]")
@click.option("--replaces", multiple=True, metavar="NAME", help="An earlier import that this takes the place of.")
@_INTERNAL
@click.option("--format", type=click.Choice(get_args(Format)), help="[default: by the file's name and content]")
@click.option("--encoding", help="Of a text file that is not UTF-8, such as cp1250.")
@click.option("--decimal", type=click.Choice(get_args(DecimalMark)), help="The decimal mark, where 1.234 is unclear.")
@click.option("--dates", type=click.Choice(get_args(DateOrder)), help="The order, where 01/02/2026 is unclear.")
@click.option("--subject", metavar="COLUMNS", help="The columns that name a row of a plain table, with commas.")
@click.option("--sheet", help="Import only this sheet of a workbook.")
@click.option(
    "--show", type=click.IntRange(0, 100_000), help="Changes of each kind to list. [default: 10; dry run: 100]"
)
@_REASON
@_JSON
@on_record
async def import_file(record: Record, file: Path, as_json: bool, **asked: Any) -> None:
    """Make a table, a document or a folder of them the record, or update it from a newer edition.

    FILE is CSV, TSV, xlsx, JSON Lines, Markdown, text, HTML, DOCX or PDF, or a folder or zip; - is standard input.
    """
    asked["filename"], data = _content_of(file)
    asked["replaces"] = list(asked["replaces"]) or None
    if asked["show"] is None:
        asked["show"] = 100 if asked["dry_run"] else 10
    with output.progress() as progress:
        report = await record.import_file(data, present(asked), progress)
    click.echo(json.dumps(report, indent=2) if as_json else output.report(report))


@beliefs.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--output", "-o", "target", type=click.Path(dir_okay=False, allow_dash=True), help="The same as FILE.")
@click.option("--format", "form", type=click.Choice(["csv", "jsonl"]), help="[default: by FILE's name, or jsonl]")
@_USER
@click.option("--status", type=click.Choice([*_STATUSES, "all"]), help="[default: all that still stand]")
@on_record
async def export(record: Record, file: str | None, target: str | None, form: str | None, **wanted: Any) -> None:
    """Write the beliefs to FILE or standard output, in a form that `import` reads back."""
    path = target or file or "-"
    form = form or {"": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}.get(Path(path).suffix.lower())
    if form is None:
        raise click.UsageError("An export is CSV or JSON Lines. Name the file .csv or .jsonl, or give --format.")
    content = await record.export(form, **wanted)
    try:
        with click.open_file(path, "wb") as opened:
            opened.write(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None


@beliefs.command("list")
@click.argument("words", nargs=-1)
@_USER
@click.option("--status", type=click.Choice(_STATUSES), help="Only those with this status.")
@click.option("--limit", type=click.IntRange(1), help="List at most this many.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@on_record
async def list_beliefs(record: Record, words: tuple[str, ...], limit: int | None, as_json: bool, **wanted: Any) -> None:
    """List beliefs, oldest first; with WORDS, those whose statement or subject has them all."""
    cursor, left = None, limit or sys.maxsize
    while left:
        found, cursor = await record.page(cursor, min(left, 1000), q=" ".join(words) or None, **wanted)
        for belief in found:
            click.echo(json.dumps(belief) if as_json else output.line(belief))
        left = left - len(found) if cursor else 0


@beliefs.command()
@click.argument("belief")
@_JSON
@on_record
async def show(record: Record, belief: str, as_json: bool) -> None:
    """Show one BELIEF, by handle or id, with its history."""
    found, history = await record.show(belief)
    click.echo(json.dumps(found | {"history": history}, indent=2) if as_json else output.details(found, history))


@beliefs.command()
@click.argument("statement")
@click.option("--subject", help="With --attribute and --value, says exactly which claims are rivals.")
@click.option("--attribute")
@click.option("--value")
@click.option("--source", help="A built-in or registered source. [default: operator]")
@click.option("--reference", help="Where the claim can be looked up.")
@_AS_OF
@_VALID_UNTIL
@click.option("--user", help="Whose belief it is. [default: the whole project's]")
@_INTERNAL
@_REASON
@_JSON
@on_record
async def add(record: Record, as_json: bool, **fields: Any) -> None:
    """Put one STATEMENT on record."""
    stored = await record.add({"reason": "Added from the command line."} | present(fields))
    click.echo(json.dumps(stored, indent=2) if as_json else output.line(stored, with_reason=True))


@beliefs.command()
@click.argument("belief")
@click.option("--reason", default="Retracted from the command line.", help="Why it is wrong, for the ledger.")
@_JSON
@on_record
async def retract(record: Record, belief: str, reason: str, as_json: bool) -> None:
    """Withdraw one BELIEF as wrong. The best remaining rival then stands."""
    stored = await record.retract(belief, reason)
    click.echo(json.dumps(stored, indent=2) if as_json else output.line(stored, with_reason=True))


def _content_of(file: Path) -> tuple[str | None, bytes]:
    from factkeep.importing.folders import packed

    name = None if str(file) == "-" else click.format_filename(os.path.abspath(file))
    try:
        if name and file.is_dir():
            return name, packed(file)
        with click.open_file(file, "rb") as opened:
            data = opened.read(LARGEST_FILE + 1)
    except OSError as error:
        raise click.ClickException(f"Cannot read {error.filename}: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        raise click.ClickException(f"The file is larger than {LARGEST_FILE // MEBIBYTE} MiB. Split it.")
    return name, data
