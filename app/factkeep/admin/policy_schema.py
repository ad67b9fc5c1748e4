"""Describes the policy's fields, for forms and editors."""

from typing import Any

from fastapi import APIRouter

from factkeep.admin.context import Acting
from factkeep.beliefs.policy import Policy

router = APIRouter(tags=["configuration"])


@router.get("/policy/schema")
async def policy_schema(admin: Acting) -> dict[str, Any]:
    """The policy's JSON Schema, with each field's default, limits and meaning."""
    await admin.store.book(admin.project)
    return Policy.model_json_schema()
