"""Wires the parts into one ASGI application."""

import contextlib
import gc
import sys
from collections.abc import AsyncIterator

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from factkeep import logs, plugins
from factkeep.admin.app import create_admin
from factkeep.admin.monitoring import monitoring
from factkeep.admin.token import admin_token
from factkeep.console import routes as console
from factkeep.inference.checker import LocalChecker
from factkeep.inference.embedder import Embedder
from factkeep.proxy.auth.identity import Conversations
from factkeep.proxy.memory.learner import Memory
from factkeep.proxy.paths import is_proxied
from factkeep.proxy.recall.selection import Recall
from factkeep.proxy.routes import Proxy
from factkeep.proxy.services import Services
from factkeep.proxy.upstream import Upstream
from factkeep.proxy.workers.forgetting import forgetting
from factkeep.proxy.workers.lookup import looking_up
from factkeep.settings import Settings
from factkeep.store.store import Store


def create_app(settings: Settings | None = None) -> ASGIApp:
    """Loads the model, and expects a migrated database. Workers take their settings from the environment."""
    settings = settings or Settings()
    logs.configure(settings.log_level)
    token, store, model = admin_token(settings), Store(settings), LocalChecker(settings)
    plugins.loaded()
    model.load()
    memory = Memory(store, settings, model)
    services = Services(settings, store, Upstream(settings, token), model, Conversations(store.database), memory)
    services.recall = Recall(Embedder.configured(settings))

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with store.running(), contextlib.AsyncExitStack() as stack:
            stack.callback(model.close)
            stack.callback(services.threads.close)
            if services.judges:
                stack.push_async_callback(services.judges.close)
            stack.push_async_callback(services.upstream.close)
            stack.push_async_callback(services.authenticator.close)
            stack.push_async_callback(services.webhook.close)
            await stack.enter_async_context(services.directory.running())
            stack.push_async_callback(memory.close)
            await memory.keeping.load()
            await stack.enter_async_context(forgetting(services))
            stack.push_async_callback(services.follow_ups.close)
            stack.push_async_callback(services.backlog.close)
            await stack.enter_async_context(looking_up(store, settings))
            await stack.enter_async_context(services.recall.running(store.database, store.books))
            await stack.enter_async_context(services.rivals.running(lambda: model.waiting > 0))
            await stack.enter_async_context(monitoring(services, model))
            # What is loaded by now lives as long as the process, so the collector need not keep walking it.
            gc.freeze()
            gc.set_threshold(20_000)
            # The event loop waits this long for a thread that checks a large exchange, each time that it wakes.
            sys.setswitchinterval(0.001)
            yield

    admin, proxy = create_admin(services, token, lifespan), Proxy(services)
    admin.include_router(console.router)

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        await (proxy if scope["type"] == "http" and is_proxied(scope["path"]) else admin)(scope, receive, send)

    return application
