"""`bad` takes all eight cards, so `blue` has to stop for it and be brought back."""

import re

import pytest
from support import stored

from lab.drive import put, record, shell

DEMANDING = """
repo: HuggingFaceTB/SmolLM2-135M-Instruct
layout: tp4
serve:
  max-model-len: 65536
  reasoning-parser: glm47
  tool-call-parser: glm47
  enable-auto-tool-choice: true
  hf-overrides: {num_attention_heads: 8, num_key_value_heads: 8, max_position_embeddings: 65536}
smoke:
  new_reference: true
  custom:
    - name: echo
      request: {messages: [{role: user, content: "Say {{ 6 * 7 }}"}]}
      assert: contains(choices[0].message.content, '{{ 6 * 7 }}')
"""


def faulty(fault):
    return {"model": "bad", "vllm_pivot_env": {"STANDIN_FAULT": fault}}


@pytest.mark.journey
def test_a_crash_on_the_canary_is_diagnosed_and_reaches_no_other_host(fleet):
    run = fleet.run("pivot", **faulty("crash"))

    assert run.status != 0
    assert run.outcomes == ["rolled back", "staged", "staged"], run
    assert "kv_cache_too_small: ValueError: No available memory" in run.output
    assert "ExecStart" not in run.output, "the failed step printed the host's record"
    assert "lab21 pass warn pass warn pass fail pass rolled back blue tp4" in " ".join(run.output.split())
    assert [fleet.story(host) for host in fleet.hosts] == [["blue", "-", "blue"], ["blue"], ["blue"]]
    assert shell(fleet.hosts[0], "ls /etc/systemd/system | grep -c vllm-bad || true") == "0"


def test_a_hang_a_death_on_the_first_request_and_a_slow_release_are_each_rolled_back(fleet):
    cases = [
        ("hang", "start", "made no progress for 8 s while starting the workers. nccl_p2p_hang"),
        ("dies-when-asked", "start", "exited while waiting for a first token. unknown: KeyError: 'request-1'"),
        ("slow", "bench", "against a floor of 10"),
    ]
    for host, (fault, _, _) in zip(fleet.hosts, cases):
        fleet.set_fault(host, "bad", fault)

    bench = {**record(fleet.hosts[2])["current"]["release"]["bench"], "on_regression": "fail"}

    begun = [fleet.begin("pivot", host, model="bad", vllm_pivot_bench=bench) for host in fleet.hosts]
    *_others, run = runs = [each.wait() for each in begun]

    assert [each.outcomes for each in runs] == [["rolled back"]] * 3, runs
    assert stored.lost_keys("reports/failed.json", {"format": 1, "hosts": run.hosts}) == []
    # Another layout does not explain so large a fall.
    assert "regression: fail. tok_s_user fell from" in run.output
    assert re.search(r"lab23 +tok/s/user, 8/8 at 2 +[\d.]+ +[45]\.\d +-\d\d%", run.output), run
    assert "lab23  seconds to start" in run.output
    for host, own, (_, gate, said) in zip(fleet.hosts, runs, cases):
        gates = own.hosts[host.name]["gates"]
        assert said in next(check["detail"] for check in gates[gate] if check["status"] == "fail")
        assert [check["status"] for check in gates["restored"]] == ["pass"] * 3
        assert fleet.story(host) == ["blue", "-", "blue"]


def test_a_later_host_that_drifts_from_the_canary_stops_the_rollout_and_takes_the_canary_back(fleet, tmp_path):
    (tmp_path / "green.yml").write_text(DEMANDING)
    fleet.set_fault(fleet.hosts[1], "green", "drifted")

    run = fleet.run("pivot", model=str(tmp_path / "green.yml"), vllm_pivot_batches="1,1", vllm_pivot_take_back=True)

    assert run.status != 0
    assert run.outcomes == ["taken back", "rolled back", "staged"], run
    assert [fleet.story(host) for host in fleet.hosts] == [["blue", "green", "blue"], ["blue"], ["blue"]]
    *others, drift = run.hosts["lab22"]["gates"]["smoke"]
    assert (drift["status"], drift["drift"]) == ("fail", 0.3)
    assert "on lab21" in drift["detail"]
    assert {check["name"]: check["status"] for check in others} == dict.fromkeys(
        ["fact", "code", "stream", "reasoning", "tools", "json", "long_context", "load", "decode", "echo"], "pass"
    )
    assert others[-1]["extract"] == "You said: Say {{ 6 * 7 }}"
    blue, green = record(fleet.hosts[0])["current"], record(fleet.hosts[0])["history"][0]
    assert {gate for gate, checks in blue["gates"].items() if checks} == {"start", "smoke", "bench", "smoke again"}
    assert (green["gates"]["smoke"][-1]["status"], green["release"]["smoke"]["new_reference"]) == ("skipped", False)


def test_someone_elses_process_on_a_needed_gpu_is_named_and_left_alone(fleet):
    host = fleet.hosts[0]
    put(host, "/usr/local/bin/train", "#!/bin/sh\necho 6 > /dev/shm/gpu-claim-$$\nexec sleep 300\n", "755")
    shell(host, "systemd-run --unit=training --collect /usr/local/bin/train")
    try:
        run = fleet.run("pivot", host, model="bad")
    finally:
        shell(host, "systemctl is-active training; systemctl stop training")

    assert run.outcomes == ["failed"], run
    assert "GPU 6 is held by sleep" in run.output
    assert "training.service" in run.output
    assert fleet.story(host) == ["blue"]


def test_a_disk_that_fills_up_during_the_switch_does_not_block_the_rollback(fleet):
    host, state = fleet.hosts[0], "/var/lib/modelops-vllm"
    assert [fleet.run("pivot", host, model=name).status for name in ("green", "blue")] == [0, 0]
    shell(
        host, f"cp -a {state} /tmp/state; mount -t tmpfs -o size=300m,mode=755 tmpfs {state}; mv /tmp/state/* {state}"
    )
    try:
        before = record(host)
        pivot = fleet.begin("pivot", host, model="bad")
        fleet.wait_for_progress(host, "starting bad")
        shell(host, f"cat /dev/zero > {state}/filler || true")
        run = pivot.wait()
        assert run.outcomes == ["rolled back"], run
        assert "No space left on device" in run.output
        assert record(host) == before

        again = fleet.run("rollback", host, vllm_pivot_rollback_to="green")
        assert again.outcomes == ["failed"], again
        assert "has only 0 MiB free" in again.output
    finally:
        shell(host, f"rmdir /tmp/state; umount {state}")
    assert fleet.story(host) == ["blue", "green", "blue", "-", "blue"]


def test_a_rollback_that_fails_says_so_loudly_and_serves_no_nonsense(fleet):
    host = fleet.hosts[0]
    pivot = fleet.begin("pivot", host, **faulty("nonsense"))
    fleet.wait_for_progress(host, "starting bad")
    fleet.set_fault(host, "blue", "nonsense")

    run = pivot.wait()

    assert run.outcomes == ["ROLLBACK FAILED"], run
    assert "THIS HOST MAY BE SERVING NOTHING" in run.output
    assert "ROLLBACK FAILED" in shell(host, "journalctl --priority=crit --unit=vllm-switch")
    assert fleet.story(host) == ["blue", "-"]
    assert "THAT FAILED" in fleet.run("status", host).output
