"""One SmolLM2 on three hosts, with real vLLM."""

from pathlib import Path

from lab.client import Poller, ask, session
from lab.drive import Run, gateway, record, shell, wait_for
from lab.hosts import Host

INVENTORY = Path(__file__).parents[1] / "inventory"
HEAD, *WORKERS = HOSTS = [Host(71), Host(72), Host(73)]


def unit_of(host):
    return record(host)["current"]["replicas"][0]["unit"]


def invocations():
    return [shell(host, f"systemctl show --value -p InvocationID {unit_of(host)}") for host in HOSTS]


def capital_of_france():
    question = {"role": "user", "content": "What is the capital of France?"}
    request = {"model": "default", "temperature": 0, "max_tokens": 12, "messages": [question]}
    reply = session().post(f"{gateway(HEAD)}/v1/chat/completions", json=request, timeout=300)
    return reply.json()["choices"][0]["message"]["content"]


def test_three_hosts_serve_one_model_behind_one_gateway():
    assert "Paris" in capital_of_france()
    assert len({record(host)["current"]["id"] for host in HOSTS}) == 1
    for rank, host in enumerate(HOSTS):
        assert f"world_size=3 rank={rank}" in shell(host, f"journalctl -u {unit_of(host)}")
    assert [ask(gateway(host)).status for host in WORKERS] == [0, 0]


def test_the_rendezvous_listens_only_on_the_heads_address():
    assert shell(HEAD, "ss -Hltn sport = 29501").split()[3::5] == [f"{HEAD.address}:29501"]
    assert {each["name"]: each["status"] for each in record(HEAD)["current"]["gates"]["start"]}["listeners"] == "pass"


def test_a_killed_worker_restarts_the_group():
    before = invocations()
    shell(WORKERS[1], f"systemctl kill --signal=KILL {unit_of(WORKERS[1])}")
    wait_for(lambda: not {"", *before} & set(invocations()), 300)
    wait_for(lambda: ask(gateway(HEAD)).status == 200, 900)
    assert "Paris" in capital_of_france()


def test_random_weights_roll_all_three_back():
    before = [unit_of(host) for host in HOSTS]
    nonsense = {"load-format": "dummy", "served-model-name": "nonsense"}
    with Poller(gateway(HEAD), pause=5) as client:
        run = Run("pivot", INVENTORY, vllm_pivot_extra_serve=nonsense).wait()
    assert run.outcomes == ["rolled back"] * 3, run
    assert "fail" in [each["status"] for each in run.hosts[HEAD.name]["gates"]["smoke"]]
    assert client.story == ["smollm2-135m", "service_unavailable 10", "smollm2-135m"]
    running = "systemctl list-units --plain --no-legend --state=active 'vllm-smollm2*' | cut -d' ' -f1"
    assert [shell(host, running) for host in HOSTS] == before
    assert "Paris" in capital_of_france()
