import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from factkeep.cli import main
from factkeep.errors import StoreUnavailable
from factkeep.evaluation.backtest.habits import style_of
from factkeep.evaluation.backtest.stored import Stored
from factkeep.settings import Settings
from factkeep.store.db.database import Database, database_url
from factkeep.wire.transcript import Draft
from tests.support.conversations import assistant, called, offered, user
from tests.support.server import serve
from tests.support.upstream import completion, plain, tool_call

ASKED = user("How much does the Pro plan cost?")
OLD, NEW = "The Pro plan costs $49 per month.", "The Pro plan costs $59 per month."
ENFORCE = ("--patch", '{"mode": "enforce"}')
GUIDANCE = "Use no emoji."


def backtest(folder, *flags, **env):
    arguments = ["backtest", "--entailment-model", "none", "--data-dir", str(folder), *map(str, flags)]
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)


def report_of(folder, *flags, **env):
    return json.loads(backtest(folder, "--json", *flags, **env).stdout)


def moves(report):
    return {each["id"]: (each["before"]["verdict"], each["after"]["verdict"]) for each in report["changes"]}


def log_of(folder, *records):
    path = folder / "log.jsonl"
    path.write_text("\n".join(each if isinstance(each, str) else json.dumps(each) for each in records))
    return path


@pytest.fixture(scope="module")
def past(_shared_upstream, tmp_path_factory):
    """Traffic in observe mode, across a change of price."""
    upstream, folder, ids = _shared_upstream, tmp_path_factory.mktemp("past"), {}
    with serve(upstream.url, folder) as server:

        def exchange(name, reply, messages=ASKED, **fields):
            upstream.says(reply)
            ids[name] = server.chat(messages, **fields).exchange["id"]

        server.policy(mode="observe")
        exchange("no text", OLD)
        server.policy(keep_text=True)
        exchange("before any belief", NEW)
        server.believe(OLD)
        exchange("right then", OLD)
        exchange("wrong then", NEW)
        middle = datetime.now(UTC).isoformat()
        server.believe(NEW)
        exchange("right now", NEW, stream=True)
        exchange("wrong now", OLD)
        server.believe("The Team plan costs $99 per month.", valid_until="2999-01-01")
        empty = [*user("What was Acme's revenue?"), *called("search", {"query": "Acme revenue"}, {"results": []})]
        exchange("invented", "Acme's revenue was $48 million.", empty, tools=offered("search"))
        server.user = "ann"
        server.admin("PUT", "/sources/crm", {"kind": "tool", "reliability": 0.9, "tools": ["get_order"]})
        order = [*user("Order 77?"), *called("get_order", {"id": 77}, {"name": "Order 77", "total": "$310"})]
        exchange("looked up", "The total of order 77 is $310.", order, conversation="c1")
        exchange("trimmed", "The total of order 77 is $950.", user("What is the total of order 77?"), conversation="c1")
        upstream.answers(plain({"error": {"message": "busy"}}, 503))
        ids["failed"] = server.chat(ASKED).exchange["id"]
        yield SimpleNamespace(data=folder / "data", ids=ids, middle=middle, server=server)


def test_each_reply_is_judged_by_the_beliefs_and_evidence_of_its_time(past):
    report = report_of(past.data, *ENFORCE)
    faulty = ("wrong then", "wrong now", "invented", "trimmed")
    assert moves(report) == {past.ids[name]: ("logged", "blocked") for name in faulty}
    assert "$49" in report["changes"][0]["after"]["findings"][0]["reason"]
    assert (report["judged"], report["unlike_record"]) == (8, 0)
    assert sorted(report["skipped"].values()) == [[past.ids["no text"]], [past.ids["failed"]]]


def test_the_policy_of_the_time_reproduces_what_happened(past):
    report = report_of(past.data)
    assert (report["against"], report["judged"], report["changes"]) == ("recorded", 8, [])


def test_a_whole_policy_replaces_the_current_one_and_a_patch_keeps_it(past, tmp_path):
    (tmp_path / "policy.json").write_text('{"checks": {"contradiction": "repair"}}')
    assert moves(report_of(past.data, "--policy", tmp_path / "policy.json"))[past.ids["wrong now"]][1] == "retried"
    assert report_of(past.data, "--patch", tmp_path / "policy.json")["changes"] == []


