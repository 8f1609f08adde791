"""Switches and faults, with a client polling. These releases are not compiled, so that they start sooner."""

import re

import pytest

from lab.client import Poller, ask
from lab.drive import wait_for
from lab.gpu_host import NAME, current, journal, pivot, shell

EAGER = {"enforce-eager": True}
CLOSED = "service_unavailable 10"


def statuses(run, gate):
    return {check["name"]: check["status"] for check in run.hosts[NAME]["gates"][gate]}


def unit():
    return current()["replicas"][0]["unit"]


def holders(card):
    return {holder["unit"] for holder in card()["holders"]}


def engine(card):
    return max(card()["holders"], key=lambda holder: holder["memory_mib"])


def kv_tokens():
    log = "\n".join(line for _time, line in journal(unit()))
    return int(re.findall(r"KV cache size: ([\d,]+) tokens", log)[-1].replace(",", ""))


@pytest.fixture(scope="module")
def sizes():
    """The KV cache of each start with the same options."""
    return {}


def test_side_by_side_on_one_card_no_request_fails(gateway, card, sizes):
    before = ask(gateway).source

    with Poller(gateway) as client:
        run = pivot("beside", EAGER)

    assert run.outcomes == ["switched"], run
    print(f"{len(client.answers)} requests, and at most {client.outage:.2f} s between two answers")
    assert client.story == [before, "beside"]
    assert statuses(run, "start") == {"ready": "pass", "shared": "pass", "listeners": "pass"}
    assert holders(card) == {unit()}
    sizes["beside"] = kv_tokens()


def test_stop_and_start_closes_the_gateway_only_after_the_import(gateway, card, sizes):
    before = ask(gateway).source

    with Poller(gateway) as client:
        run = pivot("alone", EAGER, vllm_service_side_by_side=False)

    assert run.outcomes == ["switched"], run
    print(f"an outage of {client.outage:.1f} s", *re.findall(r"\[gpu\] +\d+ s .*", run.output), sep="\n")
    assert client.story == [before, CLOSED, "alone"]
    assert re.search(r"importing vLLM while .* still serves.*stopping", run.output, re.DOTALL), run
    assert "from the beginning" not in run.output, run
    assert holders(card) == {unit()}
    sizes["alone"] = kv_tokens()


def test_the_kv_cache_is_as_large_beside_another_release_as_alone(sizes):
    print(sizes)
    assert sizes["beside"] == pytest.approx(sizes["alone"], rel=0.005)


def test_a_start_that_runs_out_of_memory_is_diagnosed_and_rolled_back(gateway, card):
    before, twice_the_card = ask(gateway).source, 2 * card()["memory_mib"] << 20

    with Poller(gateway) as client:
        run = pivot("greedy", {**EAGER, "kv-cache-memory-bytes": twice_the_card}, vllm_pivot_waive=["memory"])

    assert run.status != 0
    assert run.outcomes == ["rolled back"], run
    (failure,) = run.hosts[NAME]["gates"]["start"]
    print(failure)
    assert re.search(r"kv_cache_does_not_fit: .*out of memory", failure["detail"])
    assert client.story == [before, CLOSED, before]


def test_random_weights_start_healthy_fail_the_smoke_gate_and_never_reach_a_client(gateway, card):
    before = ask(gateway).source

    with Poller(gateway) as client:
        run = pivot("nonsense", {**EAGER, "load-format": "dummy"})

    assert run.status != 0
    assert run.outcomes == ["rolled back"], run
    assert statuses(run, "start")["ready"] == "pass"
    assert statuses(run, "smoke")["fact"] == statuses(run, "smoke")["drift"] == "fail"
    assert client.story == [before]
    assert holders(card) == {unit()}


def test_a_killed_engine_is_restarted(gateway, card):
    before, killed = ask(gateway).source, engine(card)
    assert killed["unit"] == unit()

    with Poller(gateway, pause=0.2) as client:
        wait_for(lambda: client.answers)
        shell(f"kill -KILL {killed['pid']}")
        wait_for(lambda: len(client.story) > 2 and client.answers[-1].status == 200, 600)

    print(f"an outage of {client.outage:.1f} s: {client.story}")
    assert client.story[0] == client.story[-1] == before
    assert holders(card) == {killed["unit"]}
    assert engine(card)["pid"] != killed["pid"]
