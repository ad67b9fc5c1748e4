"""Stored versions of the policy."""


def test_the_history_opens_once_a_check_that_it_names_is_uninstalled(site):
    with site.serve() as server:
        site.sql("""UPDATE policies SET document = '{"checks": {"discount": "block", "figure": "off"}}'""")
        [version] = server.read("/policy/versions")["data"]
        assert version["policy"]["checks"]["figure"] == "off"
        assert "discount" not in version["policy"]["checks"]
