"""The routes that an agent's limited token opens: its own user's beliefs, and plans about them."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from factkeep.admin.agent_tools import TOOLS
from factkeep.admin.context import InProject, Paging
from factkeep.admin.plans import Decisions, applied, previewed
from factkeep.admin.schemas import Paged
from factkeep.beliefs.belief import Status
from factkeep.beliefs.plan import Plan, Verb
from factkeep.beliefs.stated import Key
from factkeep.errors import Unauthorized
from factkeep.proxy.services import Services
from factkeep.store import queries
from factkeep.store.access import agent_tokens, credentials
from factkeep.store.ledger.change import Change
from factkeep.store.review import plans, receipts, showings
from factkeep.store.review.plans import Planner

router = APIRouter(prefix="/agent/v1", tags=["agent"])
_bearer = HTTPBearer(auto_error=False, scheme_name="AgentToken", description="An agent's token.")
# What was never adopted, or was withdrawn, must not come back to the model as a tool's result.
_LISTED = ("current", "disputed", "scheduled", "superseded", "declined")


@dataclass(frozen=True)
class Agent(InProject):
    planner: Planner


async def _agent(request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> Agent:
    services: Services = request.app.state.services
    holder = None
    if given and credentials.is_ours(given.credentials):
        async with services.store.database.reading() as connection:
            holder = await agent_tokens.holder_of(connection, credentials.digest(given.credentials))
    if holder is None:
        raise Unauthorized(
            "Send an agent's token as 'Authorization: Bearer <token>'. An operator makes one with POST /agent-tokens."
        )
    return Agent(services, f"agent:{holder.token_id}", holder.project, Planner(holder.user))


AsAgent = Annotated[Agent, Depends(_agent)]


class OwnBelief(BaseModel):
    handle: str
    statement: str
    status: Status


# These go to a model, so they name beliefs by handle only, and give no reasons, which may speak of others' beliefs.
class OwnChange(BaseModel):
    handle: str
    statement: str
    do: Verb | None
    before: Status
    after: Status


class OwnPlan(BaseModel):
    plan_id: str
    handles: list[str]
    changes: list[OwnChange]


class OwnMade(OwnChange):
    now: Status
    recalled_as: list[str]


class OwnReceipt(BaseModel):
    plan_id: str
    applied_at: str
    changes: list[OwnMade]
    still_recallable: bool


@router.get("/tools")
async def tool_definitions(_: AsAgent) -> list[dict[str, Any]]:
    """To send as `tools`. Each stands for one of the routes here."""
    return TOOLS


@router.get("/beliefs", response_model=Paged[OwnBelief])
async def list_own_beliefs(
    agent: AsAgent, page: Paging, q: Annotated[Key | None, Query(description="Words that it must contain.")] = None
) -> Any:
    """Follow `next` past a short page."""
    found = await agent.read(queries.list_beliefs, page, user=agent.planner.user, status=None, text=q)
    return found._replace(data=[each for each in found.data if each["status"] in _LISTED and not each["internal"]])


@router.post("/plans/preview", response_model=OwnPlan)
async def preview_own_plan(agent: AsAgent, given: Decisions) -> Any:
    return await previewed(agent, agent.planner, given)


@router.post("/plans/{plan_id}/apply", response_model=OwnReceipt)
async def apply_own_plan(agent: AsAgent, plan_id: Key, given: Decisions) -> Any:
    """403 unless a reply through the proxy showed the plan's id and every handle, and the user then agreed."""

    async def carry_out(change: Change, plan: Plan) -> None:
        approval = await showings.approval_of(change.connection, agent.project, plan)
        await plans.apply(change, agent.planner, plan, f"The user agreed to {plan.id} in chat.", approval)

    return await applied(agent, agent.planner, plan_id, given, carry_out)


@router.get("/receipts/{plan_id}", response_model=OwnReceipt)
async def get_own_receipt(agent: AsAgent, plan_id: Key) -> Any:
    return await agent.read(receipts.read, plan_id, agent.planner.user)
