"""`factkeep demo`, as a new user runs it."""

import contextlib
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from factkeep.cli import main
from factkeep.demo import scenes
from factkeep.demo.stage import Chat
from tests.support.server import PROJECT, environment
from tests.support.services import eventually
from tests.support.temporary import forked_proxies

# A test run that was started in the background would pass on its deafness to Ctrl-C. `preexec_fn` could mend that too,
# but may deadlock in a process with threads.
START = "import signal, factkeep.cli; signal.signal(signal.SIGINT, signal.default_int_handler); factkeep.cli.main()"


@contextlib.contextmanager
def demo(folder, *flags, **variables):
    """Runs in the empty folder `home`, with `temporary` for its temporary files."""
    for name in ("home", "temporary"):
        (folder / name).mkdir()
    process = subprocess.Popen(
        [sys.executable, "-c", START, "demo", *flags],
        cwd=folder / "home",
        env=environment() | {"TMPDIR": str(folder / "temporary"), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with process:
        try:
            yield process
        finally:
            process.terminate()


def until_console(process):
    shown = ""
    for line in process.stdout:
        shown += line
        if found := re.search(r"(http://127\.0\.0\.1:\d+)/console#token=(\S+)", line):
            return shown, found
    raise AssertionError(shown)


def test_with_no_model_it_plays_leaves_the_console_open_and_keeps_off_the_users_setup(tmp_path, upstream):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    users_own = {
        "FACTKEEP_DATA_DIR": str(tmp_path / "home/data"),
        "FACTKEEP_DATABASE_URL": "not a URL, which would stop a server that read it",
        "FACTKEEP_UPSTREAM": upstream.url,
        "factkeep_judge_url": upstream.url,
    }
    no_hub = {"HF_HUB_CACHE": str(tmp_path / "no-models"), "HF_ENDPOINT": upstream.url}
    with demo(tmp_path, BROWSER=str(browser), **users_own, **no_hub) as process:
        shown, address = until_console(process)
        shown = " ".join(shown.split())
        assert "The upstream is scripted" in shown
        assert "rules alone" in shown
        assert "NOT AS TOLD" not in shown
        assert shown.count("Without Factkeep") == shown.count("With Factkeep") >= 7
        eventually(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip() == address[0])
        with httpx.Client(
            base_url=address[1], headers={"Authorization": f"Bearer {address[2]}"}, trust_env=False
        ) as http:
            assert "text/html" in http.get("/console", follow_redirects=True).raise_for_status().headers["content-type"]
            waiting = ("/disputes", "/approvals?status=pending", "/doubts")
            assert [len(http.get(PROJECT + path).json()["data"]) for path in waiting] == [1, 1, 3]
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            with pytest.raises(httpx.TransportError):
                http.get("/healthz")
    assert [*(tmp_path / "home").iterdir(), *(tmp_path / "temporary").glob("factkeep*"), *upstream.received] == []


def test_with_the_model_every_fault_is_caught(tmp_path):
    with demo(tmp_path, "--model", "english", "--exit") as process:
        shown = process.stdout.read()
        assert process.wait() == 0, shown
    assert "unchecked" not in shown.lower()
    assert "#token=" not in shown


def test_a_verdict_other_than_the_storys_is_said_and_fails_the_demo(monkeypatch):
    def untrue(stage):
        chat = Chat(stage, "ada", "greeting")
        chat.user("Hello.")
        chat.faulty("Hello to you.", "blocked")
        stage.admin("GET", "/beliefs/m999")

    monkeypatch.setattr(scenes, "SCENES", [("An untrue story", untrue)])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with forked_proxies():
        result = CliRunner().invoke(main, ["demo", "--model", "none", "--exit"])
    assert result.exit_code == 1
    assert re.search(r"With Factkeep +PASSED", result.output)
    assert re.search(r"NOT AS TOLD +The verdict should be 'blocked', but is 'passed'", result.output)
    assert re.search(r"NOT AS TOLD +The scene broke off", result.output)


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        demo(tmp_path, "--model", "none", "--exit", "--port", str(taken.getsockname()[1])) as process,
    ):
        shown = process.stdout.read()
        assert process.wait() == 1
    assert "Cannot listen on" in shown
    assert "Traceback" not in shown
