"""What every admin route needs: the token checked, the project, who is acting, and the page asked for."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Header, Query, Request
from fastapi.security import HTTPBearer

from factkeep.admin.schemas import Key, Text
from factkeep.admin.token import require_token
from factkeep.proxy.services import Services
from factkeep.store.queries import Page
from factkeep.store.store import Store

_bearer = HTTPBearer(auto_error=False, description="The admin token.")


@dataclass(frozen=True)
class Admin:
    services: Services
    project: str
    actor: str

    @property
    def store(self) -> Store:
        return self.services.store


async def _admin(
    request: Request,
    project: Key,
    _: Annotated[object, Depends(_bearer)],
    x_factkeep_actor: Annotated[Key | None, Header(description="Who is acting, for the ledger.")] = None,
) -> Admin:
    require_token(_as_sent(request.headers.get("authorization", "")), request.app.state.admin_token)
    actor = f"admin:{_as_sent(x_factkeep_actor)}" if x_factkeep_actor else "admin"
    return Admin(request.app.state.services, project, actor)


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
