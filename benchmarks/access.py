"""What admission costs, and how soon a revocation by one server holds on another: `python -m benchmarks.access`."""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from factkeep.proxy.auth.authenticate import Authenticator
from factkeep.proxy.caller import Caller
from factkeep.proxy.paths import classify
from factkeep.settings import Settings
from factkeep.store.access.directory import Directory
from factkeep.store.store import Store
from tests.support.server import serve
from tests.support.services import running_postgres
from tests.support.tenants import Project, ask
from tests.support.upstream import Upstream

PATH = "/v1/chat/completions"


def revocation_ms(project: Project, other: object, pause_s: float) -> float:
    key_id, secret = project.key()
    ask(other, secret).raise_for_status()
    time.sleep(pause_s)
    project.admin("DELETE", f"/keys/{key_id}").raise_for_status()
    acknowledged = time.perf_counter()
    while ask(other, secret).status_code != 401:
        time.sleep(0.005)
    return (time.perf_counter() - acknowledged) * 1000


async def admission_us(settings: Settings, secret: str, rounds: int = 50_000) -> float:
    async with contextlib.aclosing(Store(settings)) as store:
        directory = Directory(store.database, settings)
        door, route, book = Authenticator(directory, settings), classify("POST", PATH, b""), await store.book("default")
        scope = {"method": "POST", "path": PATH, "raw_path": b"", "query_string": b""}
        caller = Caller({**scope, "headers": [(b"authorization", f"Bearer {secret}".encode())]}, None, None)
        async with directory.running():
            started = time.process_time()
            for _ in range(rounds):
                caller.admission = await door.admit(caller)
                await door.permit(caller, route)
                caller.admission.applied_to(book)
            return (time.process_time() - started) / rounds * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revocations", type=int, default=50)
    count = parser.parse_args().revocations
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(running_postgres()).new_database()
        upstream = stack.enter_context(contextlib.closing(Upstream()))
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        first, second = (stack.enter_context(serve(upstream.url, each, database_url=url)) for each in folders)
        project = Project(first)
        # The pauses spread the revocations over the other server's polling period.
        delays = [revocation_ms(project, second, 0.3 * at / count) for at in range(count)]
        print(f"Revocation on another replica: median {statistics.median(delays):.0f} ms, most {max(delays):.0f} ms")
        settings = Settings(upstream=upstream.url, database_url=url, data_dir=folders[0], redis_url=None)
        _, secret = project.key(policy={"mode": "observe"}, requests_per_minute=10**9)
        cost = asyncio.run(admission_us(settings, secret))
        print(f"Admission, with an overlay and a local rate limit: {cost:.1f} µs of CPU")


if __name__ == "__main__":
    main()
