"""The keys that admit callers to a project. Only their digests are stored."""

from typing import Any

from sqlalchemy import Text, cast, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.overlay import overlaid
from factkeep.beliefs.policy import Policy, without_absent_checks
from factkeep.errors import Conflict, Invalid, NotFound
from factkeep.store.access import credentials
from factkeep.store.access.projects import touch
from factkeep.store.db.database import new_id, require_row
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page, equal, listing
from factkeep.store.schema.tables import api_keys
from factkeep.wire.codec import Json

# What may be changed after a key is made.
_TERMS = ("label", "policy", "requests_per_minute")
_keys = api_keys.c


async def add(change: Change, secret: str, user: str, terms: Json, reason: str) -> tuple[Json, bool]:
    """The key, and whether it is new. Registering one again on the same terms changes nothing."""
    digest, issued = credentials.digest(secret), credentials.is_ours(secret)
    row = {"id": new_id("key"), "project": change.project, "user_name": user, "revision": change.revision}
    row |= {"digest": digest, "hint": credentials.hint(secret), "issued": issued, "created_at": change.tick(), **terms}
    adding = change.database.upsert(api_keys).values(row).on_conflict_do_nothing().returning(api_keys)
    if added := (await change.connection.execute(adding)).first():
        await touch(change, was_keyed=True)
        change.log("key.created", reason, {"id": added.id, "issued": issued, **terms}, user=user)
        return _describe(added), True
    held = (await change.connection.execute(select(api_keys).where(_keys.digest == digest))).first()
    if held is None or held.project != change.project:
        raise Conflict("That key belongs to another project. Revoke it there first.", param="existing")
    if held.user_name != user or _terms(held) != terms:
        raise Conflict(f"That key is registered as {held.id}, on other terms. Change or revoke it.", param="existing")
    return _describe(held), False


async def amend(change: Change, key_id: str, terms: Json, reason: str) -> Json:
    row = await _row(change.connection, change.project, key_id)
    if row.revoked_at:
        raise Conflict(f"The key {key_id} is revoked.")
    if changed := {name: value for name, value in terms.items() if value != getattr(row, name)}:
        row = await _update(change, key_id, changed)
        change.log("key.changed", reason, {"id": key_id, **changed}, user=row.user_name)
    return _describe(row)


async def revoke(change: Change, key_id: str, reason: str) -> Json:
    row = await _row(change.connection, change.project, key_id)
    if not row.revoked_at:
        row = await _update(change, key_id, {"digest": None, "revoked_at": change.tick()})
        change.log("key.revoked", reason, {"id": key_id}, user=row.user_name)
    return _describe(row)


async def require_overlays_fit(change: Change, policy: Policy) -> None:
    """A policy and an overlay may each be valid, and not be so together."""
    in_force = select(_keys.id, _keys.policy).where(
        _keys.project == change.project, _keys.revoked_at.is_(None), cast(_keys.policy, Text) != "{}"
    )
    distinct = {repr(row.policy): row for row in await change.connection.execute(in_force)}
    for row in distinct.values():
        try:
            overlaid(policy, without_absent_checks(row.policy))
        except Invalid as error:
            raise Conflict(f"The overlay of the key {row.id} would no longer fit ({error.message})") from None


async def modes(connection: AsyncConnection, project: str, usual: str) -> dict[str, int]:
    """How many keys in force have each mode. `usual` is the project's."""
    counts = {"enforce": 0, "observe": 0}
    in_force = select(_keys.policy).where(_keys.project == project, _keys.revoked_at.is_(None))
    for overlay in await connection.scalars(in_force):
        # A null in an overlay puts the default back.
        counts[overlay.get("mode", usual) or Policy.model_fields["mode"].default] += 1
    return counts


async def get_key(connection: AsyncConnection, project: str, key_id: str) -> Json:
    return _describe(await _row(connection, project, key_id))


async def list_keys(connection: AsyncConnection, project: str, page: Page, user: str | None) -> Listing:
    query = select(api_keys).where(*equal(api_keys, project=project, user_name=user or None))
    return await listing(connection, query, _keys.id, page, _describe)


async def _row(connection: AsyncConnection, project: str, key_id: str) -> Any:
    # Not quoted, since what was sent may be the key itself.
    missing = NotFound("There is no key with that id. An id starts with 'key_'.")
    return await require_row(connection, select(api_keys).filter_by(project=project, id=key_id), missing)


async def _update(change: Change, key_id: str, values: Json) -> Any:
    await touch(change)
    updating = update(api_keys).where(_keys.id == key_id).values(revision=change.revision, **values)
    return (await change.connection.execute(updating.returning(api_keys))).one()


def _terms(row: Any) -> Json:
    return {name: getattr(row, name) for name in _TERMS}


def _describe(row: Any) -> Json:
    shown = {name: getattr(row, name) for name in ("id", "hint", "issued", "created_at", "revoked_at")}
    return {**shown, "user": row.user_name or None, **_terms(row)}
