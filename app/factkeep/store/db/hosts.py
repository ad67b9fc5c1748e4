"""Opens a connection to the first host of a PostgreSQL URL that will do."""

import random
import time
from urllib.parse import urlencode

import asyncpg

from factkeep.store.db.postgres_url import Host, PostgresUrl

_TRY_THE_NEXT = (OSError, asyncpg.CannotConnectNowError, asyncpg.TargetServerAttributeNotMatched)
# A host that hangs is tried last for this long. Otherwise each new connection would wait for it first.
_TRIED_LAST_S = 60


class Hosts:
    def __init__(self, url: PostgresUrl) -> None:
        self._url = url
        self._last_until: dict[Host, float] = {}

    async def connect(self) -> asyncpg.Connection:
        url, now = self._url, time.monotonic()
        hosts = random.sample(url.hosts, len(url.hosts)) if url.shuffles_hosts else url.hosts
        ordered = sorted(hosts, key=lambda host: self._last_until.get(host, 0) > now)
        wanted = url.options.get("target_session_attrs", "any")
        kinds = ("standby", "any") if wanted == "prefer-standby" else (wanted,)
        *others, last = ((host, kind) for kind in kinds for host in ordered)
        for host, kind in others:
            try:
                return await self._open(host, kind)
            except _TRY_THE_NEXT:
                continue
        return await self._open(*last)

    async def _open(self, host: Host, kind: str) -> asyncpg.Connection:
        url, (name, port), started = self._url, host, time.monotonic()
        try:
            # The driver reads libpq's options, such as sslmode and sslrootcert, only from a URL.
            connection = await asyncpg.connect(
                f"postgresql://?{urlencode(url.options)}",
                host=name or None,
                port=port,
                timeout=url.timeout_s,
                target_session_attrs=kind,
            )
        except BaseException as error:
            # A wait that the watchdog ends counts as well as one that times out.
            if isinstance(error, TimeoutError) or not isinstance(error, Exception):
                self._last_until[host] = started + _TRIED_LAST_S
            raise
        # The driver has no setting for these, and no public way to its socket.
        link = connection._transport.get_extra_info("socket")
        for option in url.socket_options if isinstance(link.getsockname(), tuple) else ():
            link.setsockopt(*option)
        return connection
