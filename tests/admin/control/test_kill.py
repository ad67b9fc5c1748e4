"""A process that is killed at a chosen point of an apply."""

from tests.support import forking
from tests.support.control import apply, command, decide, everything, preview, status
from tests.support.server import environment

# It has changed the beliefs, the ledger and the receipts, and has not committed.
DIES_BEFORE_COMMIT = """
import asyncio, os, signal, sys
from factkeep.beliefs.plan import Decision
from factkeep.settings import Settings
from factkeep.store.review import plans
from factkeep.store.store import Store

async def run(plan_id, *ids):
    async with Store(Settings()).change("default", "doomed") as change:
        plan = await plans.pending(change, plans.Planner(), plan_id, [Decision(each, "retract") for each in ids])
        await plans.apply(change, plans.Planner(), plan, "Decided.", None)
        await change.flush()
        os.kill(os.getpid(), signal.SIGKILL)

asyncio.run(run(*sys.argv[1:]))
"""


def test_a_kill_in_mid_apply_leaves_nothing_and_the_plan_still_applies(node, shared_site):
    beliefs = [node.believe(f"Locker {number} has the code {number * 7}.") for number in (301, 302, 303)]
    plan = preview(node, decide("retract", *beliefs))
    node.read("/exchanges")
    before = everything(shared_site)
    killed = forking.run(
        [plan["plan_id"], *plan["belief_ids"]],
        environment(data_dir=shared_site.folder / "data", database_url=shared_site.database_url),
        DIES_BEFORE_COMMIT,
    )
    assert killed.returncode == -9, killed.stderr
    after = everything(shared_site)
    for table in ("projects", "beliefs", "assertions", "withdrawals", "ledger", "ledger_payloads", "receipts"):
        assert after[table] == before[table]
    assert command(shared_site, "receipt", plan["plan_id"]).exit_code == 1
    apply(node, plan).raise_for_status()
    assert status(node, *beliefs) == ["retracted"] * 3
