"""The smoke gate for models that do not chat, and for one that sees."""

import base64
import json
import random
import zlib

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.endpoint import Endpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import clip, continuation, suite
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.passages import ANSWERS, QUESTIONS
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.plan import Plan
from support.scripted_vllm import Model, served, smoke


def outcome(workload, answer, **plan):
    with served(lambda http: answer(http) if http.command == "POST" else {"data": [{"id": "default"}]}) as url:
        return suite.run(Endpoint(url), Plan.of({"workload": workload, "timeout": 60, **plan}))


def statuses(*given, **plan):
    return {each["name"]: each["status"] for each in outcome(*given, **plan)["checks"]}


def vector(text, size=32, seed=0):
    numbers = random.Random(f"{seed}{ANSWERS[QUESTIONS.index(text)] if text in QUESTIONS else text}")
    return [numbers.gauss(0, 1) for _ in range(size)]


def embedder(of=lambda text, _batch: vector(text)):
    return lambda http: {
        "data": [{"index": n, "embedding": of(it, http.json["input"])} for n, it in enumerate(http.json["input"])][::-1]
    }


def turned(share):
    return embedder(lambda text, _batch: [a + share * b for a, b in zip(vector(text), vector(text, seed=1))])


@pytest.mark.parametrize(
    ("of", "failing"),
    [
        (lambda text, _batch: vector(text), set()),
        (lambda text, _batch: vector(text + "!"), {"related"}),
        (lambda _text, _batch: vector(""), {"related"}),
        (lambda text, batch: vector(text, seed=len(batch)), {"vectors"}),
        (lambda text, _batch: vector(text, size=24), {"vectors"}),
        (lambda _text, _batch: [float("nan")] * 32, {"vectors", "related", "drift"}),
    ],
)
def test_an_embedder(tmp_path, of, failing):
    (tmp_path / "modules.json").write_text(
        json.dumps([{"type": "a.Pooling", "path": "1"}, {"type": "a.Dense", "path": "."}])
    )
    (tmp_path / "config.json").write_text('{"out_features": 32}')
    assert {name for name, it in statuses("embed", embedder(of), weights=tmp_path).items() if it == "fail"} == failing


def test_a_new_engine_must_agree_with_the_old_vectors_and_with_the_first():
    first = outcome("embed", embedder())["reference"]
    second = outcome("embed", turned(0.08), reference=first)
    assert second["checks"][-1]["status"] == "pass"
    assert statuses("embed", turned(0.3), reference=first) == {"vectors": "pass", "related": "pass", "drift": "fail"}
    assert statuses("embed", turned(0.16), reference=second["reference"])["drift"] == "fail"


def reranker(hit=5, miss=-5):
    def answer(http):
        own = QUESTIONS.index(http.json["query"])
        return {"results": [{"index": n, "relevance_score": hit if n == own else miss} for n in range(len(ANSWERS))]}

    return answer


@pytest.mark.parametrize(
    ("hit", "miss", "order", "drift"), [(5.1, -5, "pass", "pass"), (2, -5, "pass", "fail"), (0, 0, "fail", "fail")]
)
def test_a_reranker(hit, miss, order, drift):
    assert statuses("score", reranker(hit, miss), reference=outcome("score", reranker())["reference"]) == {
        "order": order,
        "drift": drift,
    }


@pytest.mark.parametrize(("heard", "status"), [(clip.WORDS.upper(), "pass"), ("Good night", "fail"), ("", "fail")])
def test_a_transcriber(heard, status):
    reference = outcome("transcribe", lambda _http: {"text": clip.WORDS})["reference"]
    assert statuses("transcribe", lambda _http: {"text": heard}, reference=reference) == {
        "words": status,
        "drift": status,
    }


@pytest.mark.parametrize(("knows", "status"), [(continuation.SERIES, "pass"), ({}, "fail")])
def test_a_base_model(knows, status):
    def answer(http):
        return {"choices": [{"text": knows.get(http.json["prompt"], " the")}]}

    assert statuses("complete", answer, checks=["continuation"]) == {"continuation": status}


def test_a_list_of_checks_for_the_hosts_chat_model_leaves_an_embedder_its_own():
    assert list(statuses("embed", embedder(), checks=["fact", "drift"])) == ["vectors", "related", "drift"]


@pytest.mark.parametrize(("is_blind", "status"), [(False, "pass"), (True, "fail")])
def test_a_model_that_takes_pictures_is_shown_two(tmp_path, is_blind, status):
    def looking(_message, request, _model):
        png = base64.b64decode(request["messages"][0]["content"][0]["image_url"]["url"].partition(",")[2])
        pixels = zlib.decompress(png[png.index(b"IDAT") + 4 :])
        return {"content": "Green." if is_blind or bytes((0, 170, 0)) in pixels else "Blue."}

    (tmp_path / "config.json").write_text('{"vision_config": {"a": 1}}')
    chosen = [Plan(weights=tmp_path, serve={"language-model-only": it}).includes("vision") for it in (False, True)]
    assert (chosen, smoke(Model(fault=looking), "vision")["vision"]["status"]) == ([True, False], status)
