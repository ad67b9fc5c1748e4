"""Routes for projects."""

from datetime import datetime
from typing import Annotated, Any

import httpx
from fastapi import APIRouter, Path, Response
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from factkeep.admin.context import Acting, Holder, Paging, Why
from factkeep.admin.schemas import Paged, Request
from factkeep.errors import Forbidden
from factkeep.store import configuration
from factkeep.store.access import credentials, projects
from factkeep.store.access.destination import origin

router = APIRouter(tags=["access"])


def _is_base_url(text: str) -> str:
    try:
        url = httpx.URL(text)
        is_plain = url.scheme in ("http", "https") and url.host and not url.userinfo and not url.fragment
        if is_plain and (url.port is None or 0 < url.port < 65536) and origin(text):
            return text
    except (httpx.InvalidURL, ValueError):
        pass
    raise ValueError("must be an http(s) URL with no credentials in it, such as http://localhost:11434/v1")


def _is_not_ours(secret: str) -> str:
    if credentials.is_ours(secret) or secret.startswith(credentials.KEY_PREFIX):
        raise ValueError("must not be a key or token that Factkeep issued")
    return secret


# Printable ASCII without spaces: what a header or a request line carries unchanged.
_Plain = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000, pattern=r"^[!-~]+$")]
ForeignKey = Annotated[_Plain, AfterValidator(_is_not_ours)]


class ProjectIn(Request):
    upstream: Annotated[_Plain, AfterValidator(_is_base_url)] | None = Field(
        None, description="Base URL. Null: the server's `--upstream`."
    )
    upstream_api_key: ForeignKey | None = Field(None, description="Sent in place of the caller's key. Never shown.")


class ProjectOut(BaseModel):
    name: str
    created_at: datetime
    upstream: str | None = Field(description="Without its query. Null: the server's `--upstream`.")
    has_upstream_api_key: bool


@router.get("/projects", response_model=Paged[ProjectOut])
async def list_projects(holder: Holder, page: Paging) -> Any:
    """The projects that this token may see."""
    async with holder.store.database.reading() as connection:
        return await projects.list_projects(connection, holder.grant.project, page)


@router.get("/projects/{project}", response_model=ProjectOut)
async def get_project(admin: Acting) -> Any:
    async with admin.store.database.reading() as connection:
        return await projects.get_project(connection, admin.project)


@router.put("/projects/{project}", response_model=ProjectOut, responses={201: {"model": ProjectOut}})
async def put_project(
    holder: Holder,
    project: Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")],
    response: Response,
    given: ProjectIn | None = None,
    reason: Why = None,
) -> Any:
    """Create a project, or change its upstream. A field left out stays as it is, and null clears it."""
    services, fields = holder.services, given.model_dump(exclude_unset=True) if given else {}
    if fields and holder.grant.project:
        # Whoever chooses the host receives the callers' keys, and can reach into the server's network.
        raise Forbidden("Only an admin token for all projects may change an upstream.")
    holder.refuse_own_token(fields.get("upstream_api_key"), "upstream_api_key")
    if is_new := await configuration.ensure_project(services.store.database, project, holder.actor):
        response.status_code = 201
    async with holder.changing_access(project) as change:
        why = reason or "Set through the admin API."
        if is_new:
            change.log("project.created", why, {"name": project})
        await projects.set_upstream(change, fields, services.settings.upstream, services.directory.vault, why)
        return await projects.get_project(change.connection, project)
