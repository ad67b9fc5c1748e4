import subprocess

from tests.docs.pages import Reader, blocks
from tests.support.server import free_port, watched


def test_the_tutorial_runs_as_it_is_written(upstream, tmp_path):
    (_, install), (_, start), *steps = blocks("docs/tutorial.md")
    # The one step that is left out: the tests' own environment is such an install.
    assert "pip install ." in install
    reader, log = Reader(tmp_path, free_port(), upstream), tmp_path / "server.log"
    assert upstream.url in reader.local(start)
    upstream.says("The restocking fee is $25.")
    with log.open("w") as output:
        command = ["bash", "-c", f"exec {reader.local(start)}"]
        process = subprocess.Popen(command, cwd=tmp_path, env=reader.env, stdout=output, stderr=output)
    with watched(process, reader.port, log):
        reader.follow(steps)
        assert "The restocking fee is $25." in upstream.received[0].body["messages"][0]["content"]
        assert '"mode":"observe"' in reader.shell("admin GET /projects/default/policy")
