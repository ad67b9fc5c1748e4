"""Stores what an exchange teaches, if the upstream accepts it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import USER
from factkeep.errors import StoreUnavailable
from factkeep.evidence.book import Book, View
from factkeep.evidence.caches import SharedLRUCache
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.kept import Kept
from factkeep.inference.extractor import Extractor
from factkeep.learning import harvest, probing, retention
from factkeep.learning.filing import Filing
from factkeep.learning.harvest import MessageLessons, digest
from factkeep.learning.lesson import Lesson
from factkeep.proxy.aside import Aside
from factkeep.proxy.caller import Caller
from factkeep.proxy.memory.extraction import Extraction
from factkeep.settings import Settings
from factkeep.store.beliefs.beliefs import Candidate
from factkeep.store.beliefs.lessons import Batch, teach, untaught
from factkeep.store.beliefs.pending_lessons import Unstored
from factkeep.store.conversations.keeping import MOST_KEPT, Keeping
from factkeep.store.db.spool import is_outage
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.store import Store
from factkeep.tasks import Tasks
from factkeep.verifier.checker import Checker
from factkeep.vetting.learned import Learned
from factkeep.vetting.vetting import Vetting
from factkeep.wire.transcript import Draft

BROKEN_OFF = "It was learned in an exchange that the upstream broke off, and waits for a retry that completes."
# How long the end of a reply waits for its lessons to be stored. The write goes on without it.
_PATIENCE_S = 10
_TASK_HEADERS = ("x-factkeep-task", "x-openwebui-task")
# What Open WebUI's placeholder leaves in the header of an ordinary chat.
_NO_TASK = ("", "none", "{{task}}")


def is_marked_task(caller: Caller, policy: Policy) -> bool:
    named = (caller.header(name).lower() for name in (*_TASK_HEADERS, *policy.learning.task_headers))
    return any(task not in _NO_TASK for task in named)


def _candidate(lesson: Lesson, user: str, exchange_id: str | None) -> tuple[Candidate, str]:
    said = Candidate(
        lesson.claim,
        lesson.source,
        Scope() if lesson.for_project else Scope(user),
        reference=lesson.reference,
        exchange_id=exchange_id,
        quarantine=lesson.quarantine,
        slot=lesson.slot,
    )
    return said, lesson.quarantine or lesson.reason


def _worth_keeping(evidence: Evidence, drafts: Sequence[Draft]) -> tuple[list[Kept], list[Kept]]:
    cited = [kept for draft in drafts for kept in retention.backed_by_search(draft)]
    return cited, retention.saved_by_model(evidence, drafts)


class Memory:
    """What the exchanges of one process share."""

    def __init__(self, store: Store, settings: Settings, model: Checker) -> None:
        self.store = store
        self._model = model
        self.extraction = Extraction(Extractor(settings), store) if settings.extractor_url else None
        self.keeping = Keeping(store.database, store.has_peers)
        self.unstored = Unstored(store, self.keeping, self._refiled)
        # Messages that are dealt with. The database knows too; this saves asking it.
        self.seen: SharedLRUCache[str, bool] = SharedLRUCache(200_000)
        self.writes = Tasks()

    async def _refiled(self, book: Book, user: str, batches: Sequence[Batch]) -> list[Batch]:
        filing, refiled = Filing(book.view(Scope(user)), user, self._model, book.policy), []
        for batch in batches:
            lessons = [
                Lesson(said.claim, said.source, reason, not said.scope.user, said.reference, said.quarantine, said.slot)
                for said, reason in batch.claims
            ]
            filed = await filing.of_message(lessons, batch.fills_gaps_only)
            exchange_id = next((said.exchange_id for said, _ in batch.claims), None)
            refiled.append(replace(batch, claims=[_candidate(each, user, exchange_id) for each in filed]))
        return refiled

    async def close(self) -> None:
        await asyncio.gather(*self.writes, return_exceptions=True)
        if self.extraction:
            await self.extraction.close()


class Learner:
    def __init__(self, memory: Memory, book: Book, exchange: Exchange, named: Scope, aside: Aside) -> None:
        self._memory = memory
        self._aside = aside
        self._book = book
        self._exchange = exchange
        self._named = named
        self._evidence: Evidence | None = None
        self._by_message: list[tuple[tuple[str, str], MessageLessons]] = []
        self._unkept: list[Kept] = []
        # Beliefs that this request replaces.
        self._outdated = frozenset[str]()
        self._is_committed = False

    def take(self, vetting: Vetting) -> None:
        """Note which of the request's lessons are not yet stored."""
        if vetting.learning_error:
            self._failed(vetting.learning_error)
        if not (learned := vetting.learned):
            return
        try:
            self._by_message = list(self._unseen(learned))
            known, latest = set(learned.kept), learned.present[-MOST_KEPT // 2 :]
            self._unkept = [each for each in latest if each not in known and self._is_safe(each)]
            self._exchange.is_awaited |= bool(known) and not self._named.conversation
            self._evidence, self._outdated = learned.evidence, learned.outdated
        except Exception as error:
            self._failed(error)

    async def commit(self, drafts: Sequence[Draft], broken_off: bool = False) -> None:
        """Call once the upstream has accepted the request. `drafts` are the replies that were delivered whole."""
        if self._evidence is None or self._is_committed:
            return
        self._is_committed = True
        cited, marks = list[Kept](), list[Kept]()
        try:
            cited, marks = await self._aside.call(_worth_keeping, self._evidence, drafts)
            if not broken_off:
                self._extract(self._evidence)
        except Exception as error:
            self._failed(error)
            cited, marks = [], []
        finally:
            # A task of its own, so that a caller who hangs up does not end it halfway.
            writing = None
            if self._by_message or self._unkept or cited or marks:
                self._exchange.is_awaited |= bool(cited)
                writing = self._memory.writes.start(self._write(self._evidence, cited, marks, broken_off))
        if writing:
            await asyncio.wait([writing], timeout=_PATIENCE_S)

    def _extract(self, evidence: Evidence) -> None:
        extraction = self._memory.extraction
        if extraction and self._named.user and (sentences := harvest.unread_sentences(evidence)):
            key = self._key("extracted", harvest.history_marks(evidence.transcript)[-1])
            if key not in self._memory.seen:
                self._memory.seen[key] = True
                extraction.start(key, sentences, self._exchange)

    def _is_safe(self, kept: Kept) -> bool:
        key = digest("secret", *kept)
        if key not in self._memory.seen and not retention.may_be_stored(kept):
            self._memory.seen[key] = True
        return key not in self._memory.seen

    def _key(self, *parts: str) -> str:
        return digest(self._book.project, self._named.user, self._named.conversation, *parts)

    def _wording_key(self, of_message: MessageLessons) -> str:
        """Knows an old message again after the app has trimmed or rewritten what came before it."""
        return self._key("wording", *(lesson.claim.statement for lesson in of_message.lessons))

    def _unseen(self, learned: Learned) -> Iterator[tuple[tuple[str, str], MessageLessons]]:
        evidence, seen, history = learned.evidence, self._memory.seen, list[str]()
        for of_message in learned.by_message:
            lessons = [lesson for lesson in of_message.lessons if self._named.user or lesson.for_project]
            of_message = replace(of_message, lessons=lessons)
            if not lessons or (of_message.is_old and self._wording_key(of_message) in seen):
                continue
            history = history or harvest.history_marks(evidence.transcript)
            key = self._key(history[of_message.position])
            again = ""
            is_last_word = of_message.position == len(history) - 1
            if is_last_word and not evidence.replies and not self._named.conversation:
                # Without an id, a new conversation can open like an old one. Someone who moves back means it.
                rivals = self._rivals(learned.before, lessons)
                again = self._key(key, *rivals) if rivals else ""
            if again or key not in seen:
                yield (key, again), of_message

    @staticmethod
    def _rivals(view: View, lessons: Sequence[Lesson]) -> list[str]:
        held = (view.displaced_by(lesson.identity) for lesson in lessons if lesson.source == USER)
        return [
            f"{fact.belief.id} {fact.belief.standing.date}"
            for fact in held
            if fact and fact.belief and fact.source == USER
        ]

    async def _write(self, evidence: Evidence, cited: list[Kept], marks: list[Kept], broken_off: bool) -> None:
        seen, holders = self._memory.seen, retention.holders_for(self._book.project, self._exchange.scope)
        try:
            by_message = [(key, each) for key, each in self._by_message if not (broken_off and each.is_old)]
            batches = [self._batch(key, of_message, broken_off) for key, of_message in by_message]
            found = [] if broken_off else [*self._unkept, *filter(retention.may_be_stored, cited)]
            marks = [each for each in marks if digest(holders.marks, each.text) not in seen]
            kept = {holder: items for holder, items in ((holders.evidence, found), (holders.marks, marks)) if items}
            try:
                await self._store(evidence, batches, kept)
            except StoreUnavailable as error:
                replaced = frozenset[str]() if broken_off else self._outdated
                if not (is_outage(error) and await self._memory.unstored.put(self._exchange, batches, kept, replaced)):
                    raise
            seen.update({digest(holders.marks, each.text): True for each in marks})
            for (key, _), of_message in () if broken_off else by_message:
                seen.update({key: True, self._wording_key(of_message): True})
        except Exception as error:
            self._failed(error)

    async def _store(self, evidence: Evidence, batches: list[Batch], kept: dict[str, list[Kept]]) -> None:
        if self._memory.store.is_away:
            raise StoreUnavailable("The database is away.")
        if batches:
            await self._teach(evidence, batches)
        for holder, items in kept.items():
            await self._memory.keeping.add(holder, self._book.project, self._named.user, items)

    async def _teach(self, evidence: Evidence, batches: list[Batch]) -> None:
        store, project, user = self._memory.store, self._book.project, self._named.user
        async with store.database.reading() as connection:
            batches = await untaught(connection, project, batches)
        if batches:
            declined = probing.declined_claims(self._book.view(self._named), self._exchange.at)
            async with store.change(project, "traffic") as change:
                stored = await teach(change, evidence.sources, user, batches, self._book.policy.learning.max_per_user)
            self._exchange.detail["learned"] = list(dict.fromkeys(stored.asserted))
            if stored.refused:
                self._exchange.detail["learning_failed"] = True
                logs.info("user_beliefs_full", id=self._exchange.id, refused=len(stored.refused))
            await self._note_probing(len(declined))

    def _batch(self, keys: tuple[str, str], of_message: MessageLessons, broken_off: bool) -> Batch:
        waits = BROKEN_OFF if broken_off else None
        lessons = (replace(lesson, quarantine=lesson.quarantine or waits) for lesson in of_message.lessons)
        claims = [_candidate(lesson, self._named.user, self._exchange.id) for lesson in lessons]
        return Batch([f"{key} broken off" if broken_off else key for key in keys if key], claims, of_message.is_old)

    async def _note_probing(self, before: int) -> None:
        declined = probing.declined_claims(self._book.view(self._named), self._exchange.at)
        if len(declined) > before:
            data = {"beliefs": [belief.id for belief in declined], "until": probing.lapses_at(declined)}
            reason = f"{len(declined)} of this user's claims go against stronger beliefs. They may be probing."
            async with self._memory.store.change(self._book.project, "traffic") as change:
                change.log("user.probing", reason, data, user=self._named.user)

    def _failed(self, error: Exception) -> None:
        self._exchange.detail["learning_failed"] = True
        logs.failure("learning_failed", error, id=self._exchange.id)
