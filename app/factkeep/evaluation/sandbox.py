"""A temporary proxy, as an eval talks to it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import httpx

from factkeep.errors import StartupError
from factkeep.evaluation.cases import Json
from factkeep.temporary import TemporaryProxy, temporary_proxy


class Sandbox:
    def __init__(self, http: httpx.AsyncClient, proxy: TemporaryProxy) -> None:
        self.http = http
        self._proxy = proxy

    async def ready(self) -> None:
        while not await asyncio.to_thread(self._proxy.is_ready):  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def admin(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self._proxy.token}"}
        response = await self.http.request(method, f"/admin/v1/projects/default{path}", json=body, headers=headers)
        if not response.is_success:
            raise StartupError(f"The eval's proxy refused {method} {path}: {response.text[:300]}")
        answer: Json = response.json()
        return answer


@contextlib.asynccontextmanager
async def sandbox(upstream: str, entailment_model: str) -> AsyncIterator[Sandbox]:
    with temporary_proxy("eval", upstream, entailment_model) as proxy:
        # The relay's own limits bound each wait.
        async with httpx.AsyncClient(base_url=proxy.url, timeout=None, trust_env=False) as http:
            yield Sandbox(http, proxy)
