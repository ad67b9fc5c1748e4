"""Previews and applies plans. A preview is the plan carried out and undone, so the two cannot differ."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select

from factkeep.beliefs.belief import Assertion, Belief
from factkeep.beliefs.plan import Decision, Plan, Step, in_order, plan_id
from factkeep.beliefs.source import OPERATOR, USER, Sources
from factkeep.errors import Conflict, Forbidden, Invalid, NotFound
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, retraction, rows
from factkeep.store.db.batches import batched
from factkeep.store.db.database import new_id
from factkeep.store.ledger.change import Change
from factkeep.store.review import receipts
from factkeep.store.schema import tables

_BELIEFS = tables.beliefs.c
_IDS_AT_ONCE = 5000
_STALE = "This plan no longer matches the store, or these are not its decisions. Nothing was changed. Preview it again."


@dataclass(frozen=True, slots=True)
class Planner:
    """An operator, or an agent that acts for one user and adopts only as that user's word."""

    user: str | None = None

    @property
    def source(self) -> str:
        return OPERATOR if self.user is None else USER

    def may_touch(self, belief: Belief) -> bool:
        return self.user is None or (belief.scope.user == self.user and not belief.internal)


async def preview(change: Change, planner: Planner, given: Sequence[Decision]) -> Plan:
    """Leaves `change` as it found it."""
    decisions = await _by_id(change, planner, given)
    async with change.trial() as trial:
        await _carry_out(trial, planner, decisions, "Previewed.")
        changed = trial.beliefs_changed
        touched = changed | {each.belief_id for each in decisions}
        after, _ = await _read(trial, touched)
    before, states = await _read(change, touched)
    if not all(map(planner.may_touch, before.values())):
        raise Forbidden("This plan would change a belief that only an operator may change.")
    verbs = {each.belief_id: each.do for each in decisions}
    for belief in after.values():
        if verbs.get(belief.id) == "adopt" and not belief.is_current:
            raise Conflict(f"{belief.handle} cannot be adopted in this plan: it would be {belief.standing.status}.")
    ordered = sorted(changed, key=lambda each: before[each].number)
    steps = [Step(before[each], after[each].standing, verbs.get(each)) for each in ordered]
    users = {belief.scope.user for belief in before.values()}
    return Plan(plan_id(decisions, steps, states), decisions, steps, users.pop() if len(users) == 1 else "")


async def pending(change: Change, planner: Planner, named: str, given: Sequence[Decision]) -> Plan | None:
    """The plan with this id, or None if it has been applied already."""
    try:
        if applied := await receipts.recorded(change.connection, change.project, named):
            if applied["decisions"] == [asdict(each) for each in await _by_id(change, planner, given)]:
                return None
        elif (plan := await preview(change, planner, given)).id == named:
            return plan
    except (NotFound, Conflict) as error:
        raise Conflict(f"{_STALE} ({error.message})", code="stale_plan") from None
    raise Conflict(_STALE, code="stale_plan")


def require_shown(plan: Plan, shown: Collection[str]) -> None:
    if unseen := [s.belief for s in plan.steps if s.belief.id not in shown and s.belief.handle not in shown]:
        listed = ", ".join(f"{belief.id} ({belief.handle})" for belief in unseen[:20])
        raise Invalid(f"shown: the plan also changes {listed}. Nothing was changed.", param="shown", code="not_shown")


async def apply(change: Change, planner: Planner, plan: Plan, reason: str, approval: dict[str, str] | None) -> None:
    """`plan` must come from `pending` in the same change."""
    await _carry_out(change, planner, plan.decisions, reason)
    after, _ = await _read(change, change.beliefs_changed)
    # A belief may start or lapse between the rehearsal and this.
    if {each.id: each.standing.status for each in after.values()} != {s.belief.id: s.after.status for s in plan.steps}:
        raise Conflict(_STALE, code="stale_plan")
    await receipts.record(change, plan, reason, approval)


async def _by_id(change: Change, planner: Planner, given: Sequence[Decision]) -> list[Decision]:
    decisions = []
    for each in given:
        belief = await rows.find(change.connection, change.project, each.belief_id)
        if belief is None or not planner.may_touch(belief):
            raise rows.no_belief(each.belief_id)
        decisions.append(Decision(belief.id, each.do))
    return in_order(decisions)


async def _carry_out(change: Change, planner: Planner, decisions: Sequence[Decision], reason: str) -> None:
    sources = await configuration.read_sources(change.connection, change.project)
    for each in decisions:
        if each.do == "retract":
            await beliefs.retract(change, sources, each.belief_id, reason)
        else:
            await adopt(change, sources, planner, each.belief_id, reason)


async def adopt(change: Change, sources: Sources, planner: Planner, belief_id: str, reason: str) -> None:
    """Adds the planner's own word, and leaves the outcome to the resolution rule."""
    belief = await beliefs.require(change, belief_id)
    said = (await rows.assertions_where(change.connection, _BELIEFS.id == belief_id))[belief_id]
    if planner.user is not None and not any(_was_evidence(each, sources) for each in said):
        raise Forbidden(f"{belief.handle} is hearsay or quarantined. Only an operator can adopt it.")
    now = change.tick()
    ends = said[-1].valid_until
    # Undated, it would only tie with another source that is as reliable.
    rivals = await rows.beliefs_where(
        change.connection, change.project, _BELIEFS.slot == belief.slot, rows.in_scope(belief.scope)
    )
    is_contested = any(
        rival.id != belief.id and rival.standing.reliability >= sources[planner.source].reliability for rival in rivals
    )
    as_of, valid_until = now if is_contested else None, ends if ends and ends > now else None
    # Not through `assert_claim`, which would read the statement anew and might file it as another claim.
    is_ruling = planner.user is None
    word = Assertion(new_id("asn"), planner.source, change.actor, now, as_of, valid_until, is_ruling=is_ruling)
    await beliefs.add_assertion(change, belief, word, belief.claim.statement, reason)
    derived = [each for each, _ in await retraction.follow(change, belief)]
    await beliefs.settle(change, sources, [belief, *derived])


def _was_evidence(assertion: Assertion, sources: Sources) -> bool:
    return not assertion.quarantine and sources.is_adopted(assertion.source)


async def _read(change: Change, ids: Collection[str]) -> tuple[dict[str, Belief], dict[str, object]]:
    """The beliefs, and all that is stored of each. Its revision tells a state from a later return to it."""
    found: dict[str, Belief] = {}
    states: dict[str, object] = {}
    for some in batched(ids, _IDS_AT_ONCE):
        said = await rows.assertions_where(change.connection, _BELIEFS.id.in_(some))
        for row in await change.connection.execute(select(tables.beliefs).where(_BELIEFS.id.in_(some))):
            found[row.id] = rows.belief_from(row)
            states[row.id] = [row._asdict(), [asdict(each) for each in said[row.id]]]
    return found, states
