"""Routes for plans and their receipts."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin import agent_tokens
from factkeep.admin.context import Acting, InProject
from factkeep.admin.schemas import Request
from factkeep.beliefs.belief import Status
from factkeep.beliefs.plan import Decision, Plan, Verb
from factkeep.beliefs.stated import Key, Text
from factkeep.store.ledger.change import Change, changing
from factkeep.store.review import plans, receipts
from factkeep.store.review.plans import Planner
from factkeep.wire.codec import Json

router = APIRouter(tags=["plans"])
router.include_router(agent_tokens.router)
MOST_DECISIONS = 200
_CarryOut = Callable[[Change, Plan], Awaitable[None]]


class DecisionIn(Request):
    belief_id: Annotated[Key, Field(description="An id or a handle.")]
    do: Verb


class Decisions(Request):
    decisions: list[DecisionIn] = Field(min_length=1, max_length=MOST_DECISIONS)

    @property
    def given(self) -> list[Decision]:
        return [Decision(each.belief_id, each.do) for each in self.decisions]


class Application(Decisions):
    shown: list[Key] = Field(description="The beliefs that the approver saw. It must cover the plan's `belief_ids`.")
    reason: Text | None = Field(None, description="Why, for the ledger.")


class _Change(BaseModel):
    belief_id: str
    handle: str
    do: Verb | None = Field(description="Null where the change follows from another.")
    before: Status
    after: Status


class Proposed(_Change):
    statement: str
    user: str | None
    reason: str | None


class PlanOut(BaseModel):
    plan_id: str
    decisions: list[DecisionIn]
    belief_ids: list[str] = Field(description="Every belief that would change.")
    handles: list[str]
    changes: list[Proposed]


class Made(_Change):
    statement: str | None = Field(description="Null once its user is erased.")
    now: Status | Literal["erased"]
    retired: bool
    recalled_as: list[str] = Field(description="Current beliefs through which a retired claim can still be injected.")


class LedgerPlace(BaseModel):
    seq: int
    hash: str


class Receipt(BaseModel):
    plan_id: str
    applied_at: str
    actor: str
    reason: str
    approval: dict[str, str] | None = Field(description="For an agent: the exchanges `shown_in` and `agreed_in`.")
    decisions: list[DecisionIn]
    belief_ids: list[str]
    changes: list[Made]
    still_recallable: bool = Field(description="Whether any belief that the plan retired can still be recalled.")
    ledger: LedgerPlace


async def previewed(who: InProject, planner: Planner, given: Decisions) -> Json:
    # Lets any belief whose time has come start or lapse first, as it would before the plan is applied.
    await who.store.book(who.project)
    async with changing(who.store.database, who.project, "preview") as change:
        plan = await plans.preview(change, planner, given.given)
        await change.abandon()
    changes = [
        {"belief_id": step.belief.id, "handle": step.belief.handle, "statement": step.belief.claim.statement}
        | {"user": step.belief.scope.user or None, "do": step.do, "reason": step.after.reason or None}
        | {"before": step.belief.standing.status, "after": step.after.status}
        for step in plan.steps
    ]
    return {
        "plan_id": plan.id,
        "decisions": [asdict(each) for each in plan.decisions],
        "belief_ids": [step.belief.id for step in plan.steps],
        "handles": [step.belief.handle for step in plan.steps],
        "changes": changes,
    }


async def applied(who: InProject, planner: Planner, plan_id: str, given: Decisions, carry_out: _CarryOut) -> Json:
    """The receipt, read after the commit. `carry_out` is called only for a plan that matches and is not yet applied."""
    await who.store.book(who.project)
    async with who.changing() as change:
        plan = await plans.pending(change, planner, plan_id, given.given)
        await (carry_out(change, plan) if plan else change.abandon())
    return await who.read(receipts.read, plan_id, planner.user)


@router.post("/plans/preview", response_model=PlanOut)
async def preview_plan(admin: Acting, given: Decisions) -> Any:
    """Writes nothing. The id holds until any belief that the plan touches changes."""
    return await previewed(admin, Planner(), given)


@router.post("/plans/{plan_id}/apply", response_model=Receipt)
async def apply_plan(admin: Acting, plan_id: Key, given: Application) -> Any:
    """All or nothing, and only once. 409 if the plan is stale, 422 if a belief that it changes was not shown."""
    shown = set(given.shown)

    async def carry_out(change: Change, plan: Plan) -> None:
        plans.require_shown(plan, shown)
        await plans.apply(change, Planner(), plan, given.reason or f"Decided in {plan.id}.", None)

    return await applied(admin, Planner(), plan_id, given, carry_out)


@router.get("/receipts/{plan_id}", response_model=Receipt)
async def get_receipt(admin: Acting, plan_id: Key) -> Any:
    return await admin.read(receipts.read, plan_id)
