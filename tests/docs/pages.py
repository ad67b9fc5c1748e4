"""Reads the manual, and does what a page tells its reader to do."""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.support.server import environment

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def blocks(page):
    """The language and the text of each fenced block."""
    return FENCE.findall((ROOT / page).read_text())


def assert_shows(shown, printed):
    """Each line of the page's output was printed, in this order. An ellipsis stands for what the page leaves out."""
    parts = filter(None, map(str.strip, re.split("[\n…]", shown)))
    assert re.search(".*".join(map(re.escape, parts)), printed, re.S), f"The page shows:\n{shown}\nIt was:\n{printed}"


def run_python(code):
    """In this process, so that the library's model is loaded once."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return printed.getvalue()


class Reader:
    """A terminal in `folder`. The page's port and upstream become the test's own."""

    def __init__(self, folder, port, upstream, **settings):
        self.folder, self.port, self.upstream = folder, port, upstream
        (folder / "examples").symlink_to(ROOT / "examples")
        self.env = environment(admin_token=None, port=port, upstream=upstream.url, **settings) | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OPENAI_API_KEY": "caller-key",
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        }

    def local(self, code):
        return code.replace("https://api.openai.com/v1", self.upstream.url).replace(":8484", f":{self.port}")

    def shell(self, code):
        """Stops at a command or an HTTP call that fails. What it exports lasts."""
        (admin,) = (text for _, text in blocks("docs/admin-api.md") if "admin()" in text)
        script = "\n".join(('curl() { command curl --fail "$@"; }', admin, code, "env -0 > .exported"))
        command = ["bash", "-eo", "pipefail", "-c", self.local(script)]
        run = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=300)
        assert run.returncode == 0, f"{code}\n{run.stdout}\n{run.stderr}"
        self.env = dict(each.split("=", 1) for each in (self.folder / ".exported").read_text().split("\0") if each)
        return run.stdout

    def follow(self, steps):
        printed = ""
        for language, text in steps:
            if language == "text":
                assert_shows(text, printed)
            elif language == "python":
                with mock.patch.dict(os.environ, self.env):
                    printed = run_python(self.local(text))
            else:
                assert language == "sh", f"Nothing runs this block:\n{text}"
                printed = self.shell(text)
