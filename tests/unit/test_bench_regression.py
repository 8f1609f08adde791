"""The whole bench gate against a baseline, with a scripted load client on a clock that the test moves."""

import json
import random
import statistics
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.commands import TimedOut
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench import counters
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.client import Client
from ansible_collections.modelops.vllm.plugins.module_utils._gates.bench.measure import Bench
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.gate_options import PROFILE_BENCH
from ansible_collections.modelops.vllm.plugins.modules import vllm_bench
from support import CHECKOUT, statuses

URL, NEIGHBOUR = "http://127.0.0.1:1", "http://127.0.0.1:2"
DEFAULTS = {
    "workload": "generate",
    **{name: option.get("default") for name, option in PROFILE_BENCH.items()},
    **dict.fromkeys(("api_key", "tokenizer", "gpus", "journal", "user", "trust_remote_code")),
    **{"url": URL, "model": "default", "engine": "/absent", "client": "auto", "layout": "tp4", "speculative": "none"},
    **{"baseline": [], "gpu_indexes": [], "neighbours": [], "replicas": [], "labels": {}},
}


@dataclass
class Server:
    speed: float = 200  # tokens a second for each user
    crowded_speed: float = 0  # in its place, with more than one user
    first_runs: list = field(default_factory=list)  # speeds that go before those
    first_token_s: float = 0.01
    warm_up_s: float = 0.05
    unsteadiness: float = 0
    client_start_s: float = 0.3
    context: int = 8192
    other_tok_s: float = 0
    neighbour_tok_s: float = 0
    failures: list = field(default_factory=list)  # of the client's first runs: what it says, and the tokens until then
    now: float = 0
    generated: float = 0

    def spend(self, seconds):
        self.now += seconds
        self.generated += seconds * self.other_tok_s

    def run(self, shape, requests, timeout):
        if self.failures:
            said, tokens = self.failures.pop(0)
            self.generated += tokens
            raise Refusal(f"vllm-rs exited with status 1: {said}")
        usual = (shape.concurrency > 1 and self.crowded_speed) or self.speed
        speed = self.first_runs.pop(0) if self.first_runs else usual
        duration = requests / shape.concurrency * (self.first_token_s + shape.output_len / speed)
        self.spend(min(self.client_start_s + duration, timeout))
        if self.client_start_s + duration > timeout:
            raise TimedOut("The client did not finish.")
        tokens = requests * shape.output_len
        self.generated += tokens
        return {
            **{"num_prompts": requests, "completed": requests, "duration": duration},
            **{"total_input_tokens": 1, "total_output_tokens": tokens, "total_token_throughput": 1},
            **{"output_throughput": tokens / duration, "median_tpot_ms": 1000 / speed},
            "std_tpot_ms": self.unsteadiness * 1000 / speed,
        }

    def counters(self, endpoint):
        return {(counters.GENERATED, ""): self.generated if endpoint.url == URL else self.now * self.neighbour_tok_s}


@dataclass
class Drafting(Server):
    """Each reply has an acceptance length of its own. `speed` is in steps a second."""

    lengths: tuple = (1.3, 4)
    depth: int = 3
    seed: int = 0
    drafts: float = 0
    accepted: float = 0

    def __post_init__(self):
        self.luck = random.Random(self.seed)

    def run(self, shape, requests, _timeout):
        decoded, users = shape.output_len - 1, [0] * shape.concurrency
        steps = [round(decoded / self.luck.uniform(*self.lengths)) for _ in range(requests)]
        for count in steps:
            users[users.index(min(users))] += self.first_token_s + count / self.speed
        tokens, tpots = requests * shape.output_len, [1000 * count / self.speed / decoded for count in steps]
        self.spend(self.client_start_s + max(users))
        self.generated += tokens
        self.drafts += sum(steps)
        self.accepted += requests * decoded - sum(steps)
        return {
            **{"num_prompts": requests, "completed": requests, "duration": max(users)},
            **{"total_input_tokens": 1, "total_output_tokens": tokens, "total_token_throughput": 1},
            **{"output_throughput": tokens / max(users), "mean_ttft_ms": 1000 * self.first_token_s},
            **{"median_tpot_ms": statistics.median(tpots), "mean_tpot_ms": statistics.fmean(tpots)},
            "std_tpot_ms": statistics.pstdev(tpots),
        }

    def counters(self, endpoint):
        positions = {(counters.BY_POSITION, str(number)): 0 for number in range(self.depth)}
        drafted = {(counters.DRAFTS, ""): self.drafts, (counters.ACCEPTED, ""): self.accepted}
        return {**super().counters(endpoint), **positions, **drafted}


