import json
import shutil

from lab.client import Poller, ask
from lab.drive import Run
from lab.gpu_host import INVENTORY, NAME, current
from lab.places import CHECKOUT

RESULTS = CHECKOUT / "build/gpu-sweep"
SPACE = {"layouts": "tp1", "speculative": [False, True], "lengths": "256/128", "concurrency": "1-256", "rounds": 4}


def test_a_sweep_measures_1_to_256_users_with_and_without_ngram_and_puts_the_release_back(gateway):
    before = current()
    shutil.rmtree(RESULTS, ignore_errors=True)

    with Poller(gateway, pause=1) as client:
        given = {"sweep": {**SPACE, "model": "gpu-scenario"}, "vllm_sweep_dir": str(RESULTS)}
        run = Run("sweep", INVENTORY, "--limit", NAME, **given).wait()

    assert (run.status, run.outcomes) == (0, ["swept"]), run
    (folder,) = RESULTS.iterdir()
    print((folder / "summary.md").read_text())
    results = json.loads((folder / "results.json").read_text())
    points = {(point["speculative"], point["concurrency"]): point for point in results["points"]}
    assert results["failures"] == []
    assert set(points) == {(method, 2**power) for method in ("none", "ngram") for power in range(9)}
    assert not any(point["failed"] for point in points.values())
    assert points["ngram", 256]["acceptance_length"] > 1
    assert points["none", 256]["acceptance_length"] is None
    assert points["none", 256]["joules_per_token"] > 0
    assert client.story[:2] == ["gpu-scenario", "service_unavailable 10"]
    assert client.story[2:] in ([], ["gpu-scenario"])
    assert current() == before
    assert ask(gateway).status == 200
