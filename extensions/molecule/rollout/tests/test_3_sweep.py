"""A sweep that is killed and resumed, over a layout that works, one that crashes and one that cannot fit."""

import json
import signal

from lab.drive import shell, wait_for

SPACE = {"layouts": "tp8,tp4,tp3", "speculative": [False, True], "lengths": "16/100", "concurrency": "1,2", "rounds": 1}
JOURNAL = "/var/lib/modelops-vllm/sweeps/*.json"


def test_a_killed_sweep_puts_the_releases_back_and_the_next_one_fills_the_gaps(fleet, tmp_path):
    hosts = good, crashing = fleet.hosts[:2]
    given = {"model": "green", "sweep": SPACE, "vllm_sweep_dir": str(tmp_path), "vllm_sweep_target": "10"}
    fleet.set_fault(crashing, "green", "crash")

    killed = fleet.begin("sweep", *hosts, **given)
    wait_for(
        lambda: "100 out, for 1 users" in killed.output or killed.process.poll() is not None,
        240,
    )
    killed.process.kill()
    first = killed.wait()
    assert first.status == -signal.SIGKILL, first
    for host in hosts:
        fleet.wait_until(host, "[ ! -e /run/modelops-vllm/switch.json ]")
        shell(host, "rm -f /run/modelops-vllm/lease.json")
    assert fleet.story(good) == ["blue", "-", "blue"]
    kept = json.loads(shell(good, f"cat {JOURNAL}"))["points"]

    run = fleet.run("sweep", *hosts, **given)

    assert (run.status, run.outcomes) == (0, ["swept"] * 2), run
    (folder,) = tmp_path.iterdir()
    results = json.loads((folder / "results.json").read_text())
    assert [(each["host"], each["layout"]) for each in results["points"]] == [(good.name, "tp8")] * 4
    assert {each["duration_s"] for each in kept} < {each["duration_s"] for each in results["points"]}
    assert [(each["label"], each["diagnosis"]["kind"]) for each in results["failures"]] == [
        ("tp4", "kv_cache_too_small"),
        ("tp4 + ngram", "kv_cache_too_small"),
    ]
    assert "TP3 does not divide" in results["left_out"][0]["reason"]
    assert f"--limit lab21,lab22,lab23 -e model={folder}/winner-rtx-pro-6000-16-100.yml -e layout=tp8" in run.output
    for host in hosts:
        assert (set(fleet.story(host)), fleet.story(host)[-1]) == ({"blue", "-"}, "blue")
        assert shell(host, f"ls /etc/systemd/system {JOURNAL} 2>/dev/null | grep -c sweep || true") == "0"


def test_a_sweep_leaves_a_host_serving_unless_all_are_named(fleet, tmp_path):
    given = {"model": "green", "sweep": SPACE, "vllm_sweep_dir": str(tmp_path)}
    names, spared = ",".join(host.name for host in fleet.hosts), fleet.hosts[2]

    def check(limit):
        return fleet.run("sweep", options=["--check", "--limit", limit], **given)

    refused = [fleet.run("sweep", **given), check("vllm")]
    allowed = [check(names), check(f"all:!{spared.name}")]
    assert [fleet.story(host) for host in fleet.hosts] == [["blue"]] * 3
    shell(spared, "systemctl stop vllm-gateway")
    try:
        refused.append(check(f"all:!{spared.name}"))
    finally:
        shell(spared, "systemctl start vllm-gateway")

    assert [run.status for run in allowed] == [0, 0], allowed
    for run in refused:
        assert run.status != 0
        assert "every host that serves" in " ".join(run.output.split()), run
        assert "Lock the host" not in run.output
    assert f"--limit {names}" in " ".join(refused[0].output.split())
