"""`factkeep beliefs` and the bulk routes, as an operator uses them."""

import contextlib
import json

import pytest
from click.testing import CliRunner

from factkeep.cli import main
from tests.support.files import SAMPLES, upload
from tests.support.server import PROJECT, TOKEN, free_port, serve
from tests.support.upstream import Upstream

PRICES = str(SAMPLES / "prices.csv")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with contextlib.closing(Upstream()) as upstream, serve(upstream.url, folder) as server:
        server.data_dir = str(folder / "data")
        yield server


def beliefs(*arguments, code=0, input=None, **settings):
    environment = {f"FACTKEEP_{name.upper()}": value for name, value in {"admin_token": TOKEN, **settings}.items()}
    result = CliRunner().invoke(main, ["beliefs", *arguments], input, environment, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stderr if code else result.stdout


@pytest.mark.parametrize("way", ["data folder", "server"])
def test_every_command_works_with_and_without_a_server(way, running, tmp_path):
    at = ("--data-dir", str(tmp_path / "new"))
    if way == "server":
        created = running.http.put("/admin/v1/projects/shop", json={}, headers={"Authorization": f"Bearer {TOKEN}"})
        created.raise_for_status()
        at = ("--url", running.url, "--project", "shop")
    foreseen = beliefs("import", PRICES, "--dry-run", *at)
    assert "The Pro plan has 10 seats." in foreseen and "nothing was changed" in foreseen
    assert not (tmp_path / "new").exists()
    assert "24 added" in beliefs("import", PRICES, "--source", "sheet", "--as-of", "2020-01-31", *at)
    added = json.loads(beliefs("add", "The lobby is \x1b[31mred.", "--json", *at))
    assert "retracted" in beliefs("retract", added["handle"], "--reason", "It is blue.", *at)
    assert "It is blue." in beliefs("show", added["id"], *at)
    assert beliefs("list", "--status", "retracted", *at) == "m125     retracted   The lobby is  [31mred.\n"
    (seats,) = map(json.loads, beliefs("list", "pro", "10 seats", "--json", "--limit", "1", *at).splitlines())
    assert (seats["source"], seats["as_of"], seats["reference"]) == ("sheet", "2020-01-31T00:00:00Z", "prices.csv")
    beliefs("export", str(tmp_path / "all.csv"), *at)
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 25
    refused = beliefs("import", "-", "--name", "t.csv", *at, input="Plan,Price\nPro,#REF!\n,5\n", code=1)
    assert "line 2" in refused and "line 3" in refused
    assert "no belief 'm999'" in beliefs("show", "m999", *at, code=1)
    assert "no project named 'none'" in beliefs("list", *at, "--project", "none", code=1)


def test_with_no_flags_it_finds_the_server_of_its_environment_or_else_the_store(running):
    port = running.url.rpartition(":")[2]
    through = json.loads(beliefs("add", "The lift holds 6 people.", "--json", port=port))
    direct = json.loads(beliefs("add", "The roof is flat.", "--json", port=str(free_port()), data_dir=running.data_dir))
    actors = [running.read(f"/beliefs/{each['id']}/history")["data"][0]["actor"] for each in (through, direct)]
    assert actors == ["admin:cli", "cli"]


def test_a_wrong_place_or_token_is_explained(running, tmp_path):
    assert "There is no database" in beliefs("list", "--data-dir", str(tmp_path), code=1)
    assert "No server answers" in beliefs("list", "--port", str(free_port()), code=1)
    refusal = beliefs("list", "--url", running.url, "--token", "wrong", code=1)
    assert "admin token" in refusal and running.url in refusal


def test_the_route_takes_a_file_larger_than_other_bodies_and_the_next_reply_is_held_to_it(running):
    def verdict():
        return running.admin("POST", "/verify", {"reply": "The Gale plan costs $49."}).json()["verdict"]

    upload(running, "gale.csv", "Plan,Price\nGale,$49\n").raise_for_status()
    assert verdict() == "passed"
    padded = '{"plan": "Gale", "price": "$59"}' + " " * 5 * 2**20
    streamed = upload(running, "g.jsonl", padded, {"Accept": "application/x-ndjson"}, name="gale.csv", as_of="")
    assert json.loads(streamed.text.splitlines()[-1])["report"]["superseded"] == 1
    assert verdict() == "blocked"


def test_the_route_refuses_what_it_cannot_take_whole(running):
    good = "statement\nThe gate is green.\n"
    refused = upload(running, "t.csv", "statement,as_of\nThe gate is green.,\nIt is tall.,soon\n")
    assert (refused.status_code, refused.json()["error"]["problems"][0]["place"]) == (422, "line 3")
    assert upload(running, "t.csv", good, dryrun="true").status_code == 422
    assert upload(running, "t.csv", good, as_of="01/02/2026").status_code == 422
    assert upload(running, "", good).status_code == 422
    assert running.http.post(f"{PROJECT}/beliefs/import?filename=t.csv", content=good).status_code == 401
    assert running.read("/beliefs", q="gate")["data"] == []
