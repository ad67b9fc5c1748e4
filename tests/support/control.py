"""Short ways to make disputes and plans, and to run the commands that read a store directly."""

from click.testing import CliRunner

from factkeep.cli import main


def tied(server, *prices):
    """Rivals from equally reliable sources, with nothing to say which is later."""
    sides = []
    for at, price in enumerate(prices):
        server.admin("PUT", f"/sources/desk-{at}", {"kind": "tool", "reliability": 0.9}).raise_for_status()
        sides.append(server.believe(f"The Pro plan costs ${price} per month.", source=f"desk-{at}"))
    return sides


def status(server, *beliefs):
    return [server.read(f"/beliefs/{belief['id']}")["status"] for belief in beliefs]


def decide(do, *beliefs):
    return [{"belief_id": belief["id"], "do": do} for belief in beliefs]


def preview(server, decisions):
    return server.admin("POST", "/plans/preview", {"decisions": decisions}).raise_for_status().json()


def apply(server, plan, **changed):
    body = {"decisions": plan["decisions"], "shown": plan["belief_ids"], **changed}
    return server.admin("POST", f"/plans/{plan['plan_id']}/apply", body)


def command(site, *arguments):
    arguments = [*arguments, "--data-dir", str(site.folder / "data")]
    return CliRunner().invoke(main, arguments, env={"FACTKEEP_DATABASE_URL": site.database_url}, catch_exceptions=False)


def everything(site):
    """Every row of every table that the database has, whether or not Factkeep's metadata knows it."""
    listing = (
        "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'"
        if site.database_url
        else "SELECT name FROM sqlite_master WHERE type = 'table'"
    )
    return {row["name"]: site.sql(f'SELECT * FROM "{row["name"]}"') for row in site.sql(listing)}
