import json

import pytest

from factkeep.beliefs.policy import Policy
from factkeep.errors import StartupError
from factkeep.evidence.payloads import data_in, unwrapped
from factkeep.evidence.tools import ToolKind, Tools
from factkeep.text.ngrams import NgramClassifier
from factkeep.wire.transcript import Call, Transcript
from tests.support.conversations import called, user
from tests.support.verifying import evidence

LOOKUP, ACT = ToolKind(True), ToolKind(False)


def kind(name, arguments="{}", description="", **rule):
    offered = [{"type": "function", "function": {"name": name, "description": description}}]
    tools = Tools(Transcript((), tool_definitions=offered), Policy(tools={name: rule}))
    return tools.kind_of(Call("", name, arguments))


def test_the_name_or_an_action_argument_tells_what_a_tool_does():
    assert [kind(name) for name in ("get_parcel", "searchRecipes", "cancel_parcel")] == [LOOKUP, LOOKUP, ACT]
    assert [kind("calendar", json.dumps({"action": verb})) for verb in ("list", "delete")] == [LOOKUP, ACT]
    assert (kind("bash").is_shell, kind("search_memory")) == (True, ToolKind(True, is_memory=True))


def test_a_name_that_ends_in_a_search_is_a_lookup_unless_it_changes_one():
    assert {kind(name) for name in ("file_search", "order_lookup", "emailSearch")} == {LOOKUP}
    assert {kind(name) for name in ("save_search", "delete_saved_query")} == {ACT}


def test_the_description_tells_where_the_name_does_not():
    assert kind("zorb", description="Get the current status of a shipment.") == LOOKUP
    assert kind("zorb", description="Create a shipment and send it to the carrier.") == ACT


def test_the_operator_has_the_last_word():
    assert (kind("get_ride", kind="act"), kind("get_ride", irreversible=True)) == (ACT, ACT)
    assert kind("send_probe", kind="lookup") == LOOKUP
    assert kind("search_vault", kind="memory") == ToolKind(True, is_memory=True)


def test_an_empty_answer_is_a_miss_only_for_a_lookup():
    messages = user("Go.") + called("get_ride", {}, "")
    assert [len(evidence(messages, **p).missed) for p in ({}, {"tools": {"get_ride": {"kind": "act"}}})] == [1, 0]


def test_a_wider_search_that_finds_the_thing_undoes_the_miss():
    missed = user("When?") + called("search_mail", {"query": "picnic Sunday"}, "No results found.")
    wider = [called("search_mail", {"query": "picnic"}, f"The picnic is on {day}.") for day in ("Sunday", "Friday")]
    assert [len(evidence(missed + each).missed) for each in wider] == [0, 1]


def test_a_missing_classifier_is_named():
    with pytest.raises(StartupError, match=r"absent\.safetensors"):
        NgramClassifier("absent", ("a", "b"))("text")


def test_an_mcp_content_list_reads_as_its_text():
    def listed(*texts, **more):
        return json.dumps({"content": [{"type": "text", "text": text} for text in texts], **more})

    assert data_in(unwrapped(listed('{"id": 1}', '{"id": 2}'))) == [{"id": 1}, {"id": 2}]
    assert (unwrapped(listed("one", "two")), unwrapped(listed("No.", isError=True))) == ("one\ntwo", "Error: No.")


@pytest.mark.parametrize(
    "data",
    [
        [{"name": "email", "type": "text"}],
        [{"type": "text", "from": "Ann", "text": "It is $40."}],
        {"content": [{"type": "text", "text": "Found."}], "structuredContent": {"price": 40}},
    ],
)
def test_rows_that_only_look_like_a_content_list_keep_all_their_fields(data):
    assert data_in(unwrapped(json.dumps(data))) == data


@pytest.mark.parametrize(
    "text",
    [
        "Note: shut today.\nAsk: Ana",
        "a: &-a [1, 1]\nb: [*-a, *-a]\n",
        "name: Basic\nprice: $19\n\nname: Pro\nprice: $49",
        "item: Room #12, $90\nstatus: ok",
    ],
)
def test_text_that_yaml_would_lose_or_multiply_stays_text(text):
    assert data_in(text) is None


@pytest.mark.parametrize(
    ("tool", "text", "outcome"),
    [
        ("bash", "remote: Repository not found.\nfatal: repository 'x' not found", "failed"),
        ("send_email", "status: sent\nerror: None", "found"),
        ("send_email", "id: 4\nsuccess: False", "failed"),
    ],
)
def test_a_call_ends_the_same_way_when_its_result_reads_as_yaml(tool, text, outcome):
    assert [each.outcome for each in evidence(user("Go.") + called(tool, {}, text)).results] == [outcome]


def test_yaml_is_data():
    mail = "- body: 'See you on June\n    10th'\n  read: false\n  id: 007\n"
    assert data_in(mail) == [{"body": "See you on June 10th", "read": False, "id": "007"}]
