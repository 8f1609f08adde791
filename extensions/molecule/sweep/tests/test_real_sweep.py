import json
import re
import shutil
from pathlib import Path

import pytest

from lab.client import Poller
from lab.drive import Run, gateway, record, shell
from lab.hosts import Host
from lab.places import CHECKOUT

HOST = Host(41)
INVENTORY = Path(__file__).parents[1] / "inventory"
RESULTS = CHECKOUT / "build/sweep"


def test_a_sweep_writes_every_output_agrees_with_vllms_log_and_puts_the_release_back():
    before = record(HOST)["current"]
    shutil.rmtree(RESULTS, ignore_errors=True)

    with Poller(gateway(HOST), pause=2) as client:
        given = {"sweep": "smollm2-ngram", "vllm_sweep_target": 1, "vllm_sweep_dir": str(RESULTS)}
        run = Run("sweep", INVENTORY, "--limit", HOST.name, **given).wait()

    assert (run.status, run.outcomes) == (0, ["swept"]), run
    assert client.story[:2] == ["smollm2-135m", "service_unavailable 10"]
    assert set(client.story[2:]) <= {"smollm2-135m"}
    assert record(HOST)["current"] == before
    (folder,) = RESULTS.iterdir()
    assert {path.name for path in folder.iterdir()} == {
        "results.json",
        "points.csv",
        "inferencex.json",
        "summary.md",
        "report.html",
        "winner-cpu-64-48.yml",
    }
    results = json.loads((folder / "results.json").read_text())
    assert (len(results["points"]), results["failures"]) == (8, [])
    assert "-e layout=tp1" in results["choices"][0]["command"]

    # Each line of the log covers ten seconds. Those that reach back into the smoke test are left out.
    began = float(shell(HOST, "journalctl -o short-unix -t ansible-modelops.vllm.vllm_bench | tail -4").split()[0])
    log = shell(HOST, f"journalctl -u 'vllm-sweep-*' -o cat --since @{began + 10:.0f}")
    lines = re.findall(r"Mean acceptance length: ([\d.]+),.*?Accepted: (\d+) tokens, Drafted: (\d+) tokens", log)
    accepted, drafted = (sum(int(line[column]) for line in lines) for column in (1, 2))
    drafts = sum(int(line[1]) / (float(line[0]) - 1) if int(line[1]) else int(line[2]) / 3 for line in lines)
    points = [point for point in results["points"] if point["speculative"] == "ngram" and point["drafts"]]
    ours = sum(point["acceptance_length"] * point["drafts"] for point in points) / sum(
        point["drafts"] for point in points
    )
    print(f"acceptance length {ours:.3f}, and {1 + accepted / drafts:.3f} in the log, of {drafted} drafted tokens")
    assert ours == pytest.approx(1 + accepted / drafts, rel=0.1)
