"""Command-line flags, made from the settings so that each flag is also a FACTKEEP_* variable."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from factkeep.settings import Settings

_Command = TypeVar("_Command", bound=Callable[..., Any])


def flags(*names: str) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for name in reversed(names):
            field = Settings.model_fields[name]
            default = f" [default: {field.default}]" if field.default else ""
            option = click.option(
                f"--{name.replace('_', '-')}",
                is_flag=field.annotation is bool,
                default=None,
                help=f"{field.description}{default}",
            )
            command = option(command)
        return command

    return decorate


def present(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def local_host(settings: Settings) -> str:
    """Where this machine reaches a server that may listen on every address."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)


def local_url(settings: Settings) -> str:
    host, port = local_host(settings), settings.port
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def settings_from(given: Mapping[str, Any]) -> Settings:
    try:
        return Settings(**present(given))
    except ValidationError as error:
        problems = (
            f"{_as_given(str(each['loc'][0]), given)}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise click.UsageError("\n".join(problems)) from None


def _as_given(name: str, given: Mapping[str, Any]) -> str:
    return f"FACTKEEP_{name.upper()}" if given.get(name) is None else f"--{name.replace('_', '-')}"
