from lab.client import Poller, ask
from lab.drive import gateway, record, shell
from lab.roles import HOST, converge


def test_both_replicas_passed_and_clients_reach_them():
    current = record(HOST)["current"]
    assert (current["release"]["layout"], len(current["replicas"])) == ("2xtp1", 2)
    assert [each["status"] for each in current["gates"]["smoke"] if each["name"] == "fact"] == ["pass", "pass"]
    assert ask(gateway(HOST)).source == "smollm2-135m"
    assert "lease.json" not in shell(HOST, "ls /run/modelops-vllm")


def test_a_release_that_talks_nonsense_is_rolled_back_unheard():
    with Poller(gateway(HOST)) as client:
        run = converge(
            "vllm_pivot", vllm_pivot_env={"STANDIN_FAULT": "nonsense"}, vllm_pivot_serve={"served-model-name": "bad"}
        )
    assert (run.status != 0, run.outcomes) == (True, ["rolled back"]), run
    assert client.story == ["smollm2-135m", "service_unavailable 10", "smollm2-135m"]
