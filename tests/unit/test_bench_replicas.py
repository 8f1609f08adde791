"""A host's replicas, measured as one server."""

import threading

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import counters
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.client import Client
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.replicas import Replicas
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.shapes import Shape
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint

FAST, SLOW = "http://127.0.0.1:1", "http://127.0.0.1:2"


@pytest.fixture
def measure(monkeypatch, tmp_path):
    def run(users):
        together, loaded = threading.Barrier(min(users, 2), timeout=60), {}

        def load(client, shape, requests, _timeout):
            together.wait()
            loaded[client.endpoint.url] = shape.concurrency
            tpot = 10 if client.endpoint.url == FAST else 40
            rate = shape.concurrency * 1000 / tpot
            totals = {"total_input_tokens": 8 * requests, "total_output_tokens": 8 * requests, "duration": tpot}
            rates = {"output_throughput": rate, "total_token_throughput": 2 * rate}
            return {
                "num_prompts": requests,
                "completed": requests,
                **totals,
                **rates,
                "median_tpot_ms": tpot,
                "p99_tpot_ms": tpot,
            }

        monkeypatch.setattr(Client, "run", load)
        monkeypatch.setattr(counters, "read", lambda _endpoint: {})
        bench = Replicas(Client(Endpoint(FAST), tmp_path, ""), {"gpus": 8}, 2, 0, 60, others=[Endpoint(SLOW)])
        return bench.measure(Shape(8, 8, users)), loaded

    return run


def test_the_users_are_dealt_out_and_the_figures_are_the_whole_hosts(measure):
    point, loaded = measure(3)

    assert loaded == {FAST: 2, SLOW: 1}
    assert [point[name] for name in ("concurrency", "requests", "tok_s", "tok_s_gpu")] == [3, 6, 225, 225 / 8]
    assert [point[name] for name in ("median_tpot_ms", "p99_tpot_ms", "tok_s_user", "drafts")] == [20, 40, 50, None]


def test_one_user_leaves_a_replica_idle_whose_cards_still_count(measure):
    point, loaded = measure(1)
    assert (loaded, point["tok_s_gpu"]) == ({FAST: 1}, 100 / 8)
