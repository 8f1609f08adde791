from pathlib import Path

from lab.client import Poller
from lab.drive import Run, gateway
from lab.hosts import Host

HOST, SCENARIO = Host(14), Path(__file__).parents[1]


def pivot(**serve):
    given = {"model": str(SCENARIO / "models/examined.yml"), "vllm_pivot_bench": {"concurrency": []}}
    return Run("pivot", SCENARIO / "inventory", **given, vllm_pivot_extra_serve=serve).wait()


def figures(run):
    print(run.hosts[HOST.name]["gates"]["quality"])
    return run.hosts[HOST.name]["quality"]["tasks"]["dataset"]


def test_the_same_model_twice_passes():
    first = pivot()
    assert first.outcomes == ["switched"], first
    assert figures(first)["accuracy"] > 0.6

    second = pivot(seed=1)
    assert second.outcomes == ["switched"], second
    assert [each["status"] for each in second.hosts[HOST.name]["gates"]["quality"]] == ["pass"]
    assert figures(second)["lost"] <= 1
    assert "lengthens the canary's outage by about" in second.output


def test_a_damaged_model_is_rolled_back_on_accuracy_alone():
    with Poller(gateway(HOST), pause=2) as client:
        run = pivot(**{"hf-overrides": {"rms_norm_eps": 2.5}, "served-model-name": "damaged"})

    assert run.outcomes == ["rolled back"], run
    gates = run.hosts[HOST.name]["gates"]
    assert [gate for gate, checks in gates.items() if any(each["status"] == "fail" for each in checks)] == ["quality"]
    assert figures(run)["p"] < 0.01
    assert "lost: What is the capital of" in run.output
    assert "damaged" not in client.story
