"""The record as a running server keeps it."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import quote

import httpx

from factkeep.cli.options import present
from factkeep.errors import FactkeepError
from factkeep.wire.codec import Json

_SILENCE_S = 600


class Remote:
    def __init__(self, address: str, token: str, project: str) -> None:
        # People paste the base URL that their app uses.
        address = address.rstrip("/").removesuffix("/v1")
        self._address = address if "://" in address else f"http://{address}"
        self._beliefs = f"{self._address}/admin/v1/projects/{quote(project, safe='')}/beliefs"
        headers = {b"Authorization": f"Bearer {token}".encode(), b"X-Factkeep-Actor": b"cli"}
        self._client = httpx.AsyncClient(
            headers=headers, timeout=httpx.Timeout(_SILENCE_S, connect=10), trust_env=False
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def import_file(self, data: bytes, asked: Json, progress: Callable[[str, int, int], None]) -> Json:
        accept = {"Accept": "application/x-ndjson"}
        async with self._calling("POST", "/import", asked, content=data, headers=accept) as response:
            unread = b""
            async for piece in response.aiter_bytes():
                *lines, unread = (unread + piece).split(b"\n")
                for event in map(json.loads, lines):
                    if "error" in event:
                        raise FactkeepError(event["error"]["message"])
                    if "report" in event:
                        return dict(event["report"])
                    progress(*(event["progress"][name] for name in ("stage", "done", "total")))
        raise FactkeepError("The server did not say how the import ended. It is safe to run it again.")

    async def export(self, form: str, user: str | None, status: str | None) -> bytes:
        async with self._calling("GET", "/export", {"format": form, "user": user, "status": status}) as response:
            return await response.aread()

    async def page(self, cursor: str | None, limit: int, **wanted: str | None) -> tuple[list[Json], str | None]:
        found = await self._json("GET", "", {"cursor": cursor, "limit": limit, **wanted})
        return found["data"], found["next"]

    async def show(self, belief: str) -> tuple[Json, list[Json]]:
        path = f"/{quote(belief, safe='')}"
        history = await self._json("GET", f"{path}/history", {"order": "newest"})
        return await self._json("GET", path, {}), history["data"][::-1]

    async def add(self, fields: Json) -> Json:
        return await self._json("POST", "", {}, content=json.dumps(fields))

    async def retract(self, belief: str, reason: str) -> Json:
        return await self._json(
            "POST", f"/{quote(belief, safe='')}/retract", {}, content=json.dumps({"reason": reason})
        )

    async def _json(self, method: str, path: str, query: Json, **options: Any) -> Json:
        async with self._calling(method, path, query, **options) as response:
            return dict(json.loads(await response.aread()))

    @contextlib.asynccontextmanager
    async def _calling(self, method: str, path: str, query: Json, **options: Any) -> AsyncIterator[httpx.Response]:
        try:
            async with self._client.stream(method, self._beliefs + path, params=present(query), **options) as response:
                if not response.is_success:
                    message = json.loads(await response.aread())["error"]["message"]
                    elsewhere = f" If {self._address} is another server than you meant, give --port or --url."
                    raise FactkeepError(message + (elsewhere if response.status_code == 401 else ""))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise FactkeepError(
                f"No server answers at {self._address} ({error}). Start one, or give --data-dir alone."
            ) from None
        except httpx.HTTPError as error:
            raise FactkeepError(
                f"The connection to {self._address} failed ({type(error).__name__}), so the outcome is not known."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise FactkeepError(f"What answers at {self._address} is not Factkeep. Give --url or --data-dir.") from None
