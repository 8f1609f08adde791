"""Single hosts that serve `blue` become a group that serves `green`, which meets each fault and is dissolved."""

import json
from pathlib import Path

import pytest

from lab.client import Poller, ask
from lab.drive import Run, gateway, lab, record, shell, wait_for
from lab.hosts import Host

INVENTORY = Path(__file__).parents[1] / "inventory"
HEAD, *WORKERS = HOSTS = [Host(74), Host(75), Host(76)]
GROUP = {"vllm_service_group": "vllm", "layout": "tp4-pp3"}
CLOSED = "service_unavailable 10"


def begin(model, *options, **variables):
    return Run("pivot", INVENTORY, *options, model=model, **GROUP, **variables)


def set_fault(host, model, fault):
    shell(host, f"for home in /opt/modelops-vllm/home/*/; do echo {fault} > $home/fault-{model}; done")


def running(host):
    """The models of the release units that are active."""
    units = shell(host, "systemctl list-units --plain --no-legend --state=active 'vllm-*-r0-*' | cut -d' ' -f1")
    return [unit.split("-")[1] for unit in units.split()]


def invocation(host):
    return shell(host, "systemctl show --value -p InvocationID 'vllm-green-*'")


def the_group_serves(model):
    return [running(host) for host in HOSTS] == [[model]] * 3 and ask(gateway(HEAD)).source == model


@pytest.fixture(autouse=True)
def _no_client_hears_from_a_candidate():
    for host in HOSTS:
        shell(host, "rm -f /opt/modelops-vllm/home/*/fault-* /run/modelops-vllm/lease.json")
    with Poller(gateway(HEAD), pause=0.2) as client:
        yield
    assert "bad" not in client.story


@pytest.fixture
def single():
    if [ask(gateway(host)).source for host in HOSTS] != ["blue"] * 3:
        run = Run("pivot", INVENTORY).wait()
        assert run.status == 0, run


@pytest.fixture
def grouped():
    if not the_group_serves("green"):
        run = begin("green").wait()
        assert run.status == 0, run


def test_a_limit_that_cuts_the_group_and_cards_that_differ_are_refused(single):
    cut = begin("green", "--limit", "lab74,lab75").wait()
    shell(WORKERS[1], "touch /etc/lab-b300")
    mixed = begin("green").wait()
    shell(WORKERS[1], "rm /etc/lab-b300")
    assert cut.status, cut
    assert "this run leaves out lab76" in cut.output, cut
    assert mixed.status, mixed
    assert "lab76 has 8x NVIDIA B300" in mixed.output, mixed
    assert "changed=0" in mixed.output
    assert "changed: [" not in cut.output + mixed.output


@pytest.mark.journey
def test_a_crash_on_a_worker_returns_each_host_to_its_own_release(single):
    set_fault(WORKERS[0], "bad", "crash")
    with Poller(gateway(WORKERS[1])) as client:
        run = begin("bad").wait()
    assert run.outcomes == ["rolled back"] * 3, run
    assert "On lab75" in run.output
    assert "No available memory" in run.output
    assert client.story in (["blue", CLOSED, "blue"], ["blue"])  # the head may give up before this one has joined
    assert [ask(gateway(host)).source for host in HOSTS] == ["blue"] * 3


@pytest.mark.journey
def test_single_hosts_become_one_replica_with_one_gateway(single):
    run = begin("green").wait()
    assert run.outcomes == ["switched"] * 3, run
    assert len({row["serving"] for row in run.hosts.values()}) == 1
    assert the_group_serves("green")
    assert [ask(gateway(host)).status for host in WORKERS] == [0, 0]
    assert [len(record(host)["current"]["replicas"][0]["gpus"]) for host in HOSTS] == [4, 4, 4]
    again = begin("green").wait()
    assert again.outcomes == ["unchanged"] * 3, again
    assert "changed: [" not in again.output
    assert Run("verify", INVENTORY).wait().outcomes == ["verified"] * 3


def test_a_part_of_a_serving_group_cannot_be_pivoted_or_removed(grouped):
    for playbook in ("pivot", "rollback", "remove"):
        run = Run(playbook, INVENTORY, "--limit", "lab75").wait()
        assert run.status, run
        assert "this run leaves out lab74, lab76" in run.output, run
    assert the_group_serves("green")


def test_a_killed_worker_restarts_the_group(grouped):
    before = {invocation(host) for host in HOSTS}
    shell(WORKERS[0], "systemctl kill --signal=KILL 'vllm-green-*'")
    wait_for(lambda: not {"", *before} & {invocation(host) for host in HOSTS})
    wait_for(lambda: the_group_serves("green"))


def test_a_worker_that_reboots_restarts_the_group(grouped):
    before = invocation(HEAD)
    lab("power-cycle", WORKERS[1])
    wait_for(lambda: invocation(HEAD) not in ("", before))
    wait_for(lambda: the_group_serves("green"))