def test_the_listing_names_each_change_and_each_reason_to_skip(past):
    output = backtest(past.data, *ENFORCE).output
    assert f'contradiction: log -> block  "{OLD}"' in output
    assert "Judged 8, skipped 2." in output and "Skipped 1: its text was not kept" in output


def test_filters_narrow_the_turns_but_not_the_beliefs(past):
    assert list(moves(report_of(past.data, *ENFORCE, "--until", past.middle))) == [past.ids["wrong then"]]
    assert next(iter(moves(report_of(past.data, *ENFORCE, "--since", past.middle)))) == past.ids["wrong now"]
    assert list(moves(report_of(past.data, *ENFORCE, "--user", "ann"))) == [past.ids["trimmed"]]


def test_it_writes_nothing_and_calls_no_upstream(past, upstream, tmp_path):
    copy = tmp_path / "factkeep.db"
    with closing(sqlite3.connect(past.data / "factkeep.db")) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    before = copy.read_bytes()
    services = {f"FACTKEEP_{name}": upstream.url for name in ("UPSTREAM", "JUDGE_URL", "EXTRACTOR_URL", "LOOKUP_URL")}
    assert len(report_of(tmp_path, *ENFORCE, **services)["changes"]) == 4
    assert (list(tmp_path.iterdir()), copy.read_bytes() == before, upstream.received) == ([copy], True, [])


async def test_the_database_itself_refuses_a_write(past):
    database = Database(database_url(Settings(data_dir=past.data)))
    with pytest.raises(StoreUnavailable) as refusal:
        async with Stored(database, "default").reading() as connection:
            await connection.exec_driver_sql("DELETE FROM exchanges")
    await database.close()
    assert "readonly" in str(refusal.value.__cause__)


def test_a_log_is_judged_turn_by_turn_at_its_own_time(past, tmp_path):
    team = [*user("And the Team plan?"), *assistant("The Team plan costs $10 per month.")]
    log = log_of(
        tmp_path,
        {"messages": [*ASKED, *assistant(NEW), *team]},
        {"messages": [*ASKED, *assistant(NEW)], "at": past.middle},
        {"request": {"messages": ASKED}, "response": completion(OLD) | {"created": None}},
        {"messages": team, "at": "2999-06-01"},
        {"messages": [*ASKED, *assistant("[Factkeep] This reply was withheld.")]},
        "not json",
        {"messages": ASKED},
        {"messages": team, "at": "yesterday"},
        {"messages": [7]},
        {"request": {"messages": ASKED}, "response": "oops"},
    )
    report = report_of(past.data, log, *ENFORCE)
    # By line 4 the Team plan's price has lapsed, which no ledger entry says.
    assert list(moves(report)) == ["line 2, message 2", "line 1, message 4", "line 3"]
    assert (report["judged"], len(report["skipped"])) == (5, 6)


def test_a_tool_made_irreversible_holds_the_calls_that_lack_grounding(past, tmp_path):
    def charging(amount):
        call = tool_call("charge", {"plan": "Pro plan", "amount": amount})
        return {"messages": [*user("Charge me for the Pro plan."), {"role": "assistant", "tool_calls": [call]}]}

    log = log_of(tmp_path, charging(59) | {"at": "2900-01-01"}, charging(731), charging(59))
    report = report_of(past.data, log, "--policy", '{"tools": {"charge": {"irreversible": true}}}')
    assert moves(report) == dict.fromkeys(("line 2, message 2", "line 3, message 2"), ("passed", "held"))
    assert "only just changed" in report["changes"][1]["after"]["findings"][0]["reason"]


def test_a_log_needs_no_store_and_its_text_cannot_steer_the_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messages = [*user("Acme's revenue?"), *called("search", {"q": "Acme"}, []), *assistant("Acme made $48 million.")]
    log = log_of(tmp_path, json.dumps([{"messages": messages, "user": "\x1b]0;x\x07"}], indent=1))
    result = CliRunner().invoke(main, ["backtest", str(log), "--entailment-model", "none"])
    assert "passed -> blocked" in result.stdout and "\x1b" not in result.stdout
    assert "no beliefs" in result.stderr and list(tmp_path.iterdir()) == [log]


