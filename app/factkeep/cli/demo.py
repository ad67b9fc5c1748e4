"""`factkeep demo`."""

import signal
import sys

import click


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Port for the proxy and the console. [default: a free one]")
@click.option("--model", help="As for `serve`. [default: english if it is already downloaded, else none]")
@click.option("--fast", is_flag=True, help="Do not pause for reading. Output that is not a terminal never does.")
@click.option("--no-browser", is_flag=True, help="Print the console's address without opening it.")
@click.option("--exit", "exits", is_flag=True, help="Stop after the last scene, rather than serve until Ctrl-C.")
def demo(port: int | None, model: str | None, fast: bool, no_browser: bool, exits: bool) -> None:
    """See it work, in about a minute. Needs no API key, and touches none of your data."""
    # Imported late, so that --help answers at once.
    from factkeep.demo import show
    from factkeep.demo.screen import Screen

    # Unwinding is what stops the proxy and deletes its store.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    screen = Screen(is_paced=sys.stdout.isatty() and not fast)
    surprises = show.run(screen, model, port, stays=not exits, opens_browser=not no_browser)
    if surprises:
        raise click.ClickException("\n  ".join(["The demo did not come out as told:", *surprises]))
