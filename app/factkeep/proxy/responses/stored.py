"""The routes that read or change a history kept upstream. What was withheld once stays withheld."""

from urllib.parse import parse_qs

from factkeep.errors import BadRequest, NotFound, UpstreamFailed
from factkeep.evidence.book import Book
from factkeep.learning.secrets import holds_secret
from factkeep.proxy.caller import JSON, Caller
from factkeep.proxy.paths import Route
from factkeep.proxy.services import Services
from factkeep.proxy.upstream import returned_headers
from factkeep.store.conversations import threads
from factkeep.store.conversations.threads import Entry
from factkeep.wire import codec
from factkeep.wire.bodies import read_body
from factkeep.wire.codec import Json
from factkeep.wire.content import objects, string
from factkeep.wire.responses import turns
from factkeep.wire.responses.items import is_unread, messages_in
from factkeep.wire.responses.own_items import own_id


class Stored:
    def __init__(self, services: Services, caller: Caller, book: Book, route: Route, user: str) -> None:
        self._services, self._caller, self._route, self._user = services, caller, route, user
        self._database, self._project = services.store.database, book.project
        self._keeps_text = book.policy.learning.enabled
        self._kind, self._id, self._part = (*codec.storable(route.operation).split("/")[1:], "", "")[:3]
        self._entry: Entry | None = None

    async def is_known(self) -> bool:
        """A request that names no user speaks for the whole project: the SDKs send none on these routes."""
        if not self._id:
            return self._caller.method == "POST"
        self._entry = entry = (await self._entries([self._id])).get(self._id)
        if entry and self._part and self._kind == "responses":
            # A list reaches back to the first turn, so Factkeep must still know what it withheld from there on.
            return entry.thread in await self._entries([entry.thread])
        return bool(entry and entry.thread)

    async def is_others(self) -> bool:
        return bool(await threads.entries(self._database, self._project, None, [self._id]))

    def not_found(self) -> NotFound:
        return NotFound(
            f"Factkeep has no record of {self._id[:100]!r} for this project and user, so it cannot say what was "
            "withheld from it. It keeps that for the policy's retention_days, unless 'store' was false."
        )

    async def serve(self) -> None:
        caller, services, turn = self._caller, self._services, self._entry.document if self._entry else {}
        if parse_qs(caller.query).get(b"stream", [b"false"]) != [b"false"]:
            raise BadRequest("Factkeep cannot stream a stored response. Fetch it whole.", param="stream")
        sent = await caller.body(services.settings.max_body_bytes)
        if "own" in turn:
            return await self._serve_own(turn["own"])
        given = objects(read_body(sent, {}).get("items")) if sent else []
        async with caller.present(), services.upstream.send(caller, self._route, sent) as response:
            raw = b"".join([piece async for piece in services.upstream.pieces(response)])
        if response.is_success:
            stored = _object_in(raw)
            await self._follow(stored, given)
            found = await threads.entries(self._database, self._project, None, turns.item_ids(stored))
            notes = {key: entry.document for key, entry in found.items()}
            raw = codec.dumps(turns.as_delivered(stored, notes, turn if caller.method == "GET" else {}))
        return await caller.answer(response.status_code, returned_headers(response, decoded=True), raw)

    async def _serve_own(self, response: Json) -> None:
        if self._caller.method == "DELETE":
            await self._follow({}, [])
            response = {"id": self._id, "object": "response", "deleted": True}
        elif self._part:
            response = {"object": "list", "data": [], "has_more": False}
        await self._caller.answer(200, [JSON], codec.dumps(response))

    async def _follow(self, stored: Json, given: list[Json]) -> None:
        """Keep our copy of the history in step with the upstream's."""
        method, user = self._caller.method, self._entry.user_name if self._entry else self._user
        if method == "DELETE" and not self._part:
            await threads.forget(self._database, self._project, user, self._id)
        elif method == "POST" and (self._part or not self._id):
            thread = self._id or string(stored.get("id"))
            messages = (message for _, message in messages_in(given if self._keeps_text else ()))
            turn = {
                "is_first": not self._id,
                "is_whole": self._keeps_text and not any(map(is_unread, given)),
                "messages": turns.packed(messages, holds_secret),
            }
            key = own_id("add") if self._id else thread
            await threads.save(self._database, self._project, {key: Entry(user, thread, turn)})

    async def _entries(self, ids: list[str]) -> dict[str, Entry]:
        return await threads.entries(self._database, self._project, self._user or None, ids)


def _object_in(raw: bytes) -> Json:
    try:
        return read_body(raw, {})
    except BadRequest:
        raise UpstreamFailed("The upstream's answer is not a JSON object.") from None
