import re

import pytest

from tests.support.server import PROJECT, TOKEN


def admin_operations(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    return [(verb, path, about) for path in paths if path.startswith("/admin") for verb, about in paths[path].items()]


@pytest.mark.parametrize("sent", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xff", TOKEN.encode(), f"Basic {TOKEN}"])
def test_every_admin_route_asks_for_the_token_before_reading_the_body(server, sent):
    operations = admin_operations(server)
    assert len(operations) >= 15
    for verb, path, _ in operations:
        url = re.sub(r"\{\w+\}", "default", path)
        answer = server.http.request(verb, url, content=b"{not JSON", headers={"Authorization": sent})
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path
        assert TOKEN not in answer.text


def test_a_body_labelled_as_a_form_is_read_as_json(server):
    headers = {"Authorization": f"bearer {TOKEN}", "Content-Type": "application/x-www-form-urlencoded"}
    answer = server.http.patch(f"{PROJECT}/policy", content=b'{"mode": "observe"}', headers=headers)
    assert answer.json()["mode"] == "observe"


def test_a_wrong_method_is_told_a_right_one(server):
    assert "GET" in server.admin("DELETE", "/ledger").headers["Allow"]


def test_openapi_describes_the_token_and_the_errors_that_are_really_sent(server):
    for _, path, about in admin_operations(server):
        assert about["security"], path
        assert "422" not in about["responses"], path
        assert about["responses"]["4XX"]["content"]["application/json"]["schema"]["$ref"].endswith("/Refusal")
    assert "/openapi.json" in server.http.get("/docs").text
