"""Admin tokens that are read-only, or for one project."""

import re

import pytest

from tests.support.tenants import Project, ask, bearer, make_token, manage

WRITE_NOTHING = ("/verify", "/plans/preview")


def operations(server, project):
    paths = server.http.get("/openapi.json").json()["paths"]
    return [
        (verb.upper(), re.sub(r"\{[^}]+\}", "x", path.removeprefix("/admin/v1").replace("{project}", project)))
        for path in paths
        if path.startswith("/admin")
        for verb in paths[path]
    ]


def test_a_read_only_token_is_refused_every_route_that_writes_and_no_other(keyed, project):
    token, before = make_token(keyed, read_only=True)["token"], project.read("/ledger")
    for verb, path in operations(keyed, project.name):
        writes = verb != "GET" and not path.endswith(WRITE_NOTHING)
        assert (manage(keyed, verb, path, token=token).status_code == 403) == writes, (verb, path)
    assert project.admin("POST", "/verify", {"reply": "Hello."}, token).status_code == 200
    assert project.read("/ledger") == before


def test_a_projects_token_is_refused_every_route_outside_it(keyed, project):
    token = make_token(keyed, project=project.name)["token"]
    for other in ("default", "absent", f"{project.name}x"):
        for verb, path in operations(keyed, other):
            expected = 200 if path in ("/projects", "/token") else 403
            assert manage(keyed, verb, path, token=token).status_code == expected, (verb, path)
    assert [each["name"] for each in manage(keyed, "GET", "/projects", token=token).json()["data"]] == [project.name]


def test_a_projects_token_runs_its_project_under_its_own_name(keyed, project):
    made = make_token(keyed, project=project.name, label="team")
    described = manage(keyed, "GET", "/token", token=made["token"]).json()
    assert described == {"id": made["id"], "label": "team", "project": project.name, "read_only": False}
    assert ask(keyed, project.admin("POST", "/keys", {}, made["token"]).json()["key"]).status_code == 200
    assert project.read("/ledger")["data"][-1]["actor"] == f"admin/{made['id']}"


@pytest.mark.parametrize("field", ["upstream", "upstream_api_key"])
def test_a_projects_token_cannot_change_its_upstream(keyed, upstream, field):
    project = Project(keyed, upstream_api_key="sk-the-operators-own")
    token = make_token(keyed, project=project.name)["token"]
    assert project.admin("PUT", "", {field: upstream.url}, token).status_code == 403


def test_tokens_and_keys_do_not_stand_in_for_each_other(keyed, project):
    assert ask(keyed, make_token(keyed)["token"]).status_code == 401
    assert project.admin("GET", "/beliefs", token=project.key()[1]).status_code == 401


def test_a_revoked_token_is_refused_at_once_and_was_never_stored(keyed, project):
    made = make_token(keyed, project=project.name)
    assert manage(keyed, "DELETE", f"/tokens/{made['id']}").json()["revoked_at"]
    assert keyed.http.get("/admin/v1/token", headers=bearer(made["token"])).status_code == 401
    assert [entry["kind"] for entry in project.read("/ledger")["data"][-2:]] == ["token.created", "token.revoked"]
    seen = b"".join(file.read_bytes() for file in keyed.log.parent.rglob("*") if file.is_file())
    seen += manage(keyed, "GET", "/tokens").content
    assert (made["id"].encode() in seen, made["token"].encode() in seen) == (True, False)


def test_a_token_for_a_project_that_does_not_exist_is_not_made(keyed):
    assert manage(keyed, "POST", "/tokens", {"project": "absent"}).status_code == 404


def test_a_policy_is_not_overwritten_from_a_stale_version(keyed, project):
    token = make_token(keyed)["token"]
    path, headers = f"/admin/v1/projects/{project.name}/policy", bearer(token) | {"If-Match": '"1"'}
    assert keyed.http.patch(path, json={"mode": "observe"}, headers=headers).status_code == 200
    for verb in ("PUT", "PATCH"):
        assert keyed.http.request(verb, path, json={}, headers=headers).json()["error"]["code"] == "stale_policy"
