"""vllm_bench with the official wheel's `vllm-rs`, against a server that notes what it is asked."""

import json
import shutil
import time

import pytest
from support import run_module, serving, statuses

from lab.places import OFFICIAL_ENGINE

WORDS = {"type": "WordLevel", "vocab": {f"w{n}": n for n in range(2000)}, "unk_token": "w0"}


class Noting:
    def __init__(self):
        self.measured, self.warm_ups, self.tokens = [], [], 0
        self.speculates = False
        self.pause, self.other_tokens, self.refusals = 0, 0, 0

    def __call__(self, request):
        if request.route == "/v1/models":
            return {"data": [{"id": "default", "max_model_len": 2048}]}
        if request.route == "/metrics":
            names = ["generation_tokens"] + ["spec_decode_num_drafts"] * self.speculates
            page = "".join(f"vllm:{name}_total {self.tokens}\n" for name in names)
            return f"{page}vllm:spec_decode_num_accepted_tokens_total 0\n".encode()
        if request.route == "/tokenize":
            tokens = [int(word[1:]) if word[1:].isdigit() else 0 for word in request.json["prompt"].split()]
            return {"tokens": tokens, "count": len(tokens)}
        if request.route == "/detokenize":
            return {"prompt": " ".join(f"w{token}" for token in request.json["tokens"])}
        if "completions" not in request.route:
            return 404, b""
        count = request.json.get("max_completion_tokens") or request.json["max_tokens"]
        self.tokens += count + self.other_tokens
        if not request.json.get("stream"):
            self.warm_ups.append(request.json)
            return {"choices": [{"text": "w"}]}
        self.measured.append({**request.json, "route": request.route, "count": count})
        if len(self.measured) <= self.refusals:
            return 500, b""
        return 200, self.stream(count, self.pause * (len(self.measured) > 1)), {"Content-Type": "text/event-stream"}

    def stream(self, count, pause):
        time.sleep(pause)
        for _ in range(2):
            yield b'data: {"choices": [{"index": 0, "text": "w", "delta": {"content": "w"}}]}\n\n'
            time.sleep(0.005)
        yield f"data: {json.dumps({'choices': [], 'usage': {'completion_tokens': count}})}\n\ndata: [DONE]\n\n".encode()


@pytest.fixture
def server():
    return Noting()


@pytest.fixture
def bench(server, tmp_path):
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": WORDS}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    with serving(server) as url:
        yield lambda **given: run_module("vllm_bench", url=url, engine=OFFICIAL_ENGINE, tokenizer=tmp_path, **given)


def test_each_point_has_a_warm_up_and_fresh_prompts_of_inferencex_lengths(bench, server):
    result = bench(lengths="1k/100,200/100", concurrency="1,2", rounds=10, range_ratio=0.8, gpus=2)

    assert statuses(result) == {"requests": "pass"}, result
    assert [(each["input_len"], each["concurrency"]) for each in result["points"]] == [
        (1024, 1),
        (1024, 2),
        (200, 1),
        (200, 2),
    ]
    assert (len(server.warm_ups), len({each["prompt"] for each in server.measured})) == (6, 60)
    assert {(each["route"], each["temperature"], each["ignore_eos"]) for each in server.measured} == {
        ("/v1/completions", 0, True)
    }
    counts, words = (
        [each["count"] for each in server.measured],
        [len(each["prompt"].split()) for each in server.measured[:30]],
    )
    assert 79 <= min(counts) < 90 < max(counts) <= 100
    assert 0.79 * 1024 <= min(words) < 0.9 * 1024 < max(words) <= 1024


def test_with_speculation_prompts_are_chats_and_a_draft_that_is_never_accepted_fails(bench, server, tmp_path):
    (tmp_path / "mine.txt").write_text("w1 w2 w3\n")
    server.speculates = True

    result = bench(concurrency=[2], prompts_file=tmp_path / "mine.txt")

    assert statuses(result) == {"requests": "pass", "acceptance": "fail"}, result
    assert {each["route"] for each in server.measured} == {"/v1/chat/completions"}
    assert all("] w1 w2 w3" in json.dumps(each["messages"]) for each in server.measured)


def test_a_failed_request_fails_and_is_not_journaled(bench, server, tmp_path):
    server.refusals = 1
    result = bench(concurrency=[1, 2], journal=tmp_path / "journal")
    assert "1 of 6 requests failed" in result["msg"]
    assert [each["concurrency"] for each in json.loads((tmp_path / "journal").read_text())["points"]] == [2]


def test_a_point_that_the_baseline_finished_and_that_does_not_end_is_a_regression(bench, server):
    baseline = bench(concurrency=[1], rounds=1)["points"]
    server.pause = 60
    result = bench(concurrency=[1], rounds=1, budget=4, baseline=baseline)
    assert (result["failed"], statuses(result)["regression"]) == (True, "fail")


def test_a_model_with_only_mistrals_tokenizer_is_measured_through_the_servers(bench, tmp_path):
    (tmp_path / "tokenizer.json").unlink()
    shutil.copy(max(OFFICIAL_ENGINE.glob("lib/*/site-packages/mistral_common/data/tekken*")), tmp_path / "tekken.json")
    result = bench(concurrency=[1], lengths="200/100")
    assert statuses(result) == {"requests": "pass"}, result


def test_other_traffic_is_noticed(bench, server):
    server.other_tokens = 50
    assert statuses(bench(concurrency=[2]))["traffic"] == "warn"


@pytest.mark.parametrize(
    ("limit", "verdicts"), [("budget", {"requests": "pass", "budget": "warn"}), ("timeout", {"requests": "fail"})]
)
def test_a_point_that_does_not_end_is_cut_off(bench, server, limit, verdicts):
    server.pause = 60
    result = bench(concurrency=[1, 2], rounds=1, **{limit: 4})
    assert (statuses(result), len(result["points"])) == (verdicts, 1)
