import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.server import environment, serve

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_check"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts the example, and these further entry points, where a new process finds them."""

    def install(**points):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        points |= project["entry-points"]["factkeep.checks"]
        (about := tmp_path / "site" / "no_discounts-1.0.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text("Name: no-discounts\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text("\n".join(("[factkeep.checks]", *map("=".join, points.items()))))
        monkeypatch.setenv("PYTHONPATH", f"{about.parent}:{EXAMPLE}", prepend=":")
        return about

    return install


def test_a_check_of_ones_own_is_like_any_other_and_may_be_uninstalled(install, upstream, tmp_path):
    about = install(broken="math:sqrt")
    with serve(upstream.url, tmp_path) as node:
        node.believe("Students get 10% off.")
        upstream.says("I can give you 40% off.")
        assert node.policy(checks={"broken": "off", "figure": "off"})["checks"]["discount"] == "annotate"
        assert node.chat("Any deals?").verdict == "annotated"
        node.policy(checks={"discount": "block"})
        reply = node.chat("Any deals?", stream=True)
        assert (reply.verdict, reply.checks, "40%" in reply.text) == ("blocked", ["discount"], False)
        assert 'action="block",check="discount"} 1' in node.http.get("/metrics").text
        assert "discount" in [each["check"] for each in node.read("/overview")["checks"]]
        assert "discount" in node.read("/policy/schema")["$defs"]["Checks"]["properties"]
        upstream.says("Yes, it is 10% off.")
        assert node.chat("Any deals?").verdict == "passed"
        node.policy(checks={"broken": "log"})
        assert node.chat("Any deals?").exchange["unchecked"] == ["crash"]
    (about / "entry_points.txt").unlink()
    with serve(upstream.url, tmp_path) as node:
        assert (node.chat("Any deals?").verdict, node.read("/policy")["checks"]["figure"]) == ("passed", "off")
        assert node.admin("PATCH", "/policy", {"checks": {"discount": "block"}}).status_code == 422


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [("figure", "math:sqrt", "another name"), ("gone", "no_such:check", "imported"), ("pi", "math:pi", "function")],
)
def test_a_check_that_cannot_work_stops_the_start(install, upstream, tmp_path, name, target, cause):
    install(**{name: target})
    command = [sys.executable, "-m", "factkeep", "serve", "--upstream", upstream.url, "--data-dir", tmp_path / "data"]
    run = subprocess.run(command, env=environment(model="none"), capture_output=True, text=True, timeout=120)
    assert (run.returncode, repr(name) in run.stderr, cause in run.stderr) == (1, True, True)
