"""One guarded exchange of either API, from request to reply: identify, recall, inject, forward, verify, act, record."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

from factkeep.beliefs.belief import Scope
from factkeep.errors import UpstreamFailed
from factkeep.evidence.book import Book
from factkeep.inference.fair_queue import CALLER
from factkeep.inference.judge import RemoteJudge
from factkeep.proxy import auditing, chat_approval, guessing, inject
from factkeep.proxy.aside import Aside
from factkeep.proxy.asker import Asker
from factkeep.proxy.attempt import Attempt
from factkeep.proxy.briefing import blocks_for, verifier_for
from factkeep.proxy.caller import Caller
from factkeep.proxy.gate import LiveDesk
from factkeep.proxy.identify import history_key, key_holder, named_scope
from factkeep.proxy.judges import judge_for
from factkeep.proxy.learn import Learner, is_marked_task
from factkeep.proxy.paths import Route
from factkeep.proxy.recall import estimated_tokens
from factkeep.proxy.record import Record
from factkeep.proxy.services import Services
from factkeep.proxy.standing_blocks import StandingBlocks
from factkeep.proxy.stored_records import StoredRecords
from factkeep.proxy.thread import Thread
from factkeep.store.injections import Block
from factkeep.verify.core import Verifier
from factkeep.verify.finding import Finding
from factkeep.verify.outcome import Outcome
from factkeep.vetting.vetting import Vetting
from factkeep.wire.api import Request
from factkeep.wire.failures import before_quotation
from factkeep.wire.transcript import Draft, as_delivered, extend_history


class Chat:
    def __init__(
        self,
        services: Services,
        caller: Caller,
        book: Book,
        record: Record,
        request: Request,
        aside: Aside,
        thread: Thread | None = None,
    ) -> None:
        self._services = services
        self._caller = caller
        self._book = book
        self._record = record
        self._exchange = record.exchange
        self._request = request
        self._aside = aside
        self._transcript = request.transcript
        self._named = named_scope(caller, self._transcript.user, book.policy, services.settings)
        aside.scope = self._named
        is_task = is_marked_task(caller, book.policy)
        self._vetting = Vetting(self._transcript, book.policy, self._named, self._exchange.at, is_task)
        self._policy = self._vetting.policy
        self._blocks: list[Block] = []
        self._learner = Learner(services.memory, book, record.exchange, self._named, aside)
        self._thread = thread
        self._judge: RemoteJudge | None = None
        self._standing = StandingBlocks(services.store.database, book.project, self._named, self._transcript)

    async def run(self, route: Route) -> None:
        self._exchange.detail |= {"model": self._transcript.model, "stream": self._transcript.stream}
        self._judge = self._record.judge = judge_for(self._services, self._caller, route)
        CALLER.set((CALLER.get()[0], self._named.user))
        async with self._caller.present():
            await self._prepare()
            attempt, repaired = await self._obtain(route)
            outcome = await self._conclude(attempt, repaired)
        # A stream's frames are numbered, and the event loop may be sending a sign of life.
        ending = attempt.ending(outcome) if attempt.stream else await self._aside.call(attempt.ending, outcome)
        self._exchange.detail["status"] = attempt.status
        if self._thread:
            await self._thread.save(self._exchange.scope.conversation, bool(attempt.failure))
        await self._record.file()
        if self._judge and not attempt.failure:
            auditing.draw(self._services, self._judge, self._exchange, attempt.verifier)
            guessing.ask_why(self._services, self._judge, self._exchange, attempt.verifier.evidence)
        if self._caller.answered:
            await self._caller.write(ending, last=True)
        else:
            await self._caller.answer(attempt.status, [*attempt.headers, *self._record.headers()], ending)

    async def _obtain(self, route: Route) -> tuple[Attempt, list[Finding]]:
        """The attempt to deliver, and the findings that asking again has put right."""
        attempt = Attempt(self._request, await self._verifier(self._request.may_repeat), self._aside)
        if self._policy.irreversible and self._policy.mode == "enforce" and (calls := await self._desk().due_calls()):
            attempt.without_upstream(calls)
        elif await self._aside.call(self._vetting.refuses, attempt.verifier):
            attempt.without_upstream()
        else:
            await self._call(route, attempt)
            return await self._repair(route, attempt)
        return attempt, []

    async def _prepare(self) -> None:
        services, transcript, book, named = self._services, self._transcript, self._book, self._named
        exchange, vetting, aside = self._exchange, self._vetting, self._aside
        await aside.call(lambda: transcript.prefixes)
        conversation = named.conversation or (self._thread.conversation if self._thread else "")
        conversation = conversation or await services.conversations.recognise(book.project, named.user, transcript)
        exchange.scope = Scope(named.user, conversation)
        earlier = await self._standing.read()
        started = time.perf_counter()
        records = StoredRecords(services.memory, book, named, exchange.scope, exchange.at)
        await aside.run(vetting.prepare(records, book.sources, services.memo, services.model))
        aside.weigh(sum(len(each.text) for each in vetting.evidence.restored))
        await aside.call(self._learner.take, vetting)
        started = self._record.spent("learn", started)
        selection = await services.recall.choose(vetting.view, transcript, self._policy.injection.token_budget)
        may_guess = self._judge and vetting.taught and named.user
        guesses = await guessing.lines_for(services.store.database, vetting.view) if may_guess else ()
        self._blocks = await aside.call(blocks_for, vetting, selection, earlier, book.owed.to(exchange.scope), guesses)
        if earlier:
            sent = (book.by_handle.get(handle) for handle in inject.standing_handles(self._blocks))
            exchange.injected = tuple(belief.id for belief in sent if belief)
        elif any(block.handles for block in self._blocks):
            exchange.injected = selection.ids
        self._record.spent("recall", started)
        self._record.timings.injected_tokens = sum(estimated_tokens(block.text) for block in self._blocks)

    async def _verifier(self, may_repair: bool) -> Verifier:
        return await self._aside.call(
            verifier_for, self._vetting, self._services.model, self._blocks, may_repair, self._judge
        )

    def _desk(self, is_broken_off: bool = False) -> LiveDesk:
        exchange = self._exchange
        asker = Asker(exchange.project, self._named, exchange.scope, self._transcript, key_holder(self._caller))
        return LiveDesk(self._services, asker, exchange, self._policy.approvals, is_broken_off)

    async def _gate(self, attempt: Attempt) -> None:
        if self._policy.irreversible:
            desk = self._desk(bool(attempt.failure))
            await self._aside.run(self._vetting.gate(attempt.verifier, attempt.drafts, desk))

    async def _call(self, route: Route, attempt: Attempt) -> None:
        labels = inject.labels(attempt.verifier.evidence)
        placed = [block[:2] for block in self._blocks], [block[:2] for block in labels]
        body = await self._aside.call(self._request.with_blocks, *placed, self._policy.history.stripper)
        started = time.perf_counter()
        try:
            async with self._services.upstream.send(self._caller, route, body) as response:
                self._exchange.detail["status"] = response.status_code
                await attempt.receive(response, self._services, self._caller, self._record.headers)
        except asyncio.CancelledError:
            self._record.take(Outcome(attempt.verifier, attempt.drafts))
            # Pressing stop takes back nothing that was said.
            if attempt.is_accepted:
                await self._learner.commit(())
            raise
        except UpstreamFailed:
            if attempt.is_accepted and not attempt.after:
                await self._learner.commit((), broken_off=True)
            raise
        finally:
            self._record.timings.upstream_s += (attempt.read_until or time.perf_counter()) - started
        await self._gate(attempt)

    async def _repair(self, route: Route, first: Attempt) -> tuple[Attempt, list[Finding]]:
        findings = first.verifier.findings
        faults = [finding for finding in findings if finding.action == "repair"]
        if faults and not first.failure and not any(finding.action == "block" for finding in findings):
            self._blocks = [*self._blocks, *inject.correction(self._transcript, faults)]
            second = Attempt(self._request, await self._verifier(may_repair=False), self._aside, after=first)
            with contextlib.suppress(UpstreamFailed):
                await self._call(route, second)
                if not second.failure and second.drafts and bool(second.stream) == bool(first.stream):
                    return second, faults
        if faults:
            first.verifier.give_up_repair()
            await self._gate(first)
        return first, []

    async def _conclude(self, attempt: Attempt, repaired: list[Finding]) -> Outcome:
        drafts = attempt.drafts
        outcome = Outcome(attempt.verifier, drafts, repaired)
        self._record.timings.stages["verify"] = attempt.verifier.seconds
        self._record.timings.held_s = attempt.held_s
        self._exchange.detail["model_sentences"] = attempt.verifier.model_sentences
        self._record.take(outcome)
        if attempt.failure:
            unkept = () if self._policy.keep_text else (each.text for each in self._transcript.messages)
            self._record.fail(attempt.failure, message=before_quotation(attempt.cause, unkept))
        if self._policy.keep_text:
            self._record.keep_text(self._transcript, list(drafts.values()))
        if attempt.is_accepted:
            faulted = {finding.choice for finding in attempt.verifier.findings}
            whole = [draft for index, draft in drafts.items() if index not in faulted and not attempt.failure]
            started = time.perf_counter()
            await self._learner.commit(whole, broken_off=bool(attempt.failure))
            self._record.spent("learn", started)
        if drafts:
            await self._prepare_next_turn(drafts, outcome)
        if not self._vetting.is_task:
            replies = [] if attempt.failure else chat_approval.delivered(drafts, outcome)
            await chat_approval.note(self._services.store, self._exchange, self._named, self._transcript, replies)
        if drafts and not attempt.failure and not self._vetting.is_task:
            follow_ups, store = self._services.follow_ups, self._services.store
            await follow_ups.note(store, self._book, self._exchange, attempt.verifier, drafts, outcome, self._aside)
        return outcome

    async def _prepare_next_turn(self, drafts: Mapping[int, Draft], outcome: Outcome) -> None:
        exchange, transcript, index = self._exchange, self._transcript, min(drafts)
        draft, edit = drafts[index], outcome.edits[index]
        if not self._named.conversation:
            reply = as_delivered(draft, edit, transcript.stream)
            exchange.link = history_key(exchange.project, self._named, extend_history(transcript.prefixes[-1], reply))
            self._services.conversations.remember(exchange.link, exchange.scope.conversation)
        await self._standing.save(self._blocks, drafts)
