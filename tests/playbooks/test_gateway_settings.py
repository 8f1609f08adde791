"""The gateway's and the monitoring's own tasks, on the controller."""

import hashlib
import json
import sys

import pytest
import yaml
from support import CHECKOUT

from lab.drive import Run

KEY = "9f2c41d07be85a36c1f49d20e7b3685a"
MONITORING = CHECKOUT / "roles/vllm_monitoring"
RULES = (MONITORING / "files/vllm-alerts.yml").read_text()


@pytest.fixture
def play(tmp_path):
    def run(tasks, hosts, **extra):
        local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        extra["ansible_remote_tmp"] = str(tmp_path / "remote")  # the account may have no home
        (tmp_path / "hosts.json").write_text(json.dumps({"vllm": {"hosts": hosts, "vars": local}}))
        (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "vllm", "gather_facts": False, "tasks": tasks}]))
        shared = CHECKOUT / "extensions/molecule/shared"
        return Run(str(tmp_path / "play.yml"), tmp_path / "hosts.json", "-vvv", cwd=shared, **extra).wait()

    return run


def gateway(tasks_from):
    return [{"import_role": {"name": "modelops.vllm.vllm_gateway", "tasks_from": tasks_from}}]


def failed(run):
    return {line.split("[")[1].split("]")[0] for line in run.output.splitlines() if line.startswith("fatal: [")}


def test_the_example_passes_with_a_random_key_and_its_certificate(play):
    example = yaml.safe_load((CHECKOUT / "inventory/example/group_vars/vllm.yml").read_text())
    sound = {**example, "vllm_gateway_api_key": KEY}
    plain = {**sound, "vllm_gateway_tls_certificate": ""}
    hosts = {"example": sound, "plain": plain, "meant": {**plain, "vllm_gateway_allow_plain": True}}
    hosts["weak"] = {**sound, "vllm_gateway_api_key": "our-very-secret-key"}

    run = play(gateway("preflight"), hosts)

    assert failed(run) == {"plain", "weak"}, run
    assert (KEY in run.output, "very-secret" in run.output) == (False, False)


@pytest.mark.system
@pytest.mark.parametrize(("extra", "refused"), [("", {"key", "tls"}), (True, {"key"})])
def test_a_word_in_the_inventory_takes_no_protection_away(play, extra, refused):
    def host(has, word):
        state = {"gateway": {"has_key": False, "has_tls": False, has: True}, "missing_packages": []}
        return {"vllm_host_state": state, word: True}

    hosts = {"key": host("has_key", "vllm_gateway_allow_open"), "tls": host("has_tls", "vllm_gateway_allow_plain")}

    run = play(gateway("protection"), hosts, vllm_gateway_allow_plain=extra)

    assert failed(run) == refused, run


@pytest.mark.system
def test_edited_alert_rules_stay_and_those_of_an_earlier_version_are_updated(play, tmp_path):
    earlier = (CHECKOUT / "tests/fixtures/0.4.0/vllm-alerts.yml").read_text()
    texts = {"edited": RULES.replace("for: 5m", "for: 9m"), "earlier": earlier}
    for name, text in texts.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "vllm-alerts.yml").write_text(text)
        (tmp_path / name / "vllm-alerts.yml").chmod(0o640)
    role = {"import_role": {"name": "modelops.vllm.vllm_monitoring", "tasks_from": "write"}}
    places = [{"host": "localhost", "dir": str(tmp_path / name)} for name in texts]
    tasks = [{**role, "vars": {"__vllm_monitoring_place": each}} for each in places]

    run = play(tasks, {"a": {"__vllm_monitoring_found": {"services": {}}}})

    files = [tmp_path / name / "vllm-alerts.yml" for name in texts]
    assert [path.read_text() for path in files] == [texts["edited"], RULES], run
    assert [path.stat().st_mode & 0o777 for path in files] == [0o640, 0o640]


@pytest.mark.parametrize("name", ["vllm-alerts.yml", "vllm-dashboard.json"])
def test_todays_files_will_be_known_for_the_collections_own(name):
    known = yaml.safe_load((MONITORING / "vars/main.yml").read_text())["__vllm_monitoring_own_files"]
    assert hashlib.sha256((MONITORING / "files" / name).read_bytes()).hexdigest() in known
