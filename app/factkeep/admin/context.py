"""What every admin route needs: its token, the project, who is acting, and the page asked for."""

import contextlib
import hmac
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Concatenate, Literal, ParamSpec, TypeVar

from fastapi import Depends, Header, Query, Request
from fastapi.security import HTTPBearer
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.stated import Key, Text
from factkeep.errors import Invalid
from factkeep.proxy.services import Services
from factkeep.store.access.directory import Grant
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Page
from factkeep.store.store import Store

_bearer = HTTPBearer(auto_error=False, description="The admin token.")
_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclass(frozen=True)
class _Actor:
    services: Services
    actor: str

    @property
    def store(self) -> Store:
        return self.services.store


@dataclass(frozen=True)
class InProject(_Actor):
    """An operator or an agent, at work in one project."""

    project: str

    def reading(self) -> contextlib.AbstractAsyncContextManager[AsyncConnection]:
        return self.store.reading(self.project)

    def changing(self) -> contextlib.AbstractAsyncContextManager[Change]:
        return self.store.change(self.project, self.actor)

    async def read(
        self, query: Callable[Concatenate[AsyncConnection, str, _P], Awaitable[_T]], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """Runs one of the store's queries, which take a connection and the project first."""
        async with self.reading() as connection:
            return await query(connection, self.project, *args, **kwargs)


@dataclass(frozen=True)
class Bearer(_Actor):
    """Whoever sent a token that covers this request."""

    grant: Grant
    own_token: str = field(repr=False)

    @contextlib.asynccontextmanager
    async def changing_access(self, project: str) -> AsyncIterator[Change]:
        """When this returns, the change holds in this process."""
        async with self.store.change(project, self.actor) as change:
            yield change
        await self.services.directory.catch_up()

    def refuse_own_token(self, secret: str | None, param: str) -> None:
        if secret and hmac.compare_digest(secret.encode(), self.own_token.encode()):
            raise Invalid(f"{param}: must not be a key or token that Factkeep issued.", param=param)


@dataclass(frozen=True)
class Admin(InProject, Bearer):
    """The holder of an admin token, on a route of one project."""


async def _holder(
    request: Request,
    _: Annotated[object, Depends(_bearer)],
    x_factkeep_actor: Annotated[Key | None, Header(description="Who is acting, for the ledger.")] = None,
) -> Bearer:
    # Put there by the middleware, once it has checked the token.
    grant: Grant = request.scope["grant"]
    actor = f"admin/{grant.id}" if grant.id else "admin"
    actor += f":{_as_sent(x_factkeep_actor)}" if x_factkeep_actor else ""
    return Bearer(request.app.state.services, actor, grant, request.app.state.admin_token)


Holder = Annotated[Bearer, Depends(_holder)]


async def _admin(holder: Holder, project: Key) -> Admin:
    return Admin(holder.services, holder.actor, holder.grant, holder.own_token, project)


def _as_sent(header: str) -> str:
    """Starlette reads headers as Latin-1, but terminals send UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeError:
        return header


async def _page(
    cursor: Annotated[Key | None, Query(description="The `next` of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    order: Annotated[
        Literal["oldest", "newest"] | None, Query(description="Exchanges default to newest first.")
    ] = None,
    *,
    request: Request,
) -> Page:
    return Page(cursor, limit, order == "newest" or (order is None and request.url.path.endswith("/exchanges")))


Acting = Annotated[Admin, Depends(_admin)]
Paging = Annotated[Page, Depends(_page)]
Why = Annotated[Text | None, Query(description="Why this is being changed, for the ledger.")]
