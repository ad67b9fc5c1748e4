"""The admin API, with the health and metrics routes."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import Lifespan

from factkeep.admin import (
    agent,
    approvals,
    audit,
    beliefs,
    configuration,
    connection,
    disputes,
    erasure,
    followups,
    imports,
    judge,
    keys,
    marks,
    overview,
    plans,
    problems,
    projects,
    tokens,
    verify,
    why,
)
from factkeep.admin.bodies import JsonBodies
from factkeep.proxy.services import Services
from factkeep.store.exchanges.overview import Overviews
from factkeep.store.store import DEFAULT_PROJECT

# The bulk routes go first, or `/beliefs/{belief}` would take their paths.
_ROUTERS = (
    imports.router,
    approvals.router,
    audit.router,
    beliefs.router,
    configuration.router,
    connection.router,
    disputes.router,
    erasure.router,
    followups.router,
    judge.router,
    keys.router,
    marks.router,
    overview.router,
    plans.router,
    verify.router,
    why.router,
)


def create_admin(services: Services, token: str, lifespan: Lifespan[FastAPI]) -> FastAPI:
    app = FastAPI(title="Factkeep admin API", version=version("factkeep"), lifespan=lifespan, redoc_url=None)
    app.state.services, app.state.admin_token = services, token
    app.add_middleware(JsonBodies, token=token)
    problems.install(app)
    app.state.overviews = Overviews()
    for router in _ROUTERS:
        app.include_router(router, prefix="/admin/v1/projects/{project}", responses=problems.DOCUMENTED)
    for router in (projects.router, tokens.router):
        app.include_router(router, prefix="/admin/v1", responses=problems.DOCUMENTED)
    app.include_router(agent.router, responses=problems.DOCUMENTED)

    @app.get("/healthz", tags=["health"])
    async def is_alive() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/readyz", tags=["health"])
    async def is_ready() -> dict[str, str]:
        """The port opens only once the database is migrated and the model is loaded."""
        await services.store.book(DEFAULT_PROJECT)
        return {"status": "ready"}

    @app.get("/metrics", tags=["health"], response_class=Response)
    async def metrics() -> Response:
        return Response(await services.metrics.scrape(), media_type=CONTENT_TYPE_LATEST)

    return app