@pytest.fixture
def bench(monkeypatch):
    def run(server, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: server.now)
            patch.setattr(Client, "run", lambda _, *given: server.run(*given))
            patch.setattr(Bench, "_warm_up", lambda _, __, end: server.spend(min(server.warm_up_s, end - server.now)))
            patch.setattr(Endpoint, "context_length", lambda *_: server.context)
            patch.setattr(counters, "read", server.counters)
            return vllm_bench.bench(SimpleNamespace(params={**DEFAULTS, **settings}, check_mode=False))

    return run


@pytest.mark.parametrize(
    ("candidate", "settings"),
    [
        ({"speed": 4}, {}),
        ({"crowded_speed": 4}, {}),
        ({"first_token_s": 20}, {}),
        ({"warm_up_s": 1000}, {}),
        ({"speed": 130, "unsteadiness": 1}, {}),
        ({"first_runs": [80, 130] * 3}, {}),
        ({"first_runs": [60, 80]}, {}),
        ({"speed": 4}, {"budget": 0.1}),
        ({"speed": 4}, {"rounds": 100}),
        ({"speed": 100}, {"input_len": 512}),
        ({"speed": 100}, {"range_ratio": 0.8}),
        ({"crowded_speed": 100}, {"concurrency": [1, 16]}),
        ({"speed": 4}, {"concurrency": [2]}),
        ({"speed": 4}, {"layout": "tp2"}),
        ({"speed": 40}, {"layout": "tp8"}),
        ({"speed": 40}, {"speculative": "ngram"}),
        ({"speed": 20, "other_tok_s": 2}, {}),
        ({"speed": 100}, {"neighbours": [NEIGHBOUR]}),
        ({"speed": 40, "neighbour_tok_s": 500}, {"neighbours": [NEIGHBOUR]}),
    ],
    ids=str,
)
def test_a_slower_release_fails(bench, candidate, settings):
    result = bench(Server(**candidate), baseline=bench(Server())["points"], **settings)
    assert statuses(result).get("regression") == "fail", result["checks"]


@pytest.mark.parametrize(
    ("candidate", "settings", "status"),
    [
        ({}, {}, "pass"),
        ({"speed": 185}, {}, "pass"),
        ({"first_runs": [100]}, {}, "pass"),
        ({"first_runs": [150, 160, 140]}, {}, "pass"),
        ({"first_runs": [1]}, {}, "pass"),
        ({"client_start_s": 20}, {}, "pass"),
        ({}, {"budget": 0.1}, "pass"),
        ({}, {"rounds": 100}, "pass"),
        ({}, {"concurrency": [4], "output_len": 128}, "pass"),
        ({"context": 128}, {"input_len": 32}, "skipped"),
        ({"speed": 110}, {"layout": "tp2"}, "warn"),
        ({"speed": 60}, {"layout": "tp1"}, "warn"),
        ({"speed": 90, "neighbour_tok_s": 500}, {"neighbours": [NEIGHBOUR]}, "warn"),
        ({"speed": 30, "other_tok_s": 5000}, {}, "warn"),
        ({"speed": 1, "other_tok_s": 5000}, {}, "warn"),
        ({"speed": 4}, {"on_regression": "warn"}, "warn"),
        ({"speed": 4}, {"on_regression": "ignore"}, None),
    ],
    ids=str,
)
def test_a_release_that_is_as_fast_or_has_a_reason_does_not(bench, candidate, settings, status):
    found = statuses(bench(Server(**candidate), baseline=bench(Server())["points"], **settings))
    assert (found.get("regression"), "fail" in found.values()) == (status, False)


