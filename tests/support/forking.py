"""Starts the `factkeep` command from a process that has imported it already, which is most of what a start costs."""

import multiprocessing
import os
import subprocess

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["factkeep.cli", "factkeep.main", "alembic.command", "uvicorn"])


def _read_on_import(variables):
    return {name: value for name, value in variables.items() if name.startswith(("PYTHON", "HF_", "SSL_", "TMPDIR"))}


_AT_FIRST = _read_on_import(os.environ)


def may_fork(variables):
    """Not outside pytest, nor where a test has set a variable that Python or a library reads as it is imported."""
    return "PYTEST_CURRENT_TEST" in variables and _read_on_import(variables) == _AT_FIRST


def _run(arguments, variables, log):
    from factkeep.cli import main

    os.environ.clear()
    os.environ.update(variables)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    main(arguments)


class Forked(_context.Process):
    """With as much of `Popen` as the tests use."""

    def __init__(self, arguments, variables, log):
        super().__init__(target=_run, args=(arguments, variables, log))
        self.start()

    def poll(self):
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        self.join(timeout)
        if self.exitcode is None:
            raise subprocess.TimeoutExpired("factkeep", timeout)
        return self.exitcode
