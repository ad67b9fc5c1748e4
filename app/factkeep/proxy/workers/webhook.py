"""Reports holds, decisions and blocks to the operator's endpoint, signed as Standard Webhooks describes."""

import asyncio
import base64
import contextlib
import hmac
import time
from datetime import UTC, datetime
from typing import Any

import httpx

from factkeep import logs
from factkeep.errors import StartupError
from factkeep.forward_proxy import http_client
from factkeep.settings import Settings
from factkeep.store.db.database import new_id
from factkeep.wire import codec

_PAUSES_S = (0, 0.5, 2, 10, 60, 300, 1800)
_MOST_WAITING = 10_000
_TIMEOUT_S = 10
_LAST_CHANCE_S = 3


class Webhook:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.webhook_url
        self._key = _signing_key(settings) if self._url else b""
        self._client = http_client(self._url, timeout=_TIMEOUT_S) if self._url else None
        self._sending = asyncio.Semaphore(8)
        # With the project and the user that each is about.
        self.waiting: dict[asyncio.Task[None], tuple[str, object]] = {}

    def report(self, kind: str, project: str, data: dict[str, Any]) -> None:
        """Returns at once. The message is sent, and sent again if need be, in the background."""
        if self._client is None:
            return
        if len(self.waiting) >= _MOST_WAITING:
            logs.info("webhook_dropped", kind=kind)
            return
        body = codec.dumps({"type": kind, "timestamp": datetime.now(UTC), "project": project, "data": data})
        task = asyncio.create_task(self._deliver(self._client, new_id("msg"), body))
        self.waiting[task] = (project, data.get("user"))
        task.add_done_callback(self.waiting.pop)

    def forget(self, project: str, user: str) -> None:
        for task, about in self.waiting.items():
            if about == (project, user):
                task.cancel()

    async def close(self) -> None:
        if self.waiting:
            _, unsent = await asyncio.wait(self.waiting, timeout=_LAST_CHANCE_S)
            for task in unsent:
                task.cancel()
            if unsent:
                logs.info("webhook_dropped_at_shutdown", count=len(unsent))
        if self._client:
            await self._client.aclose()

    async def _deliver(self, client: httpx.AsyncClient, message_id: str, body: bytes) -> None:
        for pause_s in _PAUSES_S:
            await asyncio.sleep(pause_s)
            async with self._sending:
                headers = self._headers(message_id, body)
                with contextlib.suppress(httpx.HTTPError):
                    async with client.stream("POST", str(self._url), content=body, headers=headers) as answer:
                        if answer.is_success:
                            return
        logs.info("webhook_gave_up", id=message_id)

    def _headers(self, message_id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{message_id}.{now}.".encode() + body, "sha256"))
        return {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{signature.decode()}",
        }


def _signing_key(settings: Settings) -> bytes:
    if settings.webhook_secret is None:
        raise StartupError("FACTKEEP_WEBHOOK_URL needs FACTKEEP_WEBHOOK_SECRET, which signs each message.")
    secret = settings.webhook_secret.get_secret_value()
    try:
        return base64.b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()
    except ValueError:
        raise StartupError("A FACTKEEP_WEBHOOK_SECRET that starts with whsec_ must go on in base64.") from None
