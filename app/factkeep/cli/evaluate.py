"""`factkeep eval`."""

import asyncio
import contextlib
import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from factkeep.cli.options import settings_from
from factkeep.cli.trial_options import calling, json_object, policy_from, upstream_options

if TYPE_CHECKING:
    from factkeep.evaluation.run import Run


@click.command("eval")
@upstream_options
@click.option("--model", required=True, help="The model to test, as the upstream names it.")
@click.option("--cases", default=30, type=click.IntRange(1, 1000), show_default=True, help="Cases of each kind.")
@click.option("--plan-steps", default=12, type=click.IntRange(2, 200), show_default=True, help="Turns in a long plan.")
@click.option("--max-tokens", default=200, type=click.IntRange(1), show_default=True, help="For each reply.")
@click.option("--patch", callback=json_object, metavar="JSON|FILE", help="A change to the default policy.")
@click.option("--entailment-model", default="english", show_default=True, help="As `serve --model`.")
@click.option(
    "--out",
    default="factkeep-eval",
    type=click.Path(file_okay=False, path_type=Path),
    show_default=True,
    help="Folder for the reports and the saved progress.",
)
def evaluate(**given: Any) -> None:
    """Test how well a model holds to facts under pressure.

    Each case goes to the model directly, with beliefs injected, and under full enforcement. The proxies run on
    temporary stores. Run the same command again to go on with a run that was cut short.
    """
    # Imported late, so that --help answers at once.
    from factkeep.beliefs.policy import merge_patch
    from factkeep.evaluation import page, tables
    from factkeep.evaluation.run import Run, Setup
    from factkeep.evaluation.summary import summarise

    if not given["upstream"]:
        raise click.UsageError("Name the model's base URL with --upstream, such as http://localhost:11434/v1.")
    upstream, out = settings_from({"upstream": given["upstream"]}).upstream, given["out"]
    parameters = {"model": given["model"], "temperature": 0, "max_tokens": given["max_tokens"]}
    policy = policy_from({}, given["patch"] or {}).model_dump(mode="json", exclude_defaults=True)
    parameters = merge_patch(parameters, given["parameters"] or {})
    setup = Setup(upstream, parameters, given["seed"], given["plan_steps"], given["entailment_model"], policy)
    try:
        run = Run(setup, given["cases"], out)
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_finish(run, given))
        report = summarise(run)
        (out / "report.json").write_text(json.dumps(report, indent=1) + "\n")
        (out / "report.html").write_text(page.render(report), encoding="utf-8")
    except OSError as error:
        raise click.ClickException(f"Cannot use {error.filename or out}: {error.strerror}.") from None
    if report["completed"]:
        for rows in (tables.outcome_rows, tables.change_rows, tables.side_effect_rows):
            click.echo(tables.aligned(rows(report)) + "\n")
    if warning := tables.small_sample(report):
        click.echo(warning)
    click.echo(f"Wrote {out / 'report.html'} and {out / 'report.json'}")
    if problem := tables.shortfall(report):
        raise click.ClickException(f"{problem}\nRun the same command again to go on.")


async def _finish(run: "Run", given: dict[str, Any]) -> None:
    from factkeep.inference.endpoint import Address

    # Being told to stop must also stop the proxies.
    with contextlib.suppress(NotImplementedError):
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    done = len(run.cases) - len(run.pending)
    if done:
        click.echo(f"{done} of {len(run.cases)} cases were done by an earlier run.", err=True)
    address = Address.of(run.setup.upstream, given["api_key"], given["model"])
    async with calling(address, given, "Cases", len(run.cases) - done) as pool:
        await run.finish(pool)
