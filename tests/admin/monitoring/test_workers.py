"""Metrics of a server with two workers, whichever of them answers the scrape."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
from prometheus_client.mmap_dict import MmapedDict

from tests.support.metrics import samples_with_store
from tests.support.server import serve
from tests.support.services import eventually

BODY = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}]}


def chat(server, _=None):
    server.http.post("/v1/chat/completions", json=BODY, headers={"Connection": "close"}).raise_for_status()


def served_by_worker(folder):
    """Exchanges by process id, from each worker's own file."""
    return {
        int(file.stem.partition("_")[2]): sum(
            value for key, value, *_ in MmapedDict.read_all_values_from_file(file) if "factkeep_exchanges" in key
        )
        for file in folder.glob("*/counter_*.db")
    }


def test_totals_cover_both_workers_and_outlive_one(upstream, tmp_path, monkeypatch):
    # The workers' files are then in a folder of the test's own.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    upstream.says("Hello.")
    with serve(upstream.url, tmp_path, "--workers", "2") as server, ThreadPoolExecutor(8) as pool:
        sent = 0

        def both_have_served():
            nonlocal sent
            sent += len(list(pool.map(chat, [server] * 8)))
            return sum(map(bool, served_by_worker(tmp_path).values())) == 2

        eventually(both_have_served)
        server.believe("The Pro plan costs $49 per month.")
        expected = {
            ("exchanges_total", "passed"): sent,
            ("added_seconds_count", "chat"): sent,
            # What is read from the database is not counted once for each worker.
            ("belief_changes_total", "asserted"): 1,
            ("beliefs", "current"): 1,
        }

        def is_right(_=None):
            return expected.items() <= samples_with_store(server).items()

        eventually(lambda: all(pool.map(is_right, range(16))))

        worker = next(iter(served_by_worker(tmp_path)))
        (gauges,) = tmp_path.glob(f"*/gauge_livesum_{worker}.db")
        os.kill(worker, signal.SIGKILL)

        def has_no_queues():
            # A connection that the dying worker had accepted is cut.
            with contextlib.suppress(httpx.TransportError):
                assert is_right()
                return not gauges.exists()

        eventually(has_no_queues)
