"""Sources and the policy."""

VERSION = "X-Factkeep-Policy-Version"
CONTRACT = {"mode": "enforce", "block_reliability": 0.8, "annotate_reliability": 0.5}
CHECKS = dict.fromkeys(("contradiction", "citation", "drift", "no_evidence"), "block")
CHECKS |= {"figure": "annotate", "action": "annotate", "unsupported": "off"}


def test_the_default_policy_is_the_published_one(server):
    policy = server.read("/policy")
    assert policy.items() >= CONTRACT.items()
    assert policy["checks"].items() >= CHECKS.items()


def test_a_patch_keeps_what_it_does_not_name_and_null_restores_a_default(server):
    default = server.read("/policy")
    server.policy(mode="observe", checks={"citation": "log"})
    patched = server.policy(mode=None, checks={"figure": "off"})
    assert patched == default | {"checks": default["checks"] | {"citation": "log", "figure": "off"}}
    assert server.read("/policy") == patched


def test_a_put_replaces_the_whole_policy(server):
    default = server.read("/policy")
    server.policy(checks={"citation": "log"})
    assert server.admin("PUT", "/policy", {"mode": "observe"}).json() == default | {"mode": "observe"}


def test_only_a_real_change_makes_a_version_and_a_ledger_entry(server):
    start = int(server.admin("GET", "/policy").headers[VERSION])
    patch = {"mode": "observe", "block_reliability": 0.8}
    assert [server.admin("PATCH", "/policy", patch).headers[VERSION] for _ in range(2)] == [str(start + 1)] * 2
    assert server.admin("PUT", "/policy", server.read("/policy")).headers[VERSION] == str(start + 1)
    [version] = server.read("/policy/versions", cursor=start)["data"]
    [entry] = server.read("/ledger", kind="policy.changed", order="newest", limit=1)["data"]
    assert version["reason"] == entry["reason"] == "Changed mode through the admin API."
    assert version["policy"] == entry["data"]["document"] == server.read("/policy")


def test_a_policy_change_applies_to_the_next_request(server, upstream):
    server.believe("The Pro plan costs $49 per month.")
    upstream.says("The Pro plan costs $39 per month.")
    for action, verdict in (("log", "logged"), ("annotate", "annotated"), ("block", "blocked")):
        server.policy(checks={"contradiction": action})
        assert server.chat("How much is the Pro plan?").verdict == verdict


def test_a_source_is_listed_beside_the_built_in_ones(server):
    source = {"kind": "tool", "reliability": 0.9, "tools": [server.user], "remember": "user"}
    stored = server.admin("PUT", f"/sources/{server.user}", source).json()
    listed = {each["name"]: each for each in server.read("/sources")["data"]}
    assert stored.items() >= source.items()
    assert listed[server.user] == stored == server.read(f"/sources/{server.user}")
    assert [listed[name]["reliability"] for name in ("operator", "prompt", "model")] == [1, 0.7, 0]


def test_two_sources_cannot_account_for_one_domain(server):
    source = {"kind": "web", "reliability": 0.9, "domains": [f"{server.user}.example"]}
    server.admin("PUT", f"/sources/{server.user}", source).raise_for_status()
    second = server.admin("PUT", f"/sources/{server.user}-2", source | {"domains": [f"{server.user}.EXAMPLE"]})
    assert (second.status_code, server.user in second.json()["error"]["message"]) == (409, True)
    assert server.admin("GET", f"/sources/{server.user}-2").status_code == 404
