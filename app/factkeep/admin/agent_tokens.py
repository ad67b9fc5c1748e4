"""Routes by which an operator gives an agent its limited token."""

from datetime import datetime, timedelta
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import Paged, Request, UserName
from factkeep.beliefs.stated import Key
from factkeep.store.access import agent_tokens, credentials

router = APIRouter(prefix="/agent-tokens")
_PREFIX = "fkt_"
_DAY_S = 86_400


class AgentTokenIn(Request):
    user: UserName
    expires_in_s: int = Field(30 * _DAY_S, ge=1, le=3650 * _DAY_S)


class AgentToken(BaseModel):
    id: str
    user: str
    created_at: datetime
    expires_at: datetime


class NewAgentToken(AgentToken):
    token: str = Field(description="Shown only this once.")


@router.post("", response_model=NewAgentToken, status_code=201)
async def issue_agent_token(admin: Acting, given: AgentTokenIn) -> Any:
    """It opens the routes under `/agent/v1`, for this user's own beliefs, and nothing else."""
    token, lifetime = credentials.issue(_PREFIX), timedelta(seconds=given.expires_in_s)
    async with admin.changing() as change:
        return await agent_tokens.add(change, given.user, credentials.digest(token), lifetime) | {"token": token}


@router.get("", response_model=Paged[AgentToken])
async def list_agent_tokens(admin: Acting, page: Paging, user: Key | None = None) -> Any:
    return await admin.read(agent_tokens.list_live, page, user)


@router.delete("/{token_id}", status_code=204)
async def revoke_agent_token(admin: Acting, token_id: Key) -> None:
    async with admin.changing() as change:
        await agent_tokens.revoke(change, token_id)
