"""What a look at the host finds, and what the plan makes of it."""

import re

import pytest

from lab.client import ask
from lab.drive import gateway, lab, record, shell, wait_for


def replica(host):
    return record(host)["current"]["replicas"][0]


def invocation(host):
    return shell(host, f"systemctl show --value -p InvocationID {replica(host)['unit']}")


def modules_run(host):
    return re.findall(r" ansible-([\w.]+)\[\d+\]: Invoked", shell(host, "journalctl -b | grep Invoked"))


@pytest.mark.journey
def test_an_engine_that_hangs_from_boot_fails_the_status_and_a_pivot_repairs_it(fleet):
    host = fleet.hosts[2]
    fleet.set_fault(host, "blue", "hang")
    shell(host, "sync")
    lab("power-cycle", host)
    fleet.wait_until(host, "journalctl -b -t vllm | grep -q nccl")
    fleet.set_fault(host, "blue", "none")

    status, run = fleet.run("status", host), fleet.run("pivot", host)

    assert (status.status, status.outcomes) == (2, ["not answering"]), status
    assert (run.status, run.outcomes) == (0, ["switched"]), run
    wait_for(lambda: ask(gateway(host)).source == "blue")


def test_a_host_with_nothing_to_do_is_not_the_canary_and_is_only_looked_at(fleet):
    ahead, second, _ = fleet.hosts
    assert fleet.run("pivot", ahead, model="green").outcomes == ["switched"]
    fleet.set_fault(second, "green", "nonsense")
    before = modules_run(ahead)

    run = fleet.run("pivot", model="green")

    assert run.outcomes == ["unchanged", "rolled back", "staged"], run
    assert modules_run(ahead)[len(before) :] == ["modelops.vllm.vllm_host_info"], run


def test_a_rollback_undoes_only_a_stopped_rollout_and_a_second_one_changes_nothing(fleet):
    assert fleet.run("pivot", fleet.hosts[1], layout="tp2").outcomes == ["switched"]
    before = [record(host)["current"]["id"] for host in fleet.hosts]
    assert fleet.run("pivot", model="green", vllm_pivot_max_hosts=1).outcomes == ["switched", "staged", "staged"]

    first, second = fleet.run("rollback"), fleet.run("rollback")

    assert (first.outcomes, second.outcomes) == (["switched", "unchanged", "unchanged"], ["unchanged"] * 3), second
    assert [record(host)["current"]["id"] for host in fleet.hosts] == before
    assert fleet.run("pivot", fleet.hosts[1], layout="auto").outcomes == ["switched"]


def test_gate_settings_need_no_restart_and_other_cards_take_a_new_unit(fleet):
    host = fleet.hosts[0]
    assert fleet.run("pivot", host).status == 0
    old, run_of_old, smoke = replica(host), invocation(host), {"vllm_pivot_smoke": {"checks": ["fact"]}}
    others = [index for index in range(8) if index not in old["gpus"]]

    strict = fleet.run("status", host, vllm_pivot_strict=True, **smoke)
    preview = fleet.run("pivot", host, options=["--check"], **smoke)
    updated = fleet.run("pivot", host, **smoke)

    assert (strict.status, strict.outcomes, preview.outcomes) == (2, ["differs"], ["would update"]), preview
    assert updated.hosts[host.name]["notes"] == ["updated: the smoke gate's settings"], updated
    assert (record(host)["current"]["release"]["smoke"]["checks"], invocation(host)) == (["fact"], run_of_old)
    assert fleet.run("status", host, vllm_pivot_strict=True, **smoke).outcomes == ["recorded"]

    moved = fleet.run("pivot", host, vllm_service_gpus=others)

    assert moved.outcomes == ["switched"], moved
    new = replica(host)
    assert (new["gpus"], new["unit"] != old["unit"], new["port"] != old["port"]) == (others, True, True)
    assert fleet.story(host) == ["blue"]
