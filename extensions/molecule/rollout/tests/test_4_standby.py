"""A release sleeps under real systemd and HAProxy."""

import pytest

from lab.client import QUESTION, session
from lab.drive import gateway, shell


def process(host):
    return session().post(f"{gateway(host)}/v1/completions", json=QUESTION, timeout=9).json()["system_fingerprint"]


@pytest.mark.journey
def test_a_failed_gate_and_a_rollback_wake_the_old_release_and_no_client_can_put_one_to_sleep(fleet):
    host, standby = fleet.hosts[1], {"vllm_service_standby": True, "vllm_service_side_by_side": False}
    assert (run := fleet.run("pivot", host, model="green", **standby)).outcomes == ["switched"], run
    assert "started without vllm_service_standby" in run.output
    green = process(host)
    assert session().post(f"{gateway(host)}/sleep", timeout=9).status_code == 404

    run = fleet.run("pivot", host, model="bad", vllm_pivot_env={"STANDIN_FAULT": "nonsense"}, **standby)
    assert (run.outcomes, process(host)) == (["rolled back"], green), run

    assert (run := fleet.run("pivot", host, model="blue", **standby)).outcomes == ["switched"], run
    assert (run := fleet.run("rollback", host, **standby)).outcomes == ["switched"], run
    assert process(host) == green

    # A sleeper that dies must stay down, since another release has its cards.
    (sleeper,) = shell(host, "ls /run/modelops-vllm/asleep").split()
    shell(host, f"systemctl kill --signal=KILL {sleeper}; sleep 7; ! systemctl is-active --quiet {sleeper} || exit 1")
    assert (run := fleet.run("pivot", host, model="blue")).outcomes == ["switched"], run
    assert not shell(host, "ls /run/modelops-vllm/asleep")
