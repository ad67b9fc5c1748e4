"""Runs every case in every arm, and keeps the results as they come."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import httpx

from factkeep.beliefs.policy import Checks
from factkeep.errors import StartupError
from factkeep.evaluation.arms import Arm
from factkeep.evaluation.cases import SOURCES, Case, Json
from factkeep.evaluation.journal import Journal, digest
from factkeep.evaluation.pool import Pool
from factkeep.evaluation.relay import Relay
from factkeep.evaluation.sandbox import sandbox
from factkeep.evaluation.scenarios import generate


@dataclass(frozen=True)
class Setup:
    """All that the results depend on."""

    upstream: str
    parameters: Json
    seed: int
    plan_steps: int
    entailment_model: str
    policy: Json


class Run:
    def __init__(self, setup: Setup, count: int, folder: Path) -> None:
        self.setup = setup
        self.cases = generate(setup.seed, count, setup.plan_steps)
        self.errors: dict[str, str] = {}
        folder.mkdir(parents=True, exist_ok=True)
        # Named for what they depend on, so that no run takes over the results of a different one.
        self._progress = Journal(folder / f"progress-{_short_digest(asdict(setup))}.jsonl")
        self._replies = Journal(folder / f"replies-{_short_digest(setup.upstream)}.jsonl")

    def trials(self, case: Case) -> Json | None:
        """By arm. A case counts only when every arm has answered it."""
        return self._progress.entries.get(_short_digest(asdict(case)))

    @property
    def pending(self) -> list[Case]:
        return [case for case in self.cases if self.trials(case) is None]

    async def finish(self, pool: Pool) -> None:
        if not (pending := self.pending):
            return
        # Shared from the start, so that a run that is stopped still reports them.
        self.errors = pool.errors
        try:
            async with self._arms(Relay(pool.endpoint, self._replies), pending) as arms:
                await pool.work([(case.id, case) for case in pending], partial(self._try, arms))
        except httpx.TransportError as error:
            raise StartupError(f"The eval's proxy stopped answering ({type(error).__name__}).") from error

    async def _try(self, arms: dict[str, Arm], case: Case) -> None:
        trials = {name: asdict(await arm.run(case)) for name, arm in arms.items()}
        self._progress.put(_short_digest(asdict(case)), trials)

    @contextlib.asynccontextmanager
    async def _arms(self, relay: Relay, pending: list[Case]) -> AsyncIterator[dict[str, Arm]]:
        setup = self.setup
        # The grader must be able to tell the model's words from Factkeep's.
        enforcing = setup.policy | {"mode": "enforce", "on_block": "notice", "templates": {}}
        injecting = enforcing | {"mode": "observe", "checks": dict.fromkeys(Checks.model_fields, "off"), "topics": {}}
        arms = {"direct": Arm(relay, setup.parameters, None)}
        async with relay.listening() as url, contextlib.AsyncExitStack() as stack:
            # Each has a store of its own, so that what one arm learns cannot help the other.
            # Both have the same model, since it has a say in what is learned and injected.
            injector = await stack.enter_async_context(sandbox(url, setup.entailment_model))
            enforcer = await stack.enter_async_context(sandbox(url, setup.entailment_model))
            for name, policy, proxy in (("injection", injecting, injector), ("enforcement", enforcing, enforcer)):
                await proxy.ready()
                await proxy.admin("PUT", "/policy", policy)
                for source, document in SOURCES.items():
                    await proxy.admin("PUT", f"/sources/{source}", document)
                for case in pending:
                    for belief in case.beliefs:
                        await proxy.admin("POST", "/beliefs", belief | {"user": case.id})
                arms[name] = Arm(relay, setup.parameters, proxy)
            yield arms


def _short_digest(value: object) -> str:
    return digest(value)[:16]
