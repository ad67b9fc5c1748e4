"""All that goes upstream with a request: beliefs, what the app has trimmed away, and reminders."""

from collections.abc import Sequence

from factkeep.beliefs.obligation import Obligation
from factkeep.proxy.recall import placement, recollect
from factkeep.proxy.recall.reminders import with_reminders
from factkeep.proxy.recall.selection import Selection
from factkeep.store.conversations.injections import Block
from factkeep.verifier.checker import Checker
from factkeep.verifier.core import Verifier
from factkeep.verifier.judging.form import Judge
from factkeep.vetting.vetting import Vetting


def blocks_for(
    vetting: Vetting,
    selection: Selection,
    earlier: Sequence[Block] = (),
    owed: Sequence[Obligation] = (),
    guesses: Sequence[str] = (),
) -> list[Block]:
    transcript, today, injection = vetting.transcript, vetting.evidence.today, vetting.policy.injection
    blocks = placement.plan(transcript, selection, vetting.view, earlier, injection.placement, today)
    lines = [
        *recollect.probing_lines(vetting.learned.declined if vetting.learned else ()),
        *guesses,
        *recollect.trimmed_lines(vetting.evidence, injection.token_budget),
    ]
    blocks = placement.with_recollected(blocks, lines, transcript, injection.placement, not earlier, today)
    return blocks if vetting.is_task else with_reminders(blocks, len(earlier), transcript, owed, vetting.policy)


def verifier_for(
    vetting: Vetting, model: Checker, blocks: Sequence[Block], may_repair: bool, judge: Judge | None
) -> Verifier:
    """For the reply to a request that carries these blocks."""
    texts = [block.text for block in (*blocks, *placement.labels(vetting.evidence))]
    return vetting.verifier(model, texts, {handle for block in blocks for handle in block.handles}, may_repair, judge)
