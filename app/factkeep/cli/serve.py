"""`factkeep serve`."""

import asyncio
import contextlib
import os
import shlex
import socket
import tempfile
from typing import Any

import click

from factkeep.cli.options import flags, local_url, present, settings_from
from factkeep.errors import StartupError, StoreUnavailable
from factkeep.settings import Settings, is_loopback


@click.command()
@flags("upstream", "host", "port", "data_dir", "workers", "user", "model", "judge", "open_access")
def serve(**given: Any) -> None:
    """Run the proxy. Every flag is also a FACTKEEP_* variable."""
    settings = settings_from(given)
    _prepare(settings)
    with contextlib.ExitStack() as stack:
        if settings.workers > 1:
            # Workers are new processes, which get their settings from the environment.
            os.environ |= {f"FACTKEEP_{name.upper()}": str(value) for name, value in present(given).items()}
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        _run(settings)


def _prepare(settings: Settings) -> None:
    """Do once what every worker needs, and fail early with a plain message."""
    # Imported late, so that --help answers at once.
    from factkeep import plugins
    from factkeep.admin.token import admin_token
    from factkeep.forward_proxy import proxy_for
    from factkeep.inference import catalogue
    from factkeep.store.db.database import cause_of, sqlite_file
    from factkeep.store.store import Store

    async def migrate() -> None:
        async with contextlib.aclosing(Store(settings)) as store:
            await store.prepare()

    urls = (settings.upstream, settings.judge_url, settings.extractor_url, settings.webhook_url, settings.lookup_url)
    for url in filter(None, urls):
        proxy_for(url)
    try:
        socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        ).close()
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Choose another --host or --port."
        ) from None
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        admin_token(settings)
        if not settings.database_url:
            # The folder may be one that others can read. SQLite gives its side files this file's mode.
            sqlite_file(settings).touch(0o600)
    except OSError as error:
        raise StartupError(
            f"Cannot use the data folder {settings.data_dir}: {error.strerror}. Choose another --data-dir."
        ) from None
    try:
        asyncio.run(migrate())
    except StoreUnavailable as error:
        where = "FACTKEEP_DATABASE_URL" if settings.database_url else settings.data_dir
        raise StartupError(f"Cannot open the database ({where}): {cause_of(error)}") from None
    if settings.model != catalogue.RULES_ONLY:
        files = catalogue.fetch(settings.model)
        if settings.workers > 1:
            from factkeep.inference.classifier import Classifier

            # A worker that cannot load the model would be restarted for ever.
            Classifier(files, threads=1)
    catalogue.embedding_model(settings)
    plugins.loaded()


def _run(settings: Settings) -> None:
    import uvicorn

    from factkeep.cli.workers import run_worker, run_workers
    from factkeep.main import create_app

    app = create_app(settings) if settings.workers == 1 else "factkeep.main:create_app"
    options: dict[str, Any] = {
        "host": settings.host,
        "port": settings.port,
        "workers": settings.workers,
        "log_config": None,
        "access_log": False,
        "server_header": False,
        "proxy_headers": False,
        "ws": "none",
        "timeout_keep_alive": 75,
        "timeout_graceful_shutdown": settings.shutdown_grace_s,
        "timeout_worker_healthcheck": 60,
    }
    if settings.workers == 1:
        run_worker(uvicorn.Config(app, **options), lambda: click.echo(_welcome(settings)))
    else:
        click.echo(f"{_welcome(settings)}\nThe workers are starting. /readyz answers once one is ready.")
        run_workers(uvicorn.Config(app, factory=True, **options))


def _welcome(settings: Settings) -> str:
    from factkeep.admin.token import token_path

    address, path = local_url(settings), token_path(settings).resolve()
    token = "$FACTKEEP_ADMIN_TOKEN" if settings.admin_token else f"$(cat {shlex.quote(str(path))})"
    lines = [
        f"Factkeep is in front of {settings.upstream.partition('?')[0]}",
        f"  Base URL for your app: {address}/v1",
        f"  Admin token:           {'in FACTKEEP_ADMIN_TOKEN' if settings.admin_token else path}",
        f"  Console:               {address}/console",
        f"  Admin API reference:   {address}/docs",
    ]
    if settings.judge or settings.judge_url:
        where = (settings.judge_url or "the upstream").partition("?")[0]
        lines.append(
            f"The judge is {settings.judge or settings.judge_model} at {where}. It is sent replies and evidence."
        )
    elif settings.model == "none":
        lines.append("Running on rules alone: a reply that needs the checker is recorded as unchecked.")
    if not settings.user:
        lines.append(
            "Nothing that a user says outlives a conversation unless requests name the user "
            "(X-Factkeep-User, or `user` in the body). For one person's own agent, start with --user NAME."
        )
    if not is_loopback(settings.host) and not settings.open_access:
        lines.append(
            "This address is not loopback, so callers need a key (POST /admin/v1/projects/default/keys), "
            "or start with --open-access."
        )
    lines += [
        "Next, sign in to the console and import your documents. Or put a fact on record from here:",
        f"  curl {address}/admin/v1/projects/default/beliefs \\",
        f'    -H "Authorization: Bearer {token}" \\',
        """    -d '{"statement": "The Pro plan costs $49 per month."}'""",
    ]
    return "\n".join(lines)
