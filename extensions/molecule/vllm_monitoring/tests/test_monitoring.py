"""A real Prometheus, set up as the manual says, scrapes two replicas through a gateway with a key and TLS."""

import contextlib
import json
import re
import subprocess

import pytest
import requests
from support import dashboard

from lab.client import session
from lab.drive import Run, put, shell, wait_for
from lab.places import CHECKOUT
from lab.roles import HOST, SCENARIOS

FOLDER = "/etc/prometheus/vllm"
LISTEN = f"{HOST.address}:9390"
INVENTORY = SCENARIOS / "vllm_monitoring/inventory"


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    for name in ("vllm-targets.json", "vllm-hosts.json", "vllm-alerts.yml"):
        (folder / name).write_text(shell(HOST, f"runuser -u nobody -- cat {FOLDER}/{name}"))
    (folder / "ca.pem").write_text(shell(HOST, "cat /root/cert.pem"))
    documented = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs/monitoring.md").read_text(), re.DOTALL)[1]
    (folder / "prometheus.yml").write_text(
        "global: {scrape_interval: 1s, evaluation_interval: 1s}\n" + documented.replace(FOLDER, str(folder))
    )

    def get(route, **parameters):
        with contextlib.suppress(requests.RequestException):
            return session().get(f"http://{LISTEN}/api/v1/{route}", params=parameters, timeout=5).json()["data"]

    command = [
        CHECKOUT / ".venv-prometheus/prometheus",
        "--config.file=prometheus.yml",
        f"--web.listen-address={LISTEN}",
    ]
    with subprocess.Popen([*command, "--storage.tsdb.path=data"], cwd=folder) as server:
        try:
            wait_for(lambda: get("query", query="up"), 30)
            yield get
        finally:
            server.terminate()


def values(ask, query, label="instance"):
    return {each["metric"][label]: each["value"][1] for each in ask("query", query=query)["result"]}


def test_each_replica_is_scraped_on_its_own(ask):
    wait_for(lambda: values(ask, 'up{job="vllm"}') == {"lab31/0": "1", "lab31/1": "1"}, 30)
    assert len(values(ask, 'vllm:generation_tokens_total{model="smollm2-135m"}', "pid")) == 2


def test_prometheus_takes_each_query_of_the_dashboard(ask):
    def answered():
        results = {
            title: [ask("query", query=each)["result"] for each in own] for title, own in dashboard.queries().items()
        }
        return {title for title, found in results.items() if all(found)}

    # The scripted engine has none of the other panels' metrics.
    wanted = {"Replicas up", "Replicas down", "Hosts drained", "Hosts with a setback", "What serves", "Pivots"}
    wait_for(lambda: answered() >= {*wanted, "Output tokens a second"}, 45)


def test_the_alerts_are_loaded(ask):
    (group,) = ask("rules", type="alert")["groups"]
    assert "VllmDown" in [rule["name"] for rule in group["rules"]]


def test_a_stopped_replica_is_down_and_the_other_is_not(ask):
    shell(HOST, "systemctl stop 'vllm-smollm2-*-r1-*'")
    wait_for(lambda: values(ask, 'up{job="vllm"}') == {"lab31/0": "1", "lab31/1": "0"}, 30)


def test_the_verify_that_then_fails_is_an_alert(ask):
    assert values(ask, 'modelops_vllm_setback_timestamp_seconds{kind="verify"}') == {"lab31": "0"}

    assert Run("verify", INVENTORY).wait().outcomes == ["failed"]

    wait_for(lambda: values(ask, 'ALERTS{alertname="VllmVerifyFailed"}', "host") == {"lab31": "1"}, 30)


def test_the_playbook_keeps_a_host_that_is_out_of_reach_and_drops_one_that_has_left(tmp_path):
    earlier = [
        {"targets": [f"{name}.example.com:8000"], "labels": {"host": name, "instance": f"{name}/0"}}
        for name in ("lab39", "retired")
    ]
    (tmp_path / "vllm-targets.json").write_text(json.dumps(earlier))
    (tmp_path / "more.ini").write_text("[vllm]\nlab39 ansible_ssh_executable=/bin/false\n")

    run = Run("monitoring", INVENTORY, "-i", str(tmp_path / "more.ini"), vllm_monitoring_dir=str(tmp_path)).wait()

    written = json.loads((tmp_path / "vllm-targets.json").read_text())
    assert [each["labels"]["instance"] for each in written] == ["lab31/0", "lab31/1", "lab39/0"], run
    assert run.status != 0


def test_a_groups_worker_has_no_gateway_and_no_target(tmp_path):
    path = "/var/lib/modelops-vllm/record.json"
    known = json.loads(shell(HOST, f"cat {path}"))
    nodes = [{"name": name, "address": HOST.address, "interface": "lo"} for name in ("head", HOST.name)]
    known["services"]["default"]["current"]["release"]["group"] = {
        "name": "g",
        "rank": 1,
        "port": 29501,
        "nodes": nodes,
    }
    for each in (path, "/etc/modelops-vllm/record-copy.json"):
        put(HOST, each, json.dumps(known))
    shell(HOST, "systemctl stop vllm-watchdog.timer vllm-revert.timer; rm /etc/modelops-vllm/gateway/haproxy.cfg")

    run = Run("monitoring", INVENTORY, vllm_monitoring_dir=str(tmp_path)).wait()

    assert run.status == 0, run
    assert json.loads((tmp_path / "vllm-targets.json").read_text()) == []
