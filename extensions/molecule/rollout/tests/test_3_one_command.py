"""Several playbooks or roles in one command, where Ansible keeps every fact and register."""

import json

import pytest

from lab.drive import record, shell
from lab.places import CHECKOUT


@pytest.fixture
def together(fleet, tmp_path):
    def run(*plays):
        (tmp_path / "site.yml").write_text(json.dumps(plays))
        return fleet.run(str(tmp_path / "site.yml"), fleet.hosts[0], cwd=CHECKOUT / "extensions/molecule/shared")

    return run


def playbook(name, **variables):
    return {"import_playbook": str(CHECKOUT / f"playbooks/{name}.yml"), "vars": variables}


def test_a_second_pivot_reports_only_the_gates_that_it_ran(fleet, together):
    fleet.set_fault(fleet.hosts[0], "bad", "nonsense")

    run = together(playbook("pivot", vllm_pivot_model="green"), playbook("pivot", vllm_pivot_model="bad"))

    assert run.outcomes == ["rolled back"], run
    gates = run.hosts["lab21"]["gates"]
    assert (gates["bench"], gates["smoke again"], run.hosts["lab21"]["points"]) == ([], [], [])


def test_verify_after_a_stage_measures_what_is_live_with_its_own_settings(together):
    run = together(playbook("stage", vllm_pivot_model="green", vllm_pivot_layout="tp2"), playbook("verify"))

    assert run.outcomes == ["verified"], run
    row = run.hosts["lab21"]
    assert [point["layout"] for point in row["points"]] == ["tp4"]
    assert [gate for gate, checks in row["gates"].items() if checks] == ["bench", "smoke", "smoke again"]


def test_the_service_role_takes_new_settings_each_time_and_unlocks_after_a_report(fleet, together):
    host = fleet.hosts[0]
    release = record(host)["current"]["release"]
    uses = [
        {
            "role": "modelops.vllm.vllm_service",
            "vllm_service_release": {**release, "name": f"on-{port}"},
            "vllm_service_first_port": port,
        }
        for port in (18300, 18400)
    ]
    roles = {"hosts": "vllm", "become": True, "gather_facts": False, "roles": ["modelops.vllm.vllm_host", *uses]}

    run = together(playbook("status"), roles)

    assert run.status == 0, run
    assert "--port=18400" in shell(host, "cat /etc/systemd/system/vllm-on-18400-*")
    assert "lease.json" not in shell(host, "ls /run/modelops-vllm")
