"""Bad input to the admin API names its cause and changes nothing. The two databases choke on different things."""

import json

import pytest

from tests.support.server import PROJECT, TOKEN

TOOL = {"kind": "tool", "reliability": 0.5}
CASES = {
    "cut JSON": ("POST /beliefs", b'{"statement": ', 400, "not valid JSON"),
    "not UTF-8": ("POST /beliefs", b'{"statement": "\xff"}', 400, "not valid JSON"),
    "half a surrogate": ("PATCH /policy", rb'{"mode": "observe", "\ud800": null}', 400, "not valid JSON"),
    "NaN": ("POST /beliefs", b'{"statement": "a", "value": NaN}', 400, "not valid JSON"),
    "infinity": ("POST /beliefs", b'{"statement": "a", "value": 1e999}', 400, "not valid JSON"),
    "deep nesting": ("PATCH /policy", b'{"checks":' * 900 + b"1" + b"}" * 900, 400, "nested"),
    "too large": ("POST /beliefs", b" " * (4 * 2**20 + 1), 413, "limit"),
    "no body": ("POST /beliefs", b"", 422, "body"),
    "a list": ("POST /beliefs", [], 422, "body"),
    "no statement": ("POST /beliefs", {}, 422, "statement"),
    "blank statement": ("POST /beliefs", {"statement": " \n"}, 422, "statement"),
    "long statement": ("POST /beliefs", {"statement": "a" * 100_000}, 422, "statement"),
    "wrong type": ("POST /beliefs", {"statement": 5}, 422, "statement"),
    "NUL in a value": ("POST /beliefs", {"statement": "a", "user": "\0"}, 422, "user"),
    "NUL in a name": ("PATCH /policy", {"mode": "observe", "\0": None}, 422, "NUL"),
    "NUL in a template": ("PATCH /policy", {"templates": {"note": "\0"}}, 422, "templates.note"),
    "unknown field": ("POST /beliefs", {"statement": "a", "query": 1}, 422, "query: unknown field"),
    "unknown source": ("POST /beliefs", {"statement": "a", "source": "nobody"}, 422, "nobody"),
    "no such day": ("POST /beliefs", {"statement": "a", "as_of": "2026-02-30"}, 422, "as_of"),
    "past year 9999": ("POST /beliefs", {"statement": "a", "as_of": "9999-12-31T23:00-12:00"}, 422, "as_of"),
    "ends first": (
        "POST /beliefs",
        {"statement": "a", "as_of": "2026-02-02", "valid_until": "2025-01-01"},
        422,
        "as_of",
    ),
    "no reason": ("POST /beliefs/m101/retract", {}, 422, "reason"),
    "retract nothing": ("POST /beliefs/m999999999999999/retract", {"reason": "a"}, 404, "no belief"),
    "huge handle": (f"GET /beliefs/m{'9' * 30}/history", b"", 404, "no belief"),
    "NUL in a path": ("GET /exchanges/%00", b"", 422, "NUL"),
    "NUL in a query": ("GET /beliefs?q=%00", b"", 422, "NUL"),
    "NUL in a reason": ("PUT /policy?reason=%00", {"mode": "observe"}, 422, "reason"),
    "unknown status": ("GET /beliefs?status=true", b"", 422, "status"),
    "bad cursor": ("GET /ledger?cursor=x", b"", 422, "cursor"),
    "huge cursor": (f"GET /ledger?cursor={'9' * 30}", b"", 422, "cursor"),
    "no limit": ("GET /ledger?limit=0", b"", 422, "limit"),
    "reliability above 1": ("PUT /sources/a", TOOL | {"reliability": 1.5}, 422, "reliability"),
    "a reliable model": ("PUT /sources/a", TOOL | {"kind": "model"}, 422, "never evidence"),
    "built-in kind": ("PUT /sources/model", TOOL, 422, "built-in"),
    "reserved name": ("PUT /sources/tool:a", TOOL, 422, "reserved"),
    "misspelt field": ("PUT /policy", {"mdoe": "observe"}, 422, "mdoe: unknown field"),
    "misspelt reset": ("PATCH /policy", {"checks": {"citaton": None}}, 422, "checks.citaton: unknown field"),
    "half good": ("PATCH /policy", {"mode": "observe", "checks": {"citation": "x"}}, 422, "checks.citation"),
    "crossed thresholds": ("PATCH /policy", {"annotate_reliability": 0.9}, 422, "block_reliability"),
    "patch is null": ("PATCH /policy", b"null", 422, "body"),
    "wrong method": ("DELETE /ledger", b"", 405, "Method"),
    "unknown route": ("GET /belief", b"", 404, "no route"),
    "unknown project": ("POST -other/beliefs", {"statement": "a"}, 404, "no project"),
}


@pytest.mark.parametrize(("route", "body", "status", "cause"), CASES.values(), ids=CASES)
def test_bad_input_names_its_cause_and_changes_nothing(node, shared_site, route, body, status, cause):
    state = "SELECT revision, next_handle, (SELECT COUNT(*) FROM ledger) AS entries FROM projects"
    before, (method, path) = shared_site.sql(state), route.split()
    content = body if isinstance(body, bytes) else json.dumps(body)
    answer = node.http.request(method, PROJECT + path, content=content, headers={"Authorization": f"Bearer {TOKEN}"})
    error = answer.json()["error"]
    assert (answer.status_code, error.keys()) == (status, {"message", "type", "param", "code"})
    assert cause in error["message"]
    assert shared_site.sql(state) == before


@pytest.mark.parametrize(
    "statement",
    ["?", "the", "$" + "9" * 400, "It costs $1e999 on 2026-13-45 at 25:61.", "½ ٣ ² 😀 " * 300, "1/0 kg"],
    ids=len,
)
def test_an_odd_statement_is_stored_and_does_not_break_the_next_request(node, shared_site, statement):
    shared_site.upstream.says("Hello.")
    assert node.believe(statement)["statement"] == statement.strip()
    assert node.chat("Hello.").text == "Hello."
