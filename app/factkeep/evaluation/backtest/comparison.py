"""Judges past turns under the current policy and a candidate, and gathers the differences."""

from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass

from factkeep.beliefs.policy import Policy
from factkeep.evaluation.backtest.past import Past
from factkeep.evaluation.backtest.replay_turn import ReplayedTurn
from factkeep.evaluation.backtest.resending import Resending
from factkeep.evaluation.backtest.turn import Skipped, Turn
from factkeep.evaluation.cases import Json
from factkeep.evidence.caches import Memo
from factkeep.proxy.recall.selection import Recall
from factkeep.verifier.checker import Checker


@dataclass(frozen=True)
class Comparison:
    current: Policy
    candidate: Policy
    # Compare with what happened at the time, where the default is what the current policy makes of the same evidence.
    against_record: bool

    async def run(
        self, turns: AsyncIterator[Turn | Skipped], past: Past, model: Checker, resending: Resending | None
    ) -> Json:
        skipped: dict[str, list[str]] = {}
        changes: list[Json] = []
        verdicts = {"before": Counter[str](), "after": Counter[str]()}
        unchecked, unlike_record = Counter[str](), 0
        # What is read of a request depends on the policy, so the two share none of it.
        memos, recall = (Memo(), Memo()), Recall()
        async for turn in turns:
            if isinstance(turn, Skipped):
                skipped.setdefault(turn.reason, []).append(turn.id)
                continue
            await past.advance(turn.at)
            old = await ReplayedTurn.under(self.current, turn, past, memos[0])
            new = await ReplayedTurn.under(self.candidate, turn, past, memos[1])
            before = turn.recorded if self.against_record else await old.outcome(model)
            after = await new.outcome(model)
            verdicts["before"][before["verdict"]] += 1
            verdicts["after"][after["verdict"]] += 1
            unchecked.update(after["unchecked"])
            unlike_record += before["verdict"] != turn.recorded["verdict"]
            if _gist(before) != _gist(after):
                about = {"id": turn.id, "at": turn.at.isoformat(timespec="seconds"), "user": turn.scope.user or None}
                changes.append(about | {"recorded": turn.recorded["verdict"], "before": before, "after": after})
            if resending:
                resending.offer(turn, await old.request(recall), await new.request(recall))
        return {
            "against": "recorded" if self.against_record else "current",
            "candidate": self.candidate.model_dump(mode="json"),
            "judged": verdicts["after"].total(),
            "skipped": skipped,
            "verdicts": verdicts,
            "unchecked": unchecked,
            "unlike_record": unlike_record,
            "changes": changes,
        }


def _gist(outcome: Json) -> tuple[str, set[tuple[str, ...]]]:
    return outcome["verdict"], {(each["check"], each["action"], each["quote"]) for each in outcome["findings"]}
