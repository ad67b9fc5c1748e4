"""Beliefs' vectors, kept so that a restart or another process need not make them again."""

from collections.abc import Iterable, Mapping

import numpy as np
from sqlalchemy import LargeBinary, bindparam, select

from factkeep.evidence.vectors import Vector
from factkeep.store.db.database import Database
from factkeep.store.schema import tables
from factkeep.store.schema.tables import embeddings

_STORED = embeddings.c
_BELIEFS = tables.beliefs.c


async def read(database: Database, digests: Mapping[str, bytes]) -> dict[str, Vector]:
    """By belief id, the vectors that were stored under these digests."""
    query = select(_STORED.belief_id, _STORED.digest, _STORED.vector).where(_STORED.belief_id.in_(digests))
    async with database.reading() as connection:
        found = await connection.execute(query)
    return {name: np.frombuffer(vector, np.int8) for name, digest, vector in found if digest == digests[name]}


async def save(database: Database, made: Iterable[tuple[str, bytes, Vector]]) -> None:
    """Belief ids, digests and vectors. Nothing is written for a belief that has been deleted meanwhile."""
    given = (bindparam(name, type_=LargeBinary) for name in ("new_digest", "new_vector"))
    source = select(_BELIEFS.id, _BELIEFS.project, _BELIEFS.user_name, *given).where(_BELIEFS.id == bindparam("belief"))
    saving = database.overwrite(embeddings, ["digest", "vector"])
    saving = saving.from_select(["belief_id", "project", "user_name", "digest", "vector"], source)
    # In one order, so that two processes that save the same beliefs cannot deadlock.
    rows = [
        {"belief": name, "new_digest": digest, "new_vector": vector.tobytes()}
        for name, digest, vector in sorted(made, key=lambda each: each[0])
    ]
    async with database.writing() as connection:
        await connection.execute(saving, rows)
