"""Two replicas on PostgreSQL and Redis under mixed load, while each part is killed or frozen in turn.

Run from a checkout with the test tools installed: python -m benchmarks.faults. It exits with 1 if a promise is broken.
"""

import argparse
import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.fault_load import PROJECTS, USERS, VISITOR, Load
from tests.support.server import environment, free_port, serve
from tests.support.services import Redis, answers, eventually, run_sql, running_postgres

_PROMISES = (
    "acknowledged write lost",
    "acknowledged lesson lost",
    "record lost or changed",
    "unchecked reply recorded as passed",
    "crossed projects or users",
    "wrong reply let through",
    "honest reply changed",
    "correction not in force",
    "unexpected status",
    "request hung",
    "ledger verify failed",
)


class Fleet:
    def __init__(self, stack: contextlib.ExitStack, folder: Path) -> None:
        self.stack, self.folder, self.upstream_port = stack, folder, free_port()
        self.postgres = stack.enter_context(running_postgres())
        self.database = self.postgres.new_database()
        self.redis = Redis(folder)
        self.redis.start()
        stack.callback(self.redis.stop)
        self.start_upstream()
        self.replicas: dict[int, subprocess.Popen[bytes]] = {}
        self.load = Load(["", ""])
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(self.start_replica, range(2)))

    def start_upstream(self) -> None:
        command = [sys.executable, "-m", "benchmarks.parrot", str(self.upstream_port)]
        self.upstream = self.stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.stack.callback(self.upstream.kill)
        eventually(lambda: answers(self.upstream_port))

    def start_replica(self, number: int) -> None:
        folder, upstream = self.folder / f"replica-{number}", f"http://127.0.0.1:{self.upstream_port}/v1"
        folder.mkdir(exist_ok=True)
        server = self.stack.enter_context(serve(upstream, folder, database_url=self.database, redis_url=self.redis.url))
        self.replicas[number], self.load.urls[number] = server.process, server.url

    def cause_faults(self, seconds: float) -> None:
        def lasting(name: str) -> None:
            self.load.phase = name
            print(name, flush=True)
            time.sleep(seconds)

        lasting("calm")
        for number, name in enumerate(("replica, kill -9", "replica, SIGTERM")):
            self.load.phase = name
            (self.replicas[number].terminate if number else self.replicas[number].kill)()
            lasting(name)
            self.replicas[number].wait()
            self.start_replica(number)
        self.redis.stop()
        lasting("Redis killed")
        self.redis.start()
        lasting("Redis back")
        with self.redis.hanging():
            lasting("Redis frozen")
        self.load.phase = "upstream killed"
        self.upstream.kill()
        lasting("upstream killed")
        self.start_upstream()
        self.load.epoch += 1
        with self.postgres.hanging():
            lasting("PostgreSQL frozen")
        lasting("PostgreSQL thawed")
        with self.postgres.down():
            lasting("PostgreSQL killed")
            self.replicas[0].kill()
            lasting("and a replica, kill -9")
        self.load.phase = "draining"
        self.start_replica(0)
        lasting("draining")
        self.load.epoch += 1
        lasting("calm again")

    def is_drained(self) -> bool:
        return not any(run_sql(spool, "SELECT 1 FROM entries") for spool in self.folder.glob("*/data/spool.db"))


def audit(load: Load, database: str) -> int:
    """Adds to the load's faults. Returns how many passed exchanges have no record, which kill -9 may cause."""
    numbers, faults = {name: str(number) for number, name in PROJECTS.items()}, load.faults

    def is_theirs(figure: str, project: str, user: str) -> bool:
        owner = next((number for number, name in USERS.items() if name == user), VISITOR if user else 0)
        return figure[:2] in (f"{project}0", f"{project}{owner}")

    beliefs, lockers = run_sql(database, "SELECT * FROM beliefs"), {}
    faults["acknowledged write lost"] += set(load.posted) - {row["id"] for row in beliefs if row["status"] == "current"}
    for row in beliefs:
        for figure in re.findall(r"\b\d{8}\b", row["statement"]):
            if not is_theirs(figure, numbers[row["project"]], row["user_name"]):
                faults["crossed projects or users"].append(row["id"])
            if row["status"] == "current":
                lockers[int(numbers[row["project"]]), row["user_name"]] = figure
    # A later number may stand, whose acknowledgement was cut off.
    faults["acknowledged lesson lost"] += [each for who, each in load.taught.items() if lockers.get(who, "") < each]

    records = {row["id"]: row for row in run_sql(database, "SELECT id, project, user_name, verdict FROM exchanges")}
    unrecorded = 0
    for told in load.exchanges:
        record = records.get(told.id)
        is_crossed = record and (record["project"], record["user_name"]) != (PROJECTS[told.project], told.user)
        if is_crossed or not all(is_theirs(figure, str(told.project), told.user) for figure in told.seen):
            faults["crossed projects or users"].append(told.id)
        if record is None and told.may_pass and told.verdict in (None, "passed"):
            unrecorded += 1
        elif record is None or told.verdict not in (None, record["verdict"]):
            faults["record lost or changed"].append(told.id)
        elif record["verdict"] == "passed" and not told.may_pass:
            faults["unchecked reply recorded as passed"].append(told.id)
    verify = [sys.executable, "-m", "factkeep", "ledger", "verify"]
    if subprocess.run(verify, env=environment(database_url=database), check=False).returncode:
        faults["ledger verify failed"].append("see above")
    return unrecorded


def report(load: Load, unrecorded: int) -> None:
    columns = ("answered", "failed", "unreachable", "written", "refused")
    print(f"\n{'':24}", *(f"{name:>11}" for name in (*columns, "slowest s")))
    for phase, counts in load.counts.items():
        print(f"{phase:24}", *(f"{counts[name]:11}" for name in columns), f"{load.slowest_s[phase]:11.1f}")
    print(
        f"\n{len(load.exchanges)} exchanges, {len(load.posted)} admin writes, {len(load.taught)} users who taught, "
        f"{load.corrections} corrections read on the other replica.\n"
        f"{unrecorded} passed exchanges were still waiting for their batch at a kill -9.\n"
    )
    for promise in _PROMISES:
        print(f"{len(load.faults[promise]):5}  {promise}", *load.faults[promise][:3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long each fault lasts")
    seconds = parser.parse_args().seconds
    # PostgreSQL detaches itself, and would outlive a run that is ended without cleaning up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        fleet = Fleet(stack, Path(folder))
        load = fleet.load
        load.set_up()
        with ThreadPoolExecutor(1 + len(PROJECTS) * len(USERS)) as pool:
            callers = [pool.submit(load.talk, project, user) for project in PROJECTS for user in USERS]
            callers.append(pool.submit(load.operate))
            try:
                fleet.cause_faults(seconds)
            finally:
                load.over.set()
        for caller in callers:
            caller.result()
        eventually(fleet.is_drained, patience_s=300)
        for replica in fleet.replicas.values():
            replica.terminate()
            replica.wait()
        report(load, audit(load, fleet.database))
    if any(load.faults.values()) or not (load.posted and load.corrections):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
