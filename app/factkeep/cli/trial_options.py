"""The options that `factkeep eval` and `factkeep backtest` share, and the calls that they govern."""

import contextlib
import json
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from pydantic import ValidationError

if TYPE_CHECKING:
    from factkeep.beliefs.policy import Policy
    from factkeep.evaluation.pool import Pool
    from factkeep.inference.endpoint import Address

_Command = TypeVar("_Command", bound=Callable[..., Any])


def json_object(_context: click.Context, _option: click.Parameter, given: str | None) -> dict[str, Any] | None:
    """An option's value: a JSON object, or the path of a file that holds one."""
    if given is None:
        return None
    try:
        document = json.loads(given if given.lstrip().startswith(("{", "[")) else Path(given).read_bytes())
    except OSError as error:
        raise click.BadParameter(f"cannot read {given}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise click.BadParameter("must be a JSON object.")
    return document


def policy_from(base: dict[str, Any], patch: dict[str, Any]) -> "Policy":
    from factkeep.beliefs.policy import Policy, merge_patch

    try:
        return Policy.model_validate(merge_patch(base, patch))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'])) or 'policy'}: {each['msg']}" for each in error.errors())
        raise click.UsageError("The policy is not valid.\n" + "\n".join(problems)) from None


def _key(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    key = (given or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise click.BadParameter("holds characters that a header cannot carry.")
    return key or None


def upstream_options(command: _Command) -> _Command:
    options = (
        click.option("--upstream", envvar="FACTKEEP_UPSTREAM", show_envvar=True, help="The model's base URL."),
        click.option("--api-key", envvar="FACTKEEP_UPSTREAM_API_KEY", show_envvar=True, callback=_key, help="Its key."),
        click.option(
            "--parameters",
            callback=json_object,
            metavar="JSON|FILE",
            help='Merged into each request. A null removes a field: {"temperature": null}.',
        ),
        click.option("--concurrency", default=4, type=click.IntRange(1, 64), show_default=True, help="Calls at once."),
        click.option(
            "--retries",
            default=3,
            type=click.IntRange(0, 20),
            show_default=True,
            help="After a 429, a 5xx or a lost connection.",
        ),
        click.option("--seed", default=1, type=click.IntRange(0), show_default=True, help="For all that is random."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@contextlib.asynccontextmanager
async def calling(address: "Address", given: dict[str, Any], label: str, length: int) -> AsyncIterator["Pool"]:
    """Shows the progress of `length` jobs."""
    from factkeep.evaluation.pool import Pool
    from factkeep.inference.endpoint import Endpoint

    async with contextlib.aclosing(Endpoint(address, given["retries"])) as endpoint:
        with click.progressbar(length=length, label=label, show_pos=True, file=sys.stderr) as bar:
            yield Pool(endpoint, given["concurrency"], lambda: bar.update(1))
