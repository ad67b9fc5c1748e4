"""Has the judge read a share of the replies, after their callers have them."""

import random
from dataclasses import asdict

from factkeep.errors import CannotCheck, StoreUnavailable
from factkeep.inference.judge import RemoteJudge
from factkeep.proxy.services import Services
from factkeep.store.exchanges import audits
from factkeep.store.exchanges.exchanges import Exchange, is_on_record
from factkeep.verifier.core import Verifier
from factkeep.verifier.judging.audit import compared
from factkeep.verifier.judging.judging import Judging


def sample(services: Services, judge: RemoteJudge, exchange: Exchange, verifier: Verifier) -> None:
    """Of several choices, the first stands for the reply."""
    first = verifier.verifications[min(verifier.verifications)] if verifier.verifications else None
    judging, policy = first.judging if first else None, verifier.policy
    if not (judging and judging.sentences) or random.random() >= policy.judge.audit_share:
        return

    async def work() -> None:
        result = "failed"
        try:
            result = await _audit(services, judge.for_purpose("audit"), exchange, judging, policy.keep_text)
        except StoreUnavailable:
            pass
        finally:
            services.metrics.audits[result].inc()

    if not services.backlog.add(work):
        services.metrics.audits["dropped"].inc()


async def _audit(services: Services, judge: RemoteJudge, exchange: Exchange, judging: Judging, keep_text: bool) -> str:
    store = services.store
    await store.recorder.save()
    # Its user may have been erased while it waited.
    if not await is_on_record(store.database, exchange.id):
        return "dropped"
    # One that comes to nothing is stored too, for its cost.
    try:
        audit = compared(await judging.opinion(judge))
        result: str = audit.result if audit else "not_comparable"
    except CannotCheck:
        audit, result = None, "failed"
    detail = {"model": judge.judges.model, "cost": asdict(judge.cost), "disputed": audit.disputed if audit else []}
    detail |= {"case": audit.case} if keep_text and audit and audit.case else {}
    return result if await audits.add(store.database, exchange, result, detail) else "dropped"
