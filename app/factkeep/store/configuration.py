"""A project's sources and its versions of the policy."""

from datetime import UTC, datetime

from sqlalchemy import insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import FIRST_HANDLE
from factkeep.beliefs.policy import Policy, without_absent_checks
from factkeep.beliefs.source import Source, Sources
from factkeep.errors import Conflict
from factkeep.store.access import keys
from factkeep.store.beliefs import beliefs
from factkeep.store.db.database import Database
from factkeep.store.ledger.change import Change, changing
from factkeep.store.schema import tables


async def ensure_project(database: Database, name: str, actor: str) -> bool:
    """Whether it is new."""
    row = {"name": name, "created_at": datetime.now(UTC), "revision": 0, "next_handle": FIRST_HANDLE}
    async with database.writing() as connection:
        await connection.execute(database.upsert(tables.projects).on_conflict_do_nothing(), row)
    async with changing(database, name, actor) as change:
        if is_new := (await read_policy(change.connection, name))[0] == 0:
            await put_policy(change, Policy(), "A new project starts with the default policy.")
    return is_new


async def read_policy(connection: AsyncConnection, project: str) -> tuple[int, Policy]:
    policies = tables.policies.c
    newest = (
        select(policies.version, policies.document).where(policies.project == project).order_by(policies.version.desc())
    )
    row = (await connection.execute(newest.limit(1))).first()
    return (row.version, Policy.model_validate(without_absent_checks(row.document))) if row else (0, Policy())


async def put_policy(change: Change, policy: Policy, reason: str) -> int:
    """The version now in force. Putting the same policy again makes no new one."""
    version, current = await read_policy(change.connection, change.project)
    if version and policy == current:
        return version
    await keys.require_overlays_fit(change, policy)
    data = {"version": version + 1, "document": policy.model_dump()}
    row = {**data, "project": change.project, "created_at": change.tick(), "actor": change.actor, "reason": reason}
    await change.connection.execute(insert(tables.policies), row)
    change.log("policy.changed", reason, data)
    return version + 1


async def read_sources(connection: AsyncConnection, project: str) -> Sources:
    found = await connection.execute(select(tables.sources).where(tables.sources.c.project == project))
    return Sources({row.name: Source.model_validate(row.document) for row in found})


async def put_source(change: Change, name: str, source: Source, reason: str) -> None:
    before = await read_sources(change.connection, change.project)
    if before.by_name.get(name) == source:
        return
    domains = set(map(str.lower, source.domains))
    for other_name, other in before.by_name.items():
        claimed = {*other.tools} & {*source.tools} or domains.intersection(map(str.lower, other.domains))
        if claimed and other_name != name:
            raise Conflict(f"The source {other_name!r} already accounts for {min(claimed)!r}. Remove it there first.")
    data = {"name": name, "document": source.model_dump()}
    putting = change.database.overwrite(tables.sources, ["document"])
    await change.connection.execute(putting, {**data, "project": change.project})
    change.log("source.changed", reason, data)
    await beliefs.settle_source(change, Sources({**before.by_name, name: source}), name)
