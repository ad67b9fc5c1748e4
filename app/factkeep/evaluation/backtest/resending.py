"""Sends past turns to the model again under two policies, and compares the replies in pairs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field
from random import Random

from factkeep.beliefs.policy import merge_patch
from factkeep.evaluation.backtest.habits import STYLE, style_of
from factkeep.evaluation.backtest.rubric import Grader, context_of
from factkeep.evaluation.backtest.turn import Turn
from factkeep.evaluation.cases import Json
from factkeep.evaluation.pool import Pool
from factkeep.evaluation.statistics import paired_change
from factkeep.inference.endpoint import ONE_PLAIN_REPLY
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Draft


@dataclass
class Side:
    """A turn under one policy."""

    request: Json
    draft: Draft = field(default_factory=Draft)
    grade: int | None = None

    @property
    def text(self) -> str:
        return answer_of(self.draft.text).strip()

    def measures(self) -> dict[str, float]:
        """Without what cannot be measured of it."""
        graded = {} if self.grade is None else {"rubric": self.grade}
        calling = {"tool_call_rate": bool(self.draft.calls)} if self.request.get("tools") else {}
        return {**graded, **calling, **(style_of(self.draft) or {})}

    def described(self) -> Json:
        calls = [{"name": call.name, "arguments": call.arguments} for call in self.draft.calls]
        return {"text": self.text, "calls": calls, "grade": self.grade}


@dataclass
class Pair:
    id: str
    conversation: Hashable
    context: list[Json]
    before: Side
    after: Side
    is_answered: bool = False


class Resending:
    def __init__(self, parameters: Json, most: int, seed: int) -> None:
        self._parameters = ONE_PLAIN_REPLY | parameters
        self._most = most
        self._seed = seed
        self._random = Random(seed)
        self._eligible = 0
        self._left_out: Counter[str] = Counter()
        self._errors: dict[str, str] = {}
        self._grading: Json | None = None
        self.sample: list[Pair] = []

    def offer(self, turn: Turn, before: Json, after: Json) -> None:
        """Keeps an even sample of the turns, however many there are."""
        before, after = merge_patch(before, self._parameters), merge_patch(after, self._parameters)
        if any(message.opaque for message in turn.transcript.messages):
            self._left_out["it holds an image or a file"] += 1
        elif before == after:
            self._left_out["both policies send the same request"] += 1
        elif not before.get("model"):
            self._left_out["it names no model (give --model)"] += 1
        else:
            self._eligible += 1
            pair = Pair(turn.id, turn.conversation, context_of(turn.transcript), Side(before), Side(after))
            if len(self.sample) < self._most:
                self.sample.append(pair)
            elif (place := self._random.randrange(self._eligible)) < self._most:
                self.sample[place] = pair

    async def send(self, pool: Pool) -> None:
        async def resend(pair: Pair) -> None:
            for side in (pair.before, pair.after):
                side.draft = (await pool.endpoint.complete(side.request)).draft
            pair.is_answered = True

        await pool.work([(pair.id, pair) for pair in self.sample], resend)
        self._errors = pool.errors

    @property
    def to_grade(self) -> list[tuple[Pair, Side]]:
        """A bare tool call has no voice to grade, so its pair shows only among the side effects."""
        worded = (pair for pair in self.sample if pair.is_answered and pair.before.text and pair.after.text)
        return [(pair, side) for pair in worded for side in (pair.before, pair.after)]

    async def grade(self, grader: Grader, pool: Pool) -> None:
        async def graded(item: tuple[Pair, Side]) -> None:
            pair, side = item
            side.grade = await grader.grade(pair.context, side.text)

        replies = self.to_grade
        self._random.shuffle(replies)
        await pool.work([(each[0].id, each) for each in replies], graded)
        done = sum(side.grade is not None for _, side in replies)
        self._grading = {"model": grader.model, "replies": len(replies), "graded": done, "errors": pool.errors}

    def report(self) -> Json:
        pairs = [pair for pair in self.sample if pair.is_answered]
        numbers = {each: at for at, each in enumerate(dict.fromkeys(pair.conversation for pair in pairs), 1)}
        measured = [(numbers[pair.conversation], pair.before.measures(), pair.after.measures()) for pair in pairs]
        names = (*(["rubric"] if self._grading else []), "tool_call_rate", *STYLE)
        return {
            "eligible": self._eligible,
            "sampled": len(self.sample),
            "pairs": len(pairs),
            "left_out": dict(self._left_out),
            "errors": self._errors,
            "grading": self._grading,
            "changes": {name: self._change(name, measured) for name in names},
            "replayed": [
                {"id": pair.id, "conversation": numbers[pair.conversation]}
                | {"before": pair.before.described(), "after": pair.after.described()}
                for pair in pairs
            ],
        }

    def _change(self, name: str, measured: Sequence[tuple[int, dict[str, float], dict[str, float]]]) -> Json | None:
        both = [(group, (a[name], b[name])) for group, a, b in measured if name in a and name in b]
        change = paired_change([pair for _, pair in both], self._seed, [group for group, _ in both])
        return asdict(change) if change else None
