"""Starts the `factkeep` command from a process that has imported it already, which is most of what a start costs."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = "import factkeep.__main__"

_context = multiprocessing.get_context("forkserver")
# The first is found only in a run from the repository's root.
_context.set_forkserver_preload(["tests.support.preloaded", "factkeep.cli", "factkeep.main"])


def _read_on_import(variables):
    return {name: value for name, value in variables.items() if name.startswith(("PYTHON", "HF_", "SSL_", "TMPDIR"))}


_AT_FIRST = _read_on_import(os.environ)


def _may_fork(variables):
    """Not outside pytest, nor where a test has set a variable that Python or a library reads as it is imported."""
    return "PYTEST_CURRENT_TEST" in variables and _read_on_import(variables) == _AT_FIRST


def start(arguments, variables, stdout, stderr, script=COMMAND, python=None):
    """The command, or another script, writing to these open files. A Python that is named starts from nothing."""
    arguments = list(map(str, arguments))
    if not python and _may_fork(variables):
        return _Forked(script, arguments, variables, (stdout.name, stderr.name))
    program = ["-m", "factkeep"] if script == COMMAND else ["-c", script]
    return subprocess.Popen(
        [python or sys.executable, *program, *arguments], env=variables, stdout=stdout, stderr=stderr
    )


def run(arguments, variables, script=COMMAND):
    """To its end, as `subprocess.run` would."""
    with tempfile.NamedTemporaryFile() as stdout, tempfile.NamedTemporaryFile() as stderr:
        process = start(arguments, variables, stdout, stderr, script)
        try:
            code = process.wait(300)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, code, *(Path(each.name).read_text() for each in (stdout, stderr)))


def _run(script, arguments, variables, outputs):
    os.environ.clear()
    os.environ.update(variables)
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv[1:] = arguments
    exec(script, {"__name__": "__main__"})


class _Forked(_context.Process):
    """With as much of `Popen` as the tests use."""

    def __init__(self, *arguments):
        super().__init__(target=_run, args=arguments)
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
