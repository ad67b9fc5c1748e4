"""Routes for sources and the policy."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Response
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging, Why
from factkeep.admin.schemas import Paged, PolicyVersion, SourceOut
from factkeep.beliefs.overlay import patched
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import BUILT_IN, UNREGISTERED_TOOL, Name, Source
from factkeep.errors import Conflict, Invalid, NotFound
from factkeep.store import configuration, queries
from factkeep.store.ledger.change import Change
from factkeep.store.privacy import retention

router = APIRouter(tags=["configuration"])
_VERSION = "X-Factkeep-Policy-Version"
_IfMatch = Annotated[str | None, Header(description="The version last read. If another is in force: 409.")]


@router.put("/sources/{name}", response_model=SourceOut)
async def put_source(admin: Acting, name: Name, source: Source, reason: Why = None) -> Any:
    """Register or change a source. All that it has said is weighed again."""
    if name.startswith(UNREGISTERED_TOOL):
        raise Invalid(f"Names that start with {UNREGISTERED_TOOL!r} are reserved. List the tool under 'tools' instead.")
    if name in BUILT_IN and source.kind != BUILT_IN[name].kind:
        raise Invalid(f"The built-in source {name!r} must keep the kind {BUILT_IN[name].kind!r}.", param="kind")
    async with admin.changing() as change:
        await configuration.put_source(change, name, source, reason or "Set through the admin API.")
    return _named(name, source)


@router.get("/sources", response_model=Paged[SourceOut])
async def list_sources(admin: Acting) -> Any:
    sources = await admin.read(configuration.read_sources)
    return queries.Listing([_named(name, source) for name, source in sorted(sources.by_name.items())], None)


@router.get("/sources/{name}", response_model=SourceOut)
async def get_source(admin: Acting, name: Name) -> Any:
    source = (await admin.read(configuration.read_sources)).by_name.get(name)
    if source is None:
        raise NotFound(f"There is no source {name!r}.")
    return _named(name, source)


def _named(name: str, source: Source) -> dict[str, Any]:
    return {"name": name, **source.model_dump()}


@router.get("/policy")
async def get_policy(admin: Acting, response: Response) -> Policy:
    version, policy = await admin.read(configuration.read_policy)
    response.headers[_VERSION] = str(version)
    return policy


@router.put("/policy")
async def put_policy(
    admin: Acting, policy: Policy, response: Response, reason: Why = None, if_match: _IfMatch = None
) -> Policy:
    """Replace the policy. A field left out takes its default."""
    async with admin.changing() as change:
        await _current_policy(change, if_match)
        version = await configuration.put_policy(change, policy, reason or "Replaced through the admin API.")
    response.headers[_VERSION] = str(version)
    return policy


@router.patch("/policy")
async def patch_policy(
    admin: Acting,
    patch: Annotated[dict[str, Any], Body()],
    response: Response,
    reason: Why = None,
    if_match: _IfMatch = None,
) -> Policy:
    """Change part of the policy, by JSON merge patch. A null puts a default back."""
    async with admin.changing() as change:
        current = await _current_policy(change, if_match)
        policy = patched(current, patch)
        changed = ", ".join(name for name, value in policy if value != getattr(current, name))
        version = await configuration.put_policy(change, policy, reason or f"Changed {changed} through the admin API.")
    response.headers[_VERSION] = str(version)
    return policy


async def _current_policy(change: Change, if_match: str | None) -> Policy:
    version, policy = await configuration.read_policy(change.connection, change.project)
    if if_match is not None and if_match.strip('"') not in (str(version), "*"):
        raise Conflict(f"The policy has changed, and is now at version {version}. Read it again.", code="stale_policy")
    return policy


class Outlived(BaseModel):
    exchanges: int
    approvals: int
    obligations: int
    doubts: int
    threads: int = Field(description="Turns kept for `previous_response_id`.")


@router.get("/policy/retention", response_model=Outlived)
async def count_outlived(admin: Acting, days: Annotated[int, Query(ge=1, le=36_500)]) -> Any:
    """What setting `retention_days` to `days` would delete. It deletes nothing."""
    return await admin.read(retention.count_older, days)


@router.get("/policy/versions", response_model=Paged[PolicyVersion])
async def list_policies(admin: Acting, page: Paging) -> Any:
    return await admin.read(queries.list_policies, page)


@router.get("/policy/schema")
async def policy_schema(admin: Acting) -> dict[str, Any]:
    """The policy's JSON Schema, with each field's default, limits and meaning."""
    await admin.store.book(admin.project)
    return Policy.model_json_schema()
