"""One guarded exchange of either API: what its stages share."""

from factkeep.evidence.book import Book
from factkeep.inference.judge import RemoteJudge
from factkeep.proxy.approvals.asker import Asker
from factkeep.proxy.approvals.desks import LiveDesk
from factkeep.proxy.aside import Aside
from factkeep.proxy.auth.identity import key_holder, named_scope
from factkeep.proxy.caller import Caller
from factkeep.proxy.judges import judge_for
from factkeep.proxy.memory.learner import Learner, is_marked_task
from factkeep.proxy.paths import Route
from factkeep.proxy.pipeline.attempt import Attempt
from factkeep.proxy.recall.briefing import verifier_for
from factkeep.proxy.recall.selection import Selection
from factkeep.proxy.recall.standing_blocks import StandingBlocks
from factkeep.proxy.record import Record
from factkeep.proxy.responses.thread import Thread
from factkeep.proxy.services import Services
from factkeep.store.conversations.injections import Block
from factkeep.verifier.finding import Finding
from factkeep.verifier.outcome import Outcome
from factkeep.vetting.vetting import Vetting
from factkeep.wire.api import Request


class Turn:
    # Set by `recall`, by `forward` and by `act`.
    selection: Selection
    attempt: Attempt
    outcome: Outcome

    def __init__(
        self,
        services: Services,
        caller: Caller,
        route: Route,
        book: Book,
        record: Record,
        request: Request,
        aside: Aside,
        thread: Thread | None = None,
    ) -> None:
        self.services, self.caller, self.route, self.book = services, caller, route, book
        self.record, self.exchange = record, record.exchange
        self.request, self.transcript = request, request.transcript
        self.aside, self.thread = aside, thread
        # The user and conversation that the request itself gives.
        self.named = aside.scope = named_scope(caller, self.transcript.user, book.policy, services.settings)
        is_task = is_marked_task(caller, book.policy)
        self.vetting = Vetting(self.transcript, book.policy, self.named, self.exchange.at, is_task)
        self.policy = self.vetting.policy
        self.learner = Learner(services.memory, book, self.exchange, self.named, aside)
        self.standing = StandingBlocks(services.store.database, book.project, self.named, self.transcript)
        self.exchange.detail |= {"model": self.transcript.model, "stream": self.transcript.stream}
        self.judge: RemoteJudge | None = judge_for(services, caller, route)
        record.judge = self.judge
        # The blocks that earlier requests carried, and all that this one does.
        self.earlier: list[Block] = []
        self.blocks: list[Block] = []
        # The findings that asking again has put right.
        self.repaired: list[Finding] = []

    async def new_attempt(self, after: Attempt | None = None) -> Attempt:
        may_repair = self.request.may_repeat and after is None
        given = self.vetting, self.services.model, self.blocks, may_repair, self.judge
        return Attempt(self.request, await self.aside.call(verifier_for, *given), self.aside, after)

    def desk(self, is_broken_off: bool = False) -> LiveDesk:
        exchange = self.exchange
        asker = Asker(exchange.project, self.named, exchange.scope, self.transcript, key_holder(self.caller))
        return LiveDesk(self.services, asker, exchange, self.policy.approvals, is_broken_off)