@pytest.mark.parametrize(("speed", "status"), [(8.3, "pass"), (1, "fail")])
def test_a_baseline_that_barely_finished_is_still_compared(bench, speed, status):
    baseline = bench(Server(speed=9))["points"]
    result = bench(Server(speed=speed), baseline=baseline)
    assert (len(baseline), statuses(result)["regression"]) == (2, status)


def test_the_baselines_own_unsteadiness_widens_the_allowance(bench):
    baseline = bench(Server(unsteadiness=0.5))["points"]
    assert statuses(bench(Server(speed=130), baseline=baseline))["regression"] == "pass"


@pytest.mark.parametrize(("speed", "status"), [(200, "pass"), (0.2, "fail")])
def test_a_baseline_that_0_4_0_stored_is_held_to(bench, speed, status):
    baseline = json.loads((CHECKOUT / "tests/fixtures/0.4.0/record.json").read_text())["current"]["points"]
    shape = {"concurrency": [2], "input_len": 8, "output_len": 8, "rounds": 1, "layout": "2xtp4"}
    assert statuses(bench(Server(speed, first_token_s=0), baseline=baseline, **shape))["regression"] == status


def test_the_budget_cuts_off_only_what_has_no_twin_and_points_are_those_asked_for(bench):
    server = Server(crowded_speed=4)
    result = bench(server, baseline=bench(Server(), concurrency=[1])["points"])
    assert (statuses(result), server.now) == ({"requests": "pass", "regression": "pass", "budget": "warn"}, 30)

    other = bench(Server(), baseline=result["points"], concurrency=[4])
    assert [point["concurrency"] for point in other["points"]] == [4]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ({}, {}, "pass"),
        ({"lengths": (2, 3)}, {"lengths": (2, 3)}, "pass"),
        ({}, {"speed": 150, "lengths": (2.5, 5), "depth": 5}, "pass"),
        ({"lengths": (1.3, 2)}, {"speed": 160, "lengths": (3, 4)}, "pass"),
        ({}, {"speed": 120}, "fail"),
        ({"lengths": (2, 3)}, {"speed": 150, "lengths": (2, 3)}, "fail"),
        ({}, {"speed": 60, "depth": 5}, "fail"),
        ({}, {"first_token_s": 0.2}, "fail"),
        ({"lengths": (2.5, 4)}, {"lengths": (1.2, 1.8)}, "fail"),
    ],
    ids=str,
)
def test_a_drafts_luck_neither_fails_a_release_nor_excuses_one(bench, old, new, status):
    def verdict(seed):
        baseline = bench(Drafting(**old, seed=seed), speculative="mtp")["points"]
        return statuses(bench(Drafting(**new, seed=-seed - 1000), speculative="mtp", baseline=baseline))["regression"]

    assert {verdict(seed) for seed in range(80 if status == "pass" else 10)} == {status}


BAD_DRAW = ("Prompt 1: server verification failed to converge after 20 iterations", 0)


@pytest.mark.parametrize(
    ("failures", "status"),
    [
        ([BAD_DRAW] * 7, "pass"),
        ([BAD_DRAW] * 8, "fail"),
        ([("some other mishap", 0)], "pass"),
        ([("no such tokenizer", 0)] * 2, "fail"),
        ([("the stream broke off", 50)], "fail"),
    ],
)
def test_a_client_that_fails_before_any_load_is_run_again(bench, failures, status):
    assert statuses(bench(Server(failures=failures)))["requests"] == status


@pytest.mark.parametrize("edit", [{"tok_s": "fast"}, {"input_len": 0}, {"concurrency": None}, {"tok_s_user": [1]}])
def test_a_baseline_from_elsewhere_is_refused(bench, edit):
    with pytest.raises(Refusal, match="not one that vllm_bench returned"):
        bench(Server(), baseline=[{**bench(Server())["points"][0], **edit}])
