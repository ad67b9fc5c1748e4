"""The files in deploy/, against a real Prometheus that scrapes the demo."""

import contextlib
import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml

from factkeep.demo.scenes import play
from factkeep.demo.screen import Screen
from factkeep.demo.stage import set_stage
from tests.support.metrics import parsed
from tests.support.server import free_port
from tests.support.services import eventually
from tests.support.temporary import forked_proxies

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/factkeep.json").read_text())
QUERIES = {
    f"{panel['title']} {target['refId']}": target["expr"]
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", ())
}
RULES = [rule for group in yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"] for rule in group["rules"]]
ALERT_TESTS = Path(__file__).with_name("alerts_test.yml")
VARIABLES = {"$job": "factkeep", "$__rate_interval": "1h", "$__range": "1h"}


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    def __init__(self, http):
        self.http = http

    def values(self, query):
        for name, value in VARIABLES.items():
            query = query.replace(name, value)
        answer = self.http.get("/api/v1/query", params={"query": query}).raise_for_status().json()
        return [float(each["value"][1]) for each in answer["data"]["result"]]

    def is_scraping(self):
        with contextlib.suppress(httpx.HTTPError):
            return self.values("up") == [1]


@contextlib.contextmanager
def scraping(target_url, folder):
    """The shipped configuration, with only the target and the pace changed."""
    config = yaml.safe_load((DEPLOY / "prometheus.yml").read_text())
    config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target_url.removeprefix("http://")]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    process = subprocess.Popen(["prometheus", *flags, "--log.level=warn"], cwd=folder)
    try:
        with httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as http:
            yield Prometheus(http)
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def needs_prometheus():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        is_ci = os.environ.get("CI")
        (pytest.fail if is_ci else pytest.skip)("needs prometheus and promtool, from the package prometheus")


@pytest.fixture(scope="module")
def stage(needs_prometheus):
    with forked_proxies(), set_stage(Screen(), "none") as stage:
        yield stage


@pytest.fixture(scope="module")
def prometheus(stage, tmp_path_factory):
    """It has scraped the demo before the first scene and after the last."""
    with scraping(stage.proxy.url, tmp_path_factory.mktemp("prometheus")) as prometheus:
        eventually(prometheus.is_scraping)
        play(stage)
        assert stage.surprises == []
        played = len(stage.listed("/exchanges"))
        eventually(lambda: prometheus.values("sum(factkeep_exchanges_total)") == [played])
        (now,) = prometheus.values("vector(time())")
        eventually(lambda: prometheus.values(f"timestamp(factkeep_open_reviews) > {now}"))
        yield prometheus


@pytest.mark.parametrize("name", QUERIES)
def test_each_dashboard_query_has_data(prometheus, name):
    values = [value for value in prometheus.values(QUERIES[name]) if not math.isnan(value)]
    assert values
    # No exchange of the demo fails, and its queues are emptied between samples.
    assert max(values) > 0 or name.startswith(("Failures", "Queue depth"))


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_each_alert_reads_series_that_exist(prometheus, rule):
    selectors = re.findall(r"\b(?:factkeep_\w+|up)\b(?:\{.*?\})?", rule["expr"])
    assert selectors
    assert [selector for selector in selectors if not prometheus.values(selector)] == []


def test_the_reviews_that_the_demo_leaves_raise_their_alerts(prometheus):
    for name in ("FactkeepApprovalsWaiting", "FactkeepBeliefChallenged", "FactkeepDisputesWaiting"):
        assert eventually(lambda name=name: prometheus.values(f'ALERTS{{alertname="{name}"}}')) == [1]


def test_the_metrics_follow_the_conventions_and_are_all_documented(prometheus, stage):
    text = stage.http.get(f"{stage.proxy.url}/metrics").text
    promtool("check", "metrics", text=text)
    documented = re.findall(r"^\| `(factkeep_\w+)`", (ROOT / "docs/monitoring.md").read_text(), re.M)
    assert sorted(documented) == sorted(re.findall(r"^# TYPE (\w+)", text, re.M))


def test_the_demo_is_timed_at_every_stage(prometheus, stage):
    found = parsed(stage.http.get(f"{stage.proxy.url}/metrics").text)
    played = len(stage.listed("/exchanges"))
    assert found["requests_total", "chat", "2xx"] == found["added_seconds_count", "chat"] == played
    assert [key for key, value in found.items() if key[0] == "stage_seconds_sum" and not value] == []


def test_promtool_accepts_the_configuration_and_rules(needs_prometheus):
    promtool("check", "config", "--lint-fatal", DEPLOY / "prometheus.yml")


def test_each_alert_fires_and_stays_quiet_when_it_should(needs_prometheus):
    promtool("test", "rules", ALERT_TESTS)
    cases = [case for test in yaml.safe_load(ALERT_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
    covered = {(case["alertname"], bool(case["exp_alerts"])) for case in cases}
    assert covered == {(rule["alert"], fires) for rule in RULES for fires in (True, False)}


def test_a_pod_that_has_crashed_stays_a_target():
    services = yaml.safe_load_all((DEPLOY / "kubernetes/services.yaml").read_text())
    kept = {each["metadata"]["name"]: each["spec"].get("publishNotReadyAddresses", False) for each in services}
    assert kept == {"factkeep": False, "factkeep-replicas": True}


def test_compose_passes_on_every_setting_but_those_that_the_image_fixes():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["factkeep"]
    assert service["env_file"] == [{"path": ".env", "required": False}]
    fixed = {name: value for name, value in service["environment"].items() if value and "${" not in value}
    assert fixed == dict(re.findall(r"(FACTKEEP_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))


def test_compose_mounts_the_dashboard_where_grafana_looks_for_it():
    def read(name):
        return yaml.safe_load((DEPLOY / name).read_text())

    (provider,) = read("grafana/provisioning/dashboards/factkeep.yml")["providers"]
    (source,) = read("grafana/provisioning/datasources/prometheus.yml")["datasources"]
    mounts = read("../docker-compose.yml")["services"]["grafana"]["volumes"]
    assert f"./deploy/grafana/dashboards:{provider['options']['path']}:ro" in mounts
    assert DASHBOARD["templating"]["list"][0]["current"]["value"] == source["uid"]
