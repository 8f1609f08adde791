"""Each test goes on from the same three services, of which two share a card."""

import json
from pathlib import Path

import pytest
import requests

from lab.client import Poller
from lab.drive import Run, gateway, lab, shell, wait_for
from lab.hosts import Host

HOST, INVENTORY = Host(15), Path(__file__).parents[1] / "inventory"
SMALL = {"model": "smollm2-135m", "revision": "12fd25f77366fa6b3b4b768ec3050bf629380bac", "layout": "tp1", "gpus": [7]}
SERVICES = {
    "default": {"model": "blue"},
    "left": {**SMALL, "serve": {"served-model-name": "acme/left"}},
    "right": {**SMALL, "serve": {"served-model-name": "acme/right"}},
}
LONG = [{"role": "user", "content": 'He said "model": "blue" {' * 200_000}]
DEEP = json.loads('{"model": "blue", "a": ' * 30 + "1" + "}" * 30)


def run(playbook, *options, **variables):
    return Run(playbook, INVENTORY, *options, **{"vllm_pivot_services": SERVICES, **variables}).wait()


def outcomes(done):
    return {name: row["outcome"] for name, row in done.hosts[HOST.name]["services"].items()}


def send(path="/v1/chat/completions", method="POST", **given):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, gateway(HOST) + path, timeout=60, **given)


def who(reply):
    return reply.json().get("model", reply.status_code)


def chat(model, **given):
    return who(send(json={"messages": [{"role": "user", "content": "Hi"}], "model": model}, **given))


@pytest.fixture(scope="module", autouse=True)
def serving():
    done = run("pivot")
    assert done.status == 0, done


@pytest.mark.journey
def test_the_gateway_routes_by_name():
    listed = send("/v1/models", "GET").json()["data"]
    assert {each["id"] for each in listed} >= {"default", "blue", "left", "acme/left", "right", "acme/right"}
    assert [chat(name) for name in ("default", "acme/left", "right", None, "")] == [
        "blue",
        "acme/left",
        "acme/right",
        "blue",
        "blue",
    ]
    unknown = send(json={"model": "nope"})
    assert (unknown.status_code, unknown.json()["error"]["code"]) == (404, "model_not_found")

    assert who(send(json={"messages": LONG, "model": "left"})) == "acme/left"
    assert who(send(json={"messages": LONG, "deep": DEEP, "model": "right"})) == "acme/right"
    assert who(send(data=r'{"prompt": "a\\", "model": "acme\/l\u0065ft"}')) == "acme/left"
    form = [("file", ("a.wav", b'\0\xff name="model"\r\n\r\nleft\r\n' * 100_000)), ("model", (None, "right"))]
    assert who(send("/v1/audio/transcriptions", files=form)) == "acme/right"

    large = json.dumps({"model": "left", "prompt": "a" * (32 << 20)}).encode()
    assert send(data=large).status_code == 413
    assert send(data=iter([large])).status_code == 413
    assert who(send("/services/left/v1/completions", data=large)) == "acme/left"

    paths = [
        "/health",
        "/services/left/health",
        "/services/nope/health",
        "/services/left/sleep",
        "/services/left/metrics/0",
    ]
    paths += ["/services/left/metrics/1", "/services/left/gateway/metrics", "/gateway/metrics"]
    assert [send(path, "GET").status_code for path in paths] == [200, 200, 404, 404, 200, 503, 200, 200]


@pytest.mark.journey
def test_a_fault_or_a_drain_of_one_leaves_the_others_alone():
    with Poller(gateway(HOST), pause=0.05) as client:
        bad = run("pivot", service="left", vllm_pivot_env={"STANDIN_FAULT": "nonsense"})
        assert outcomes(bad) == {"left": "rolled back"}, bad
        assert "-e service=left" in bad.output
        assert outcomes(run("drain", service="right")) == {"right": "drained"}
        assert (chat("left"), chat("right")) == ("acme/left", 503)
        assert outcomes(run("resume")) == {"default": "unchanged", "left": "unchanged", "right": "resumed"}
    assert client.story == ["blue"]
    assert 'kind="rollback"} 0' not in send("/services/left/gateway/metrics", "GET").text
    assert 'kind="rollback"} 0' in send("/gateway/metrics", "GET").text


