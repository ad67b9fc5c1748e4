"""Follows a Responses request to the earlier turns that it names, and keeps its own turn for the next."""

import contextlib

from factkeep.errors import NotFound, StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.learning.secrets import holds_secret
from factkeep.proxy.aside import Aside
from factkeep.store.conversations import threads
from factkeep.store.conversations.threads import Entry
from factkeep.store.store import Store
from factkeep.wire.codec import Json, storable_json
from factkeep.wire.responses import turns
from factkeep.wire.responses.items import is_unread, messages_in
from factkeep.wire.responses.own_items import is_own
from factkeep.wire.responses.reply import Delivery
from factkeep.wire.responses.request import Past, ResponsesRequest


class Thread:
    def __init__(self, store: Store, book: Book, user: str, request: ResponsesRequest, aside: Aside) -> None:
        self._store = store
        self._project, self._user = book.project, user
        self._keeps_text = book.policy.learning.enabled
        self._request = request
        self._aside = aside
        self._root = request.conversation
        # Factkeep's own id for the conversation, where an earlier turn had one.
        self.conversation = ""

    async def resume(self, only_own_ids: bool) -> None:
        """`only_own_ids` is for a caller whose upstream key would also open other people's history."""
        request, database = self._request, self._store.database
        named = [key for key in (request.previous, request.conversation, *request.references) if key]
        known: dict[str, Entry] = {}
        chain: list[Json] = []
        try:
            if named:
                known = await database.promptly(threads.entries(database, self._project, self._user, named))
                self._root = known[request.previous].thread if request.previous in known else self._root
            if self._root:
                chain = self._chain(
                    await database.promptly(threads.turns(database, self._project, self._user, self._root))
                )
        except StoreUnavailable:
            if only_own_ids or is_own(request.previous):
                raise
        if only_own_ids and (foreign := [key for key in named if key not in known]):
            raise NotFound(f"Factkeep has no record of {foreign[0][:100]!r} for this project and user.")
        if named:
            await self._aside.call(self._take, chain, known)
            self._aside.weigh(sum(len(message.text) for message in request.past.messages))

    def _chain(self, found: dict[str, Entry]) -> list[Json]:
        """Oldest first."""
        if self._request.conversation:
            return [entry.document for entry in reversed(found.values())]
        chain, key = list[Json](), self._request.previous
        while key in found:
            chain.append(found.pop(key).document)
            key = chain[-1].get("previous", "")
        return chain[::-1]

    def _take(self, chain: list[Json], known: dict[str, Entry]) -> None:
        request = self._request
        last = next((turn for turn in reversed(chain) if "owed" in turn), {})
        self.conversation = last.get("conversation", "")
        past = Past(
            [message for turn in chain for message in turns.unpacked(turn["messages"])],
            bool(chain) and chain[0]["is_first"] and all(turn["is_whole"] for turn in chain),
            {key: read for key, entry in known.items() if (read := entry.document.get("read"))},
            last.get("upstream_id", request.previous),
            last.get("owed", ()),
        )
        request.resume(past)

    async def save(self, conversation: str, is_broken_off: bool) -> None:
        """Call once the reply is final, and before its end is sent."""
        if found := await self._aside.call(self._entries, conversation, is_broken_off):
            with contextlib.suppress(StoreUnavailable):
                await self._store.database.promptly(threads.save(self._store.database, self._project, found))

    def _entries(self, conversation: str, is_broken_off: bool) -> dict[str, Entry]:
        request = self._request
        # Of two tries, the one that was not ended had nothing delivered.
        ended = next((each for each in reversed(request.deliveries) if each.delivered), None)
        if not request.is_stored or not (ended := ended or next(iter(request.deliveries), None)):
            return {}
        notes = {key: note for each in (*request.deliveries, ended) for key, note in self._notes(each).items()}
        found = {key: Entry(self._user, "", note) for key, note in notes.items()}
        if ended.id and not is_broken_off:
            found[ended.id] = Entry(self._user, self._root or ended.id, self._turn(ended, conversation))
        elif ended.id and ended.delivered != ended.written:
            # It is no turn of the history, but the upstream may still give it to whoever asks by id.
            turn = {"messages": [], "is_first": False, "is_whole": False, "output": list(ended.delivered.values())}
            found[ended.id] = Entry(self._user, ended.id, turn)
        return {key: entry._replace(document=storable_json(entry.document)) for key, entry in found.items()}

    def _notes(self, delivery: Delivery) -> dict[str, Json]:
        return turns.item_notes(delivery, lambda text: self._keeps_text and not holds_secret(text))

    def _turn(self, delivery: Delivery, conversation: str) -> Json:
        request, output = self._request, list(delivery.delivered.values())
        messages = [*request.new_messages, *(message for _, message in messages_in(output))]
        return {
            "previous": request.previous,
            "conversation": conversation,
            "is_first": not (request.previous or request.conversation),
            "is_whole": self._keeps_text and not any(map(is_unread, request.resolved)),
            "messages": turns.packed(messages if self._keeps_text else (), holds_secret),
            **turns.upstream_state(request, delivery),
            **({"output": output} if delivery.delivered != delivery.written else {}),
            **({"own": {**delivery.own, "instructions": None, "output": output}} if delivery.own else {}),
        }
