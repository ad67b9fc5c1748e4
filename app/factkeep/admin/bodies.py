"""Reads an admin request's body under a size limit, and as JSON whatever its content type says."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from factkeep.errors import FactkeepError
from factkeep.proxy.caller import JSON, Caller, HungUp
from factkeep.settings import MEBIBYTE

LARGEST_BODY = 4 * MEBIBYTE


class JsonBodies:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caller = Caller(scope, receive, send)
        try:
            unread: list[Message] = [{"type": "http.request", "body": await caller.body(LARGEST_BODY)}]
        except HungUp:
            return None
        except FactkeepError as error:
            return await caller.refuse(error)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # `curl -d` labels its body as a form.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        return await self._app({**scope, "headers": [*headers, JSON]}, replay, send)