@pytest.mark.journey
def test_each_team_has_its_own_key_services_and_rate():
    keys = {
        "search": {"key": "s3cr3t-one", "services": ["left"]},
        "agents": {"key": "s3cr3t-two", "requests_per_minute": 3},
    }
    search, agents = {"x-api-key": "s3cr3t-one"}, {"Authorization": "Bearer s3cr3t-two"}
    started = "systemctl show --property=MainPID 'vllm-*-r0-*' vllm-gateway"
    before, done = shell(HOST, started), run("pivot", "--diff", "-vvv", service="left", vllm_gateway_api_keys=keys)
    assert done.status == 0, done

    assert [chat("left"), chat("left", headers=search), chat("blue", headers=search)] == [401, "acme/left", 403]
    assert who(send("/services/right/v1/completions", json={"prompt": "a"}, headers=search)) == 403
    assert [chat("blue", headers=agents) for _ in range(5)] == ["blue"] * 3 + [429] * 2
    assert 'requests_total{team="agents"} 5' in send("/gateway/teams", "GET").text
    log = shell(
        HOST, "journalctl -u vllm-gateway; cat /etc/modelops-vllm/gateway/*.* /var/lib/modelops-vllm/record.json"
    )
    assert ("{search}" in log, "s3cr3t" in log + done.output) == (True, False)

    revoked = run("pivot", service="left", vllm_gateway_api_keys={"search": keys["search"]})
    assert outcomes(revoked) == {"left": "updated"}, revoked
    assert [chat("left", headers=each) for each in (search, agents)] == ["acme/left", 401]
    assert shell(HOST, started) == before
    assert run("pivot", service="left", vllm_gateway_allow_open=True).status == 0


def test_it_settles_and_the_other_playbooks_see_every_service(tmp_path):
    for _ in range(2):
        again = run("pivot")
    assert "changed=0" in again.output, again
    assert set(outcomes(run("status", vllm_pivot_strict=True)).values()) == {"recorded"}
    assert set(outcomes(run("verify")).values()) == {"verified"}
    assert set(outcomes(run("plan")).values()) == {"planned"}
    assert outcomes(run("restart", service="right")) == {"right": "restarted"}
    assert run("prune").status == 0
    assert run("monitoring", vllm_monitoring_dir=str(tmp_path)).status == 0
    targets = json.loads((tmp_path / "vllm-targets.json").read_text()) + json.loads(
        (tmp_path / "vllm-hosts.json").read_text()
    )
    assert {each["labels"].get("service") for each in targets} == {*SERVICES, None}
    assert {send(each["labels"]["__metrics_path__"], "GET").status_code for each in targets} == {200}


def test_an_overcommitted_host_is_refused_with_the_arithmetic():
    more = {"model": "green", "gpus": [4, 5, 6, 7], "serve": {"served-model-name": "x", "gpu-memory-utilization": 0.94}}
    done = run("pivot", vllm_pivot_services={**SERVICES, "more": more})
    assert outcomes(done)["more"] == "refused", done
    assert "more needs 0.94 of 4" in done.output


def test_after_a_reboot_those_that_share_a_card_start_in_turn():
    lab("power-cycle", HOST)
    wait_for(lambda: shell(HOST, "journalctl -b -u 'vllm-smollm2*' | grep -c 'Starting vLLM server' || true") == "2")
    lines = shell(HOST, "journalctl -b -u 'vllm-smollm2*' -o cat | grep -oE 'non-default args|Starting vLLM server'")
    assert lines.splitlines() == ["non-default args", "Starting vLLM server"] * 2


@pytest.mark.parametrize("service", ["default", "right"])
def test_one_that_joins_a_drained_host_is_drained(service):
    assert (run("remove", service=service).status, run("drain").status, run("pivot").status) == (0, 0, 0)
    assert chat(service) == 503
    assert set(outcomes(run("resume")).values()) == {"resumed"}
    assert chat(service) in ("blue", "acme/right")


def test_an_absent_one_is_removed():
    services = {**SERVICES, "right": {"state": "absent"}}
    assert outcomes(run("pivot", "--check", vllm_pivot_services=services))["right"] == "would remove"
    with Poller(gateway(HOST), pause=0.05) as client:
        done = run("pivot", vllm_pivot_services=services)
        assert (outcomes(done)["right"], chat("right"), chat("left")) == ("removed", 404, "acme/left"), done
        assert outcomes(run("remove", service="left")) == {"left": "removed"}
    assert client.story == ["blue"]
    assert run("uninstall").outcomes == ["uninstalled"]