def test_a_silent_worker_closes_the_gateway_once_the_engine_hangs(grouped):
    WORKERS[1].power_off()
    wait_for(lambda: ask(gateway(HEAD)).source == CLOSED, 180)
    assert "lab76 does not answer, and neither does the engine" in shell(HEAD, "journalctl -u vllm-node")
    lab("up", WORKERS[1])
    wait_for(lambda: the_group_serves("green"))


@pytest.mark.parametrize("victim", ["controller", "head", "worker"])
def test_a_death_in_the_middle_of_a_switch_brings_the_whole_group_back(victim, grouped):
    set_fault(WORKERS[0], "bad", "hang")
    run = begin("bad")
    wait_for(lambda: all(running(host) == ["bad"] for host in WORKERS), 180)
    if victim == "controller":
        run.process.kill()
    else:
        lab("power-cycle", HEAD if victim == "head" else WORKERS[1])
    outcome = run.wait()
    assert outcome.outcomes == ([] if victim == "controller" else ["rolled back"] * 3), outcome
    wait_for(lambda: the_group_serves("green"))
    assert [record(host)["current"]["release"]["name"] for host in HOSTS] == ["green"] * 3
    assert "did not stop" not in shell(HEAD, "journalctl -u vllm-muster")


def test_a_rollback_that_a_lost_worker_defeated_is_finished_when_it_returns(grouped):
    set_fault(WORKERS[0], "bad", "hang")
    run = begin("bad", vllm_service_stall_timeout=8)
    wait_for(lambda: running(WORKERS[1]) == ["bad"], 180)
    WORKERS[1].power_off()
    outcome = run.wait()
    assert outcome.outcomes == ["ROLLBACK FAILED", "ROLLBACK FAILED", "lost"], outcome
    assert ask(gateway(HEAD)).source == CLOSED
    lab("up", WORKERS[1])
    wait_for(lambda: the_group_serves("green"))


def test_the_group_is_dissolved_and_brought_back_by_a_rollback(grouped):
    single = Run("pivot", INVENTORY).wait()
    assert single.outcomes == ["switched"] * 3, single
    assert [ask(gateway(host)).source for host in HOSTS] == ["blue"] * 3
    assert [running(host) for host in HOSTS] == [["blue"]] * 3
    back = Run("rollback", INVENTORY).wait()
    assert back.outcomes == ["switched"] * 3, back
    assert the_group_serves("green")
    again = Run("rollback", INVENTORY).wait()
    assert again.outcomes == ["unchanged"] * 3, again


def test_other_cards_give_the_whole_group_new_units(grouped):
    before = record(WORKERS[0])["current"]
    others = [index for index in range(8) if index not in before["replicas"][0]["gpus"]]
    run = begin("green", vllm_service_gpus=others).wait()
    assert run.outcomes == ["switched"] * 3, run
    after = record(WORKERS[0])["current"]
    assert (after["replicas"][0]["gpus"], after["id"] != before["id"]) == (others, True)
    assert the_group_serves("green")


@pytest.fixture
def pair(tmp_path):
    """Pivots a fleet whose first two hosts are a group, which switches before the third."""
    variables = {"vllm_service_group": "pair", "layout": "tp4-pp2"}
    (tmp_path / "pair.json").write_text(json.dumps({"pair": {"hosts": {"lab74": {}, "lab75": {}}, "vars": variables}}))
    options = ["-i", str(tmp_path / "pair.json")]
    return lambda playbook, **more: Run(playbook, INVENTORY, *options, vllm_pivot_batches=[1], **more).wait()


def test_a_new_group_is_taken_back_when_a_later_host_fails(pair, single):
    set_fault(HOSTS[2], "green", "crash")
    run = pair("pivot", model="green", vllm_pivot_take_back=True)
    assert run.outcomes == ["taken back", "taken back", "rolled back"], run
    assert [ask(gateway(host)).source for host in HOSTS] == ["blue"] * 3


def test_a_group_is_one_canary_and_a_workflow_returns_all_of_it(pair, single):
    before = {host: row["serving"] for host, row in pair("status").hosts.items()}
    canary = pair("pivot", model="green", vllm_pivot_max_hosts=1)
    assert canary.outcomes == ["switched", "switched", "staged"], canary
    staged = {host: {"before": before[host], "after": row["serving"]} for host, row in canary.hosts.items()}
    undone = pair("rollback", vllm_pivot_workflow=True, vllm_pivot_staged=staged)
    assert undone.outcomes == ["switched", "switched", "unchanged"], undone
    assert [ask(gateway(host)).source for host in HOSTS] == ["blue"] * 3


def test_remove_leaves_no_unit_on_any_node(grouped):
    run = Run("remove", INVENTORY).wait()
    assert run.outcomes == ["removed"] * 3, run
    assert [shell(host, "find /etc/systemd/system -name 'vllm-*'") for host in HOSTS] == [""] * 3
