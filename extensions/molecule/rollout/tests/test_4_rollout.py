"""Pivots that succeed, and the playbooks around them."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PUBLIC_VARIABLES, stored

from lab.client import ask, session
from lab.drive import gateway, put, record, shell, wait_for

HOOK = """
- name: Note the hook
  ansible.builtin.shell: echo %s $(ls /etc/systemd/system/*.wants | grep -o -e blue -e green) >> /run/hooks
"""


def chunks(host, **more):
    request = {"model": "default", "prompt": "Hello", "stream": True, **more}
    with session().post(f"{gateway(host)}/v1/completions", json=request, stream=True, timeout=60) as response:
        return [(time.monotonic(), line) for line in response.iter_lines(chunk_size=None) if line]


@pytest.mark.journey
def test_side_by_side_the_whole_fleet_switches_and_back_without_a_failed_request(fleet, tmp_path):
    canary = fleet.hosts[0]
    for name in ("before", "after"):
        (tmp_path / f"{name}.yml").write_text(HOOK % name)
    for host in fleet.hosts:
        shell(host, "rm -f /run/hooks")
    home = record(canary)["current"]["release"]["home"]
    shell(canary, f"cd {home}; runuser -u vllm -- sh -c 'mkdir -p .cache; echo built > .cache/kernel'")
    old_gpus = record(canary)["current"]["replicas"][0]["gpus"]
    hooks = {f"vllm_pivot_{name}_switch": str(tmp_path / f"{name}.yml") for name in ("before", "after")}

    pivot = fleet.begin("pivot", model="green", **hooks)
    fleet.wait_until(canary, "ls /etc/systemd/system | grep -q vllm-green")
    with ThreadPoolExecutor() as pool:
        across_the_flip = pool.submit(chunks, canary, until="enough")
        try:
            wait_for(lambda: "green" in fleet.clients[canary].story, 240)
        finally:
            fleet.set_fault(canary, "blue", "enough")
        run = pivot.wait()

    assert (run.status, run.outcomes) == (0, ["switched"] * 3), run
    assert stored.lost_keys("reports/pivot.json", {"format": 1, "hosts": run.hosts}) == []
    times, lines = zip(*across_the_flip.result())
    assert (len(lines), lines[-1]) == (json.loads(lines[-2][6:])["usage"]["completion_tokens"] + 2, b"data: [DONE]")
    assert b'"blue"' in lines[-2]
    assert times[-1] > next(answer.time for answer in fleet.clients[canary].answers if answer.source == "green")
    assert len({round(moment, 2) for moment in times}) > 100, "the stream was buffered"
    assert re.search(r"blue .* keeps serving: the GPUs have room for both", run.output), run
    assert sorted(old_gpus + record(canary)["current"]["replicas"][0]["gpus"]) == list(range(8))
    assert run.output.rindex("  [lab21] ") < run.output.index("  [lab22] "), "the canary did not go first and alone"
    for host in fleet.hosts:
        assert shell(host, "cat /run/hooks") == "before blue\nafter green"
        assert shell(host, f"stat -c %U {home}/.cache/kernel") == "vllm"

    nowhere = "http://127.77.0.21:9"
    back = fleet.run("rollback", vllm_model_endpoint=nowhere, vllm_host_environment={"HF_ENDPOINT": nowhere})

    assert (back.status, back.outcomes) == (0, ["switched"] * 3), back
    assert [fleet.story(host) for host in fleet.hosts] == [["blue", "green", "blue"]] * 3


def test_a_slow_start_that_keeps_moving_outlasts_the_stall_and_revert_limits_and_a_dropped_connection(fleet):
    host = fleet.hosts[0]
    slow = {"STANDIN_FAULT": "slow-start", "STANDIN_WORKER_SECONDS": 3}
    staged = fleet.run("stage", host, model="green", layout="2xtp4", vllm_pivot_env=slow)
    assert (staged.status, staged.outcomes) == (0, ["staged"]), staged
    assert shell(host, "cd /etc/systemd/system; systemctl is-enabled vllm-green-* || true") == "disabled\ndisabled"
    assert fleet.story(host) == ["blue"]

    pivot = fleet.begin("pivot", host, model="green", layout="2xtp4", vllm_pivot_env=slow)
    fleet.wait_for_progress(host, "loading weights")
    shell(host, "systemd-run --on-active=1 --timer-property=AccuracySec=1ms pkill -KILL -u ops sshd")
    run = pivot.wait()

    assert run.outcomes == ["switched"], run
    assert re.search(r"importing vLLM while blue .*stopping blue .*loading weights", run.output, re.DOTALL), run
    assert "from the beginning" not in run.output, run
    assert "out of reach; trying again" in run.output
    assert record(host)["current"]["start_seconds"] > 20
    assert fleet.story(host) == ["blue", "-", "green"]

    pids = [session().get(f"{gateway(host)}/metrics/{n}", timeout=5).text.split('"')[1] for n in (0, 1)]
    assert len(set(pids)) == 2
    assert session().get(f"{gateway(host)}/metrics/2", timeout=5).status_code == 503
    with ThreadPoolExecutor(8) as pool:  # with a prompt, they would be one conversation and stay on one replica
        streams = list(pool.map(lambda _: chunks(host, prompt="", max_tokens=200), range(8)))
    answered = [json.loads(stream[0][1][6:])["system_fingerprint"] for stream in streams]
    assert min(map(answered.count, pids)) >= 3


def test_a_sampler_out_of_memory_is_cured_once_and_reported(fleet):
    host = fleet.hosts[0]

    run = fleet.run("pivot", host, model="green", vllm_pivot_env={"STANDIN_FAULT": "sampler-oom"})

    assert run.outcomes == ["switched"], run
    assert "ready: warn" in run.output
    assert "but only with max-num-seqs: 256" in run.output
    assert fleet.story(host) == ["blue", "green"]


@pytest.mark.parametrize("empty", ["", None])
def test_with_every_variable_empty_the_canary_still_goes_first_and_alone(fleet, empty):
    names = set(PUBLIC_VARIABLES) - {"vllm_pivot_report_file"}
    fleet.set_fault(fleet.hosts[0], "green", "nonsense")

    run = fleet.run("pivot", model="green", **dict.fromkeys(names, empty))

    assert run.outcomes == ["rolled back", "staged", "staged"], run
    assert [fleet.story(host) for host in fleet.hosts] == [["blue"]] * 3


def test_status_shows_drift_and_verify_fails_on_a_host_gone_bad(fleet):
    good, edited, babbling = fleet.hosts
    name = record(edited)["current"]["replicas"][0]["unit"]
    shell(edited, f"echo '# debugging' >> /etc/systemd/system/{name}")
    fleet.set_fault(babbling, "blue", "nonsense")

    status, verify = fleet.run("status"), fleet.run("verify")

    assert (status.status, status.outcomes) == (0, ["recorded", "drifted", "recorded"]), status
    since = f"since {record(good)['current']['since']}: HuggingFaceTB/SmolLM2-135M-Instruct"
    assert any(note.startswith(since) for note in status.hosts[good.name]["notes"]), status
    assert f"drift: {name} was edited" in status.output
    assert verify.status != 0
    assert verify.outcomes == ["verified", "failed", "failed"], verify
    assert stored.lost_keys("reports/verify.json", {"format": 1, "hosts": verify.hosts}) == []
    assert [verify.hosts[host.name]["gates"]["smoke"][-1]["drift"] for host in (good, babbling)] == [0, 6]
    assert fleet.run("rollback", edited, vllm_pivot_rollback_to="blue").outcomes == ["switched"]
    assert "debugging" not in shell(edited, f"cat /etc/systemd/system/{name}")


def test_remove_deletes_only_the_collections_units_and_keeps_the_record(fleet):
    host = fleet.hosts[1]
    put(host, "/etc/systemd/system/vllm-by-hand.service", "[Service]\nExecStart=/bin/true\n")

    run = fleet.run("remove", host)

    assert run.outcomes == ["removed"], run
    assert shell(host, "find /etc/systemd/system -name 'vllm*' -printf '%f'") == "vllm-by-hand.service"
    assert shell(host, "pgrep -c -u vllm,vllm-gateway || true") == "0"
    assert ask(gateway(host)).status == 0
    assert (record(host)["current"], record(host)["history"][0]["release"]["name"]) == (None, "blue")
    assert fleet.run("pivot", host).outcomes == ["switched"]
