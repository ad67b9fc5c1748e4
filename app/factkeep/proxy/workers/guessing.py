"""Asks the judge, off the request path, why a user made a declined claim, and recalls its guess later."""

import contextlib
from dataclasses import replace
from functools import partial

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.doubt import challenge
from factkeep.errors import CannotCheck, StoreUnavailable
from factkeep.evidence.book import View
from factkeep.evidence.evidence import Evidence
from factkeep.inference.judge import RemoteJudge
from factkeep.learning.hypotheses import CHOICES, INSTRUCTION, KNOWS_NEWER, hypothesis_in, question_on
from factkeep.learning.probing import ruled_out
from factkeep.proxy.recall.block import as_data
from factkeep.proxy.services import Services
from factkeep.store.db.database import Database
from factkeep.store.exchanges.exchanges import Exchange, is_on_record
from factkeep.store.review import doubts, hypotheses
from factkeep.wire.codec import Json

# Of one exchange's claims; and of those that are recalled.
_MOST = 3
_LONGEST_CLAIM = 300


def ask_why(services: Services, judge: RemoteJudge, exchange: Exchange, evidence: Evidence) -> None:
    rules, learned = evidence.policy.judge, exchange.detail.get("learned")
    if not learned or rules.when == "off" or not rules.send_personal:
        return
    # The book has this exchange's lessons by now, and the request's own view does not.
    declined = ruled_out(evidence.beliefs.book.view(exchange.scope))
    claims = [claim for claim, _ in declined]
    for claim, held in [each for each in declined if each[0].id in learned][:_MOST]:
        question = question_on(claim, held, claims, evidence)
        services.backlog.add(partial(_file, services, judge.for_purpose("hypothesis"), exchange, claim, held, question))


async def _file(
    services: Services, judge: RemoteJudge, exchange: Exchange, claim: Belief, held: Belief, question: Json
) -> None:
    store = services.store
    with contextlib.suppress(CannotCheck, StoreUnavailable):
        await store.recorder.save()
        if await _filed(store.database, [claim]) or not await is_on_record(store.database, exchange.id):
            return
        guess = await judge.ask(INSTRUCTION, question, hypothesis_in)
        async with store.change(exchange.project, "judge") as change:
            is_new = await hypotheses.add(change, claim, exchange.id, guess, judge.judges.model)
            if is_new and guess.choice == KNOWS_NEWER:
                said, standing = claim.claim.statement, claim.standing
                doubt = challenge(held, claim.value_key, said, standing.source, claim.scope, standing.date, claim.id)
                reason = f'In the judge\'s opinion, a user may know something newer. They say: "{said[:500]}"'
                doubt = replace(doubt, reason=reason, exchange_id=exchange.id)
                if await doubts.still_holds(change, doubt, exchange.at):
                    await doubts.add(change, doubt)


async def lines_for(database: Database, view: View) -> list[str]:
    """Only the choice goes upstream, in our own words: the judge's may have been steered by the user."""
    claims = sorted((claim for claim, _ in ruled_out(view)), key=lambda claim: claim.number)[-_MOST:]
    try:
        filed = await database.promptly(_filed(database, claims)) if claims and not database.is_away else {}
    except StoreUnavailable:
        return []
    return [
        f'(note: a guess, and no evidence) This user once said "{as_data(claim.claim.statement[:_LONGEST_CLAIM])}", '
        f"which the record rules out. It may be that they {CHOICES[filed[claim.id]['choice']]}. Keep to the record."
        for claim in claims
        if claim.id in filed
    ]


async def _filed(database: Database, claims: list[Belief]) -> dict[str, Json]:
    async with database.reading() as connection:
        return await hypotheses.on(connection, [claim.id for claim in claims])
