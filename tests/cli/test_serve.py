import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from factkeep.cli import main
from factkeep.inference import catalogue
from factkeep.settings import Settings
from tests.support import forking
from tests.support.server import PROJECT, TOKEN, environment, free_port, serve
from tests.support.services import run_sql

QUESTION = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}]}


@pytest.fixture
def refusal(upstream, tmp_path):
    """What `factkeep serve` says as it fails to start."""

    def run(*flags, variables=(), **settings):
        settings = {
            "upstream": upstream.url,
            "port": free_port(),
            "data_dir": tmp_path / "data",
            "model": "none",
        } | settings
        ended = forking.run(["serve", *flags], environment(**settings) | dict(variables))
        assert ended.returncode in (1, 2)
        assert "Traceback" not in ended.stderr
        assert "Base URL" not in ended.stdout
        return ended.stderr

    return run


def test_the_first_start_makes_a_private_token_and_prints_a_step_that_works(upstream, tmp_path):
    folder = tmp_path / "with a space"
    (folder / "data").mkdir(0o755, parents=True)
    with serve(upstream.url, folder, admin_token=None) as server:
        said, token = server.log.read_text(), (folder / "data/admin-token").read_text().strip()
        assert f"{server.url}/v1" in said
        assert str(folder / "data/admin-token") in said
        assert token not in said
        assert {path.stat().st_mode & 0o777 for path in (folder / "data").iterdir()} == {0o600}
        if not shutil.which("curl"):
            pytest.skip("needs curl")
        step = re.search(r"curl .*?}'", said, re.S)[0]
        pasted = subprocess.run(step, shell=True, capture_output=True, env=os.environ | {"no_proxy": "*"}, check=True)
        assert json.loads(pasted.stdout)["status"] == "current"
    with serve(upstream.url, folder, admin_token=None) as server:
        assert server.http.get(f"{PROJECT}/beliefs/m101", headers={"Authorization": f"Bearer {token}"}).is_success


@pytest.mark.parametrize(("flags", "status"), [((), 401), (("--open-access",), 200)])
def test_beyond_loopback_callers_are_admitted_only_with_open_access(upstream, tmp_path, flags, status):
    with serve(upstream.url, tmp_path, "--host", "0.0.0.0", *flags) as server:
        assert server.http.post("/v1/chat/completions", json=QUESTION).status_code == status
        assert bool(upstream.received) == bool(flags)
        assert ("--open-access" in server.log.read_text()) != bool(flags)
        assert server.admin("GET", "/policy").is_success


def test_a_flag_outranks_its_variable_and_a_token_may_end_in_a_newline(upstream, tmp_path):
    with serve(upstream.url, tmp_path, "--user", "flag", user="variable", admin_token=f"{TOKEN}\n") as server:
        assert server.chat("Hello.").exchange["user"] == "flag"
        assert not (tmp_path / "data/admin-token").exists()


def test_a_local_model_folder_works_with_no_hub(upstream, tmp_path, monkeypatch):
    for name, path in catalogue.fetch("english").items():
        (tmp_path / name).symlink_to(path)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    upstream.says("The museum does not allow photography.")
    with serve(upstream.url, tmp_path, "--model", str(tmp_path)) as server:
        server.believe("The museum allows photography.")
        reply = server.chat("Does the museum allow photography?")
        assert (reply.checks, reply.exchange["unchecked"]) == (["contradiction"], [])


def hub(address, folder):
    return {"HF_ENDPOINT": address, "HF_HOME": str(folder), "HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "0"}


def test_with_no_route_to_the_hub_it_names_the_ways_out_without_retrying(refusal, tmp_path):
    said = refusal(model="english", variables=hub(f"http://127.0.0.1:{free_port()}", tmp_path / "hub"))
    assert "--model FOLDER" in said
    assert "--model none" in said
    assert "Retry" not in said


def test_a_model_that_cannot_load_stops_the_start_even_with_workers(refusal, tmp_path):
    assert "has no config.json" in refusal("--model", str(tmp_path))
    for name in catalogue.FILES:
        (tmp_path / name).write_text("damaged")
    assert "cannot be read" in refusal("--model", str(tmp_path), "--workers", "2")


def test_a_port_in_use_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --host or --port" in refusal(port=taken.getsockname()[1])


def test_a_data_folder_that_cannot_be_made_is_named(refusal, tmp_path):
    (tmp_path / "data").touch()
    assert "Choose another --data-dir" in refusal()


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_database_that_cannot_be_opened_is_named_without_its_password(refusal, scheme):
    said = refusal(database_url=f"{scheme}://me:hunter2@127.0.0.1:{free_port()}/db?application_name=factkeep")
    assert "FACTKEEP_DATABASE_URL" in said
    assert "hunter2" not in said


def test_a_bad_option_or_proxy_stops_the_start_and_is_named(refusal):
    said = refusal(redis_url=f"redis://:hunter2@127.0.0.1:{free_port()}/0?pool_size=5")
    assert ("FACTKEEP_REDIS_URL, pool_size" in said, "hunter2" in said) == (True, False)
    socks = {"all_proxy": f"socks5://127.0.0.1:{free_port()}", "http_proxy": "", "no_proxy": ""}
    assert "ALL_PROXY" in refusal(variables=socks)


def test_a_store_from_a_newer_release_is_left_alone(refusal, tmp_path):
    (tmp_path / "data").mkdir()
    database = tmp_path / "data/factkeep.db"
    run_sql(database, "CREATE TABLE factkeep_version AS SELECT '9999' AS version_num")
    assert "newer Factkeep" in refusal()
    assert run_sql(database, "SELECT name FROM sqlite_master") == [{"name": "factkeep_version"}]


@pytest.mark.parametrize(
    ("flags", "variables", "named"),
    [(["--port", "http"], {}, "--port:"), ([], {"FACTKEEP_WORKERS": "0"}, "FACTKEEP_WORKERS:")],
)
def test_a_bad_setting_is_named_the_way_it_was_given(flags, variables, named):
    result = CliRunner().invoke(main, ["serve", "--upstream", "http://127.0.0.1:9/v1", *flags], env=variables)
    assert (result.exit_code, named in result.output) == (2, True)


def test_the_settings_reference_lists_every_setting_as_it_is():
    flags = {option.name: option.opts[0] for option in main.commands["serve"].params}
    expected = [
        f"| `FACTKEEP_{name.upper()}` | {f'`{flags[name]}`' if name in flags else ''} "
        f"| {'' if field.default is None else f'`{field.default}`'} | {field.description} |"
        for name, field in Settings.model_fields.items()
    ]
    page = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    listed = [line for line in page.splitlines() if line.startswith("| `FACTKEEP_")]
    assert listed == expected, "docs/operations.md should have these rows:\n" + "\n".join(expected)
