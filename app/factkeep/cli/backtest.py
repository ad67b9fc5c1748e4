"""`factkeep backtest`."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from factkeep.cli.options import flags, settings_from
from factkeep.cli.trial_options import calling, json_object, policy_from, upstream_options
from factkeep.errors import StoreUnavailable
from factkeep.settings import Settings, revealed

if TYPE_CHECKING:
    from factkeep.evaluation.backtest.resending import Resending
    from factkeep.evaluation.backtest.stored import Stored
    from factkeep.evaluation.backtest.turn import Skipped, Turn


def _moment(_context: click.Context, _option: click.Parameter, given: str | None) -> datetime | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(given)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("must be an ISO date or time, such as 2026-09-01.") from None


def _text(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    try:
        text = Path(given[1:]).read_text(encoding="utf-8") if given and given.startswith("@") else given
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"cannot read it: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from None
    if text is not None and not text.strip():
        raise click.BadParameter("is empty.")
    return text


@click.command()
@click.argument("log", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--policy", callback=json_object, metavar="JSON|FILE", help="The candidate, whole.")
@click.option("--patch", callback=json_object, metavar="JSON|FILE", help="The candidate, as a change to the policy.")
@click.option("--guidance", help='The candidate\'s guidance. "" removes it.')
@click.option(
    "--against",
    type=click.Choice(["current", "recorded"]),
    help="Compare with the current policy, or with what happened. [default: current, given a candidate]",
)
@click.option("--project", default="default", show_default=True, help="Whose exchanges, beliefs and policy.")
@flags("data_dir")
@click.option("--since", callback=_moment, metavar="TIME", help="Only from this ISO date or time.")
@click.option("--until", callback=_moment, metavar="TIME", help="Only before this one.")
@click.option("--user", help="Only this user's turns.")
@click.option("--entailment-model", help="As `serve --model`. [default: FACTKEEP_MODEL, or english]")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--replay", is_flag=True, help="Also resend the turns under both policies, and compare the replies.")
@click.option("--sample", default=200, type=click.IntRange(1), show_default=True, help="The most turns to resend.")
@click.option("--model", help="Resend to this model, in place of each turn's own.")
@click.option("--rubric", callback=_text, metavar="TEXT|@FILE", help="Have the judge grade the resent replies by this.")
@click.option("--judge", help="The model that grades. [default: as for `serve`]")
@upstream_options
def backtest(**given: Any) -> None:
    """List what a candidate policy would change in past traffic.

    It reads the stored exchanges whose text was kept, or the conversations in the file LOG, and judges each reply by
    the beliefs of its time. It writes nothing, and calls no upstream without --replay.
    """
    from factkeep.evaluation.backtest import listing

    if given["replay"] and not given["upstream"]:
        raise click.UsageError("--replay needs the model's base URL: give --upstream.")
    settings = settings_from(
        {name: given[name] for name in ("data_dir", "upstream", "judge")} | {"model": given["entailment_model"]}
    )
    if given["rubric"] and not (given["replay"] and (settings.judge or settings.judge_url)):
        raise click.UsageError("--rubric needs --replay, and a model to grade with: give --judge.")
    try:
        report = asyncio.run(_backtest(settings, given))
    except StoreUnavailable:
        raise click.ClickException(
            "Cannot read the database. If Factkeep was just upgraded, start `factkeep serve` once to migrate it."
        ) from None
    except OSError as error:
        raise click.ClickException(f"Cannot read {error.filename}: {error.strerror}.") from None
    click.echo(json.dumps(report, indent=1) if given["as_json"] else "\n".join(listing.lines(report)))
    if not report["judged"]:
        raise click.ClickException("There was nothing to judge.")
    if (replay := report.get("replay")) and not 0 < replay["pairs"] == replay["sampled"]:
        raise click.ClickException(f"The replay compared {replay['pairs']} of {replay['sampled']} turns.")
    if replay and (grading := replay["grading"]) and not 0 < grading["graded"] == grading["replies"]:
        raise click.ClickException(f"The judge graded {grading['graded']} of {grading['replies']} replies.")


async def _backtest(settings: Settings, given: dict[str, Any]) -> dict[str, Any]:
    # Imported late, so that --help answers at once.
    from factkeep.beliefs.policy import Policy
    from factkeep.evaluation.backtest.comparison import Comparison
    from factkeep.evaluation.backtest.past import Past
    from factkeep.evaluation.backtest.resending import Resending
    from factkeep.inference.checker import LocalChecker

    async with _opened(settings, given) as stored:
        current = await stored.policy() if stored else Policy()
        base = current.model_dump(mode="json") if given["policy"] is None else given["policy"]
        guidance = {} if given["guidance"] is None else {"guidance": given["guidance"] or None}
        candidate = policy_from(base, (given["patch"] or {}) | guidance)
        if given["replay"] and candidate == current:
            raise click.UsageError("--replay needs a change to try, such as --guidance 'Use no emoji.'")
        is_given = any(given[name] is not None for name in ("policy", "patch", "guidance"))
        comparison = Comparison(
            current, candidate, given["against"] == "recorded" or not (is_given or given["against"])
        )
        parameters = (given["parameters"] or {}) | ({"model": given["model"]} if given["model"] else {})
        resending = Resending(parameters, given["sample"], given["seed"]) if given["replay"] else None
        with contextlib.closing(LocalChecker(settings)) as model:
            model.load()
            past = Past(given["project"], stored.entries() if stored else None)
            report = await comparison.run(_turns(stored, given), past, model, resending)
    if resending:
        await _resend(resending, settings.upstream, given)
        if given["rubric"]:
            await _grade(resending, settings, given)
        report["replay"] = resending.report()
    return report


@contextlib.asynccontextmanager
async def _opened(settings: Settings, given: dict[str, Any]) -> AsyncIterator["Stored | None"]:
    from factkeep.evaluation.backtest.stored import Stored
    from factkeep.store.db.database import Database, database_url, has_database

    if not has_database(settings):
        if not given["log"] or "data_dir" in settings.model_fields_set or given["project"] != "default":
            raise click.ClickException(f"There is no database in {settings.data_dir}. Name its folder with --data-dir.")
        click.echo(f"There is no database in {settings.data_dir}: using the default policy and no beliefs.", err=True)
        yield None
        return
    async with Database(database_url(settings)) as database:
        yield Stored(database, given["project"])


async def _turns(stored: "Stored | None", given: dict[str, Any]) -> AsyncIterator["Turn | Skipped"]:
    from factkeep.evaluation.backtest.logged import logged_turns
    from factkeep.evaluation.backtest.turn import Skipped

    now, since, until, user = datetime.now(UTC), given["since"], given["until"], given["user"]
    if stored and not given["log"]:
        async for turn in stored.turns(since, until or now, user):
            yield turn
        return
    for turn in logged_turns(given["log"], now):
        if isinstance(turn, Skipped) or (
            user in (None, turn.scope.user) and not (since and turn.at < since) and not (until and turn.at >= until)
        ):
            yield turn


async def _resend(resending: "Resending", upstream: str, given: dict[str, Any]) -> None:
    from factkeep.inference.endpoint import Address

    label = f"Resending to {upstream.partition('?')[0]}"
    address = Address.of(upstream, given["api_key"], given["model"] or "")
    async with calling(address, given, label, len(resending.sample)) as pool:
        await resending.send(pool)


async def _grade(resending: "Resending", settings: Settings, given: dict[str, Any]) -> None:
    from factkeep.evaluation.backtest.rubric import Grader
    from factkeep.inference.endpoint import Address

    # The upstream's key goes to no other endpoint.
    key = revealed(settings.judge_api_key) or (None if settings.judge_url else given["api_key"])
    url, model = settings.judge_url or settings.upstream, settings.judge or settings.judge_model
    label = f"Grading at {url.partition('?')[0]}"
    address = Address.of(url, key, model, is_the_apps=not settings.judge_url)
    async with calling(address, given, label, len(resending.to_grade)) as pool:
        await resending.grade(Grader(pool.endpoint, model, given["rubric"], settings.judge_parameters or {}), pool)