def test_a_replay_shows_what_guidance_against_emoji_costs_in_tool_calls(past, upstream, tmp_path):
    def model(request):
        if b"broken" in request.raw:
            return plain({"error": {"message": "no"}}, 400)
        if GUIDANCE.encode() in request.raw:
            return plain(completion("Fine."))
        calls = {"tool_calls": [tool_call("search", {})]} if "tools" in request.body else {}
        return plain(completion(None if calls else "All fine 🎉🎉", **calls))

    upstream.answers(model)
    chats = [{"model": "m", "messages": [*user(said), *assistant("Hi.")]} for said in ("a", "b", "c", "broken")]
    log = log_of(tmp_path, *chats, *(chat | {"tools": offered("search")} for chat in chats[:2]))
    result = backtest(past.data, log, "--json", "--replay", "--guidance", GUIDANCE, "--upstream", upstream.url)

    replay = json.loads(result.stdout)["replay"]
    changes = {name: (each["pairs"], each["change"]) for name, each in replay["changes"].items()}
    assert (changes["emoji"], changes["words"], changes["tool_call_rate"]) == ((3, -2), (3, -2), (2, -1))
    assert (result.exit_code, list(replay["errors"])) == (1, ["line 4, message 2"])
    assert all(NEW.encode() in request.raw for request in upstream.received)


def test_a_replay_resends_a_sample_of_stored_turns_with_the_beliefs_of_their_time(past, upstream):
    flags = ("--replay", "--guidance", GUIDANCE, "--upstream", upstream.url, "--model", "other", "--sample", 2)
    result = backtest(past.data, *flags, "--until", past.middle)
    assert result.exit_code == 0 and "Resent 2 of 3 turns" in result.stdout
    sent = [request.raw.decode() for request in upstream.received]
    assert [request.body["model"] for request in upstream.received] == ["other"] * 4
    assert sum(GUIDANCE in each for each in sent) == 2
    assert any(OLD in each for each in sent) and not any(NEW in each for each in sent)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--patch", '{"mode": "strict"}'], "mode: Input should be"),
        (["--project", "nobody"], "no project named 'nobody'"),
        (["--since", "last week"], "ISO date"),
        (["--since", "2999-01-01"], "nothing to judge"),
        (["--replay", "--guidance", GUIDANCE], "give --upstream"),
        (["--data-dir", "nowhere"], "no database in nowhere"),
    ],
)
def test_bad_input_is_explained(past, flags, said):
    result = backtest(past.data, *flags, FACTKEEP_UPSTREAM=None)
    assert result.exit_code != 0 and said in result.output


def test_an_emoji_counts_once_however_many_code_points_it_has():
    assert style_of(Draft("👩‍👩‍👧 👍🏽 🇵🇹 ❤️ 1️⃣ ✅ but not © 2 → 漢"))["emoji"] == 6


def test_it_reads_postgresql_too(upstream, tmp_path, postgres):
    url = postgres.new_database()
    with serve(upstream.url, tmp_path, database_url=url) as server:
        server.policy(mode="observe", keep_text=True)
        server.believe(OLD)
        upstream.says(NEW)
        exchange = server.chat(ASKED).exchange
        server.believe(NEW)
    assert moves(report_of(tmp_path, *ENFORCE, FACTKEEP_DATABASE_URL=url)) == {exchange["id"]: ("logged", "blocked")}


def test_a_stored_exchange_is_resent_with_its_tools_as_they_were_offered(own_server, upstream, tmp_path):
    schema = {"type": "object", "properties": {"id": {"type": "integer", "maximum": 10**30}}}
    tools = [{"type": "function", "function": {"name": "get_order", "description": "Finds it.", "parameters": schema}}]
    own_server.policy(keep_text=True)
    exchange = own_server.chat("Hello", tools=[*tools, {"type": "mcp", "authorization": "sk-secret"}]).exchange
    assert "sk-secret" not in json.dumps(exchange)
    backtest(tmp_path / "data", "--replay", "--guidance", GUIDANCE, "--upstream", upstream.url)
    assert [request.body["tools"] for request in upstream.received[1:]] == [tools, tools]
