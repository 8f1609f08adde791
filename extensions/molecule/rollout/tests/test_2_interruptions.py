"""The controller or the host dies in the middle of a switch."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.client import ask, session
from lab.drive import gateway, lab, record, shell, wait_for

SLOW_START = {"model": "bad", "vllm_pivot_env": {"STANDIN_FAULT": "slow-start"}}
SLOW_GATES = {
    "model": "bad",
    "vllm_pivot_env": {"STANDIN_TOKEN_SECONDS": 0.3},
    "vllm_pivot_bench": {"concurrency": [1], "input_len": 8, "output_len": 8, "rounds": 1, "on_regression": "ignore"},
}
# The last gate then outlasts the moment in which a host takes its controller to be there.
SLOWER_GATES = {**SLOW_GATES, "vllm_pivot_env": {"STANDIN_TOKEN_SECONDS": 0.8}}
SETTLED = "[ ! -e /run/modelops-vllm/switch.json ]"


def said(text):
    return f"grep -qs '{text}' /run/modelops-vllm/job.json"


def stream(host, until):
    request = {"model": "default", "prompt": "Hello", "until": until, "stream": True}
    return session().post(f"{gateway(host)}/v1/completions", json=request, timeout=60).text


def kill_when(fleet, host, phase, **variables):
    """Kills a pivot of this host once the shell condition holds there, and waits for the host to settle."""
    shell(host, "rm -f /run/modelops-vllm/job.json")
    pivot = fleet.begin("pivot", host, **variables)
    fleet.wait_until(host, phase)
    pivot.process.kill()
    assert pivot.wait().status == -signal.SIGKILL
    fleet.wait_until(host, SETTLED)


@pytest.mark.journey
def test_hosts_revert_by_themselves_when_the_controller_is_killed_in_the_start_the_smoke_test_or_the_bench(fleet):
    phases = map(said, ["loading weights", "smoke-testing it", "benchmarking it"])

    with ThreadPoolExecutor() as pool:
        kills = zip(fleet.hosts, phases, [SLOW_START, SLOW_GATES, SLOW_GATES])
        for kill in [pool.submit(kill_when, fleet, host, phase, **slow) for host, phase, slow in kills]:
            kill.result()

    for host in fleet.hosts:
        assert fleet.story(host) == ["blue", "-", "blue"]
        assert record(host)["last_rollback"]["reason"] == "its controller fell silent"


def test_a_kill_in_the_last_gate_reverts_and_a_kill_once_the_commit_has_begun_does_not(fleet):
    early, late, _ = fleet.hosts

    with ThreadPoolExecutor() as pool:
        first = pool.submit(kill_when, fleet, early, said("smoke-testing it again"), **SLOWER_GATES)
        kill_when(fleet, late, said('"name": "commit"'), model="green")
        first.result()

    assert (fleet.story(early), fleet.story(late)) == (["blue", "-", "blue"], ["blue", "green"])
    assert "vllm-blue" not in shell(late, "ls -R /etc/systemd/system")


def test_a_kill_during_the_drain_loses_no_stream_and_a_second_pivot_is_refused_until_the_lock_expires(fleet):
    host = fleet.hosts[1]
    pivot = fleet.begin("pivot", host, **SLOW_START)
    with ThreadPoolExecutor() as pool:
        long_stream = pool.submit(stream, host, "enough")
        try:
            fleet.wait_for_progress(host, "letting")
            second = fleet.run("rollback", host, vllm_pivot_rollback_to="blue")
            pivot.process.kill()
            assert not long_stream.done()
        finally:
            fleet.set_fault(host, "blue", "enough")
        assert long_stream.result().endswith("data: [DONE]\n\n")

    assert second.outcomes == ["failed"], second
    assert "Another pivot holds this host" in second.output
    fleet.wait_until(host, SETTLED)
    assert fleet.story(host) == ["blue", "-", "blue"]
    assert fleet.run("rollback", host, vllm_pivot_rollback_to="blue").outcomes == ["unchanged"]
    pivot.wait()


@pytest.mark.journey
def test_a_host_that_loses_power_mid_switch_comes_up_on_the_last_good_release(fleet):
    host = fleet.hosts[2]
    pivot = fleet.begin("pivot", host, **SLOW_START)
    wait_for(lambda: "loading weights" in pivot.output)
    pivot.process.send_signal(signal.SIGSTOP)  # the boot alone has to do it

    lab("power-cycle", host)

    wait_for(lambda: ask(gateway(host)).source == "blue")
    pivot.process.send_signal(signal.SIGCONT)
    run = pivot.wait()
    assert run.outcomes == ["rolled back"], run
    assert fleet.story(host)[-1] == "blue"


def test_a_boot_finishes_a_commit_that_was_recorded_but_not_applied(fleet):
    host = fleet.hosts[2]
    # The state on disk just after the record's write: nothing enabled, and the gateway's file not yet updated.
    shell(host, "rm /etc/systemd/system/multi-user.target.wants/vllm-blue-*")
    shell(host, r"sed -i -E 's/(server r0 [0-9.]+):[0-9]+/\1:18199/' /etc/modelops-vllm/gateway/servers.cfg")

    lab("power-cycle", host)

    wait_for(lambda: ask(gateway(host)).source == "blue")
    fleet.wait_until(host, "ls /etc/systemd/system/multi-user.target.wants | grep -q vllm-blue")
    assert "middle of a commit" in record(host)["last_rollback"]["reason"]
