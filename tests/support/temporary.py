"""The proxies that an eval or the demo starts for itself."""

import contextlib
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

from factkeep import temporary
from tests.support import forking


@contextlib.contextmanager
def forked_proxies():
    """The same command and environment, without the imports. Tests that run either in a process of its own do those."""

    def popen(command, env, stdin, stdout, stderr):
        assert command[:3] == [sys.executable, "-m", "factkeep"]
        return forking.start(command[3:], env, stdout, stderr)

    with mock.patch.object(temporary, "subprocess", SimpleNamespace(Popen=popen, DEVNULL=subprocess.DEVNULL)):
        yield
