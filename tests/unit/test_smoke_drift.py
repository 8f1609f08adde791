"""The drift check, and the choice of its reference."""

import json
import random

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke import arguments
from ansible_collections.modelops.vllm.plugins.module_utils._gates.smoke.reference import EDITION
from support import CHECKOUT, builders
from support.scripted_vllm import Model, outcome, smoke


@pytest.fixture(scope="module")
def reference():
    first = outcome(Model(), "drift")
    assert first["checks"][0]["status"] == "skipped"
    return json.loads(json.dumps(first["reference"]))


def moved(by=0, *, noise=0, seed=0):
    """`by` is a loss for every word. The noise goes up for some and down for others."""
    model = Model()
    model.logprob = lambda word: (
        -len(word) / 2 - by + noise * random.Random(f"{seed}{word}").gauss(0, 1) * (len(word) > 4)
    )
    return model


@pytest.mark.parametrize(
    ("by", "noise", "plan", "status"),
    [
        (0, 0.4, {}, "pass"),
        (0, 0.4, {"serve": {"quantization": "fp8"}}, "pass"),
        (0.005, 0, {}, "pass"),
        (0.025, 0, {}, "fail"),
        (0.05, 0.3, {"serve": {"quantization": "fp8"}}, "fail"),
        (-0.05, 0, {}, "pass"),
        (0.05, 0, {"max_loss": 0.06}, "pass"),
        (0, 0.4, {"drift_limit": 0.05}, "fail"),
        (-0.6, 0, {}, "fail"),
    ],
)
def test_a_loss_fails_and_noise_passes(reference, by, noise, plan, status):
    found = smoke(moved(by, noise=noise), "drift", reference=reference, **plan)["drift"]
    assert (found["status"], found["loss"]) == (status, pytest.approx(by, abs=noise / 20 + 0.001))


def test_small_losses_cannot_add_up(reference):
    first = {**reference, "source": "the first"}
    second = outcome(moved(0.008), "drift", reference=first)
    third = outcome(moved(0.016), "drift", reference=second["reference"])
    assert [each["checks"][0]["status"] for each in (second, third)] == ["pass", "fail"]
    assert "Since the first, the losses add up to 0.016" in third["checks"][0]["detail"]
    assert third["reference"]["baseline"] == reference["means"]
    assert smoke(moved(0.016), "drift", reference={**third["reference"], "is_own": True})["drift"]["status"] == "pass"


def test_a_reference_of_an_earlier_version_opens_and_is_not_compared_with():
    stored = json.loads((CHECKOUT / "tests/fixtures/0.4.0/record.json").read_text())["current"]["reference"]
    found = outcome(moved(0.3), "drift", reference=stored)
    assert (found["checks"][0]["status"], found["reference"]["texts"]) == ("skipped", EDITION)


@pytest.mark.parametrize(("by", "status", "asked"), [(0, "fail", 2), (3, "skipped", 1)])
def test_a_model_that_has_drifted_is_not_given_more_room_to_babble(reference, by, status, asked):
    model = moved(by)
    model.fault = lambda *_: {"finish_reason": "length"}
    assert (smoke(model, "fact", "drift", reference=reference)["fact"]["status"], len(model.requests)) == (
        status,
        asked,
    )


@pytest.mark.parametrize(
    ("edit", "status", "said"),
    [
        ({"counts": "2 " * 40}, "fail", "The tokenizer has changed"),
        ({"texts": "older"}, "skipped", "no reference"),
    ],
)
def test_a_reference_that_cannot_be_compared_never_passes(reference, edit, status, said):
    found = smoke(Model(), "drift", reference={**reference, **edit})["drift"]
    assert found["status"] == status
    assert said in found["detail"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ((400, b"--kv-sharing-fast-prefill produces incorrect logprobs"), "skipped"),
        ((400, b"Out of range float values are not JSON compliant: nan"), "fail"),
        ((500, b"EngineDeadError"), "fail"),
        ({"choices": [{"logprobs": {"token_logprobs": [None, float("nan"), -1]}}]}, "fail"),
        ({"choices": [{"logprobs": None}]}, "fail"),
    ],
)
def test_a_server_that_gives_no_scores_leaves_no_reference(reference, reply, status):
    found = outcome(lambda http: reply if http.json else Model()(http), "drift", reference=reference)
    assert (found["checks"][0]["status"], found["reference"]) == (status, None)


@pytest.mark.parametrize("given", [{"logprobs": 7}, {"texts": "x", "logprobs": ["a"]}, {"logprobs": ["-1"]}])
def test_a_reference_from_elsewhere_is_refused(given):
    with pytest.raises(Refusal, match="not one that vllm_smoke returned"):
        outcome(Model(), "drift", reference=given)


MTP = {"speculative-config": {"method": "mtp", "num_speculative_tokens": 3}}


def drafting(model, version="0.27.1", graph=512):
    """As the old model runner, whose drafter spoils the scores of a prompt that runs in a CUDA graph."""

    def answer(http):
        if http.route == "/version":
            return {"version": version}
        reply = model(http)
        if http.route == "/v1/completions" and http.json.get("echo") and len(http.json["prompt"].split()) <= graph:
            logprobs = reply["choices"][0]["logprobs"]
            logprobs["token_logprobs"] = [None, *(score - 9 for score in logprobs["token_logprobs"][1:])]
        return reply

    return answer


@pytest.mark.parametrize(
    ("by", "serve", "graph", "status"),
    [
        (0, MTP, 512, "pass"),
        (0, MTP, 1024, "pass"),
        (0, {**MTP, "max-cudagraph-capture-size": 2048}, 2048, "pass"),
        (0, {**MTP, "compilation-config": {"cudagraph_capture_sizes": [8, 1536]}}, 1536, "pass"),
        (0.22, MTP, 512, "fail"),
        (0, {}, 512, "fail"),
        (0, {**MTP, "enforce-eager": True}, 512, "fail"),
        (0, {"speculative-config": {"method": "ngram"}}, 512, "fail"),
    ],
)
def test_scores_that_a_drafter_can_spoil_are_taken_again_from_long_prompts(reference, by, serve, graph, status):
    found = outcome(drafting(moved(by), graph=graph), "drift", reference=reference, serve=serve)
    assert found["checks"][0]["status"] == status


@pytest.mark.parametrize(("gain", "status"), [(0, "pass"), (1, "fail")])
def test_decode_also_reads_past_a_drafter(gain, status):
    model = Model()
    model.gain_in_decoding = gain
    assert smoke(drafting(model), "decode", serve=MTP)["decode"]["status"] == status


def test_spoiled_scores_do_not_become_the_reference(reference):
    assert outcome(drafting(Model()), "drift", serve=MTP)["reference"] == reference


@pytest.mark.parametrize(("version", "status"), [("0.27.1", "warn"), ("0.36.0", "fail")])
def test_without_room_for_a_long_prompt_the_version_decides(reference, version, status):
    serve = {**MTP, "max-num-batched-tokens": 512}
    found = outcome(drafting(Model(), version), "drift", reference=reference, serve=serve)
    assert (found["checks"][0]["status"], found["reference"] is None) == (status, status == "warn")


def test_a_reference_that_was_spoiled_is_replaced(reference):
    spoiled = outcome(drafting(Model()), "drift")["reference"]
    found = outcome(Model(), "drift", reference=spoiled)
    assert (found["checks"][0]["status"], found["reference"]) == ("skipped", reference)


def deployment(name, commit="a", *, measured=True, **smoke):
    release = builders.release(name, snapshots=builders.weights(commit=commit), smoke=smoke)
    return builders.deployment(release, reference={"texts": EDITION} if measured else None)


NEW, OLD, OLDER, OTHER = deployment("new"), deployment("old"), deployment("older"), deployment("other", "b")


@pytest.mark.parametrize(
    ("own", "peer", "afresh", "chosen"),
    [
        ([OTHER, OLD, OLDER], NEW, False, "old this"),
        ([OLD, NEW], None, False, "new this"),
        ([deployment("old", measured=False), OLDER], None, False, "older this"),
        ([OTHER], NEW, False, "new canary"),
        ([], OLD, False, "old canary"),
        ([OTHER], OTHER, False, None),
        ([OLD, NEW], OLD, True, None),
        ([OLD], NEW, True, "new canary"),
    ],
)
def test_the_reference_is_the_hosts_own_of_the_same_weights_or_else_the_canarys(own, peer, afresh, chosen):
    release = deployment("new", new_reference=afresh).release
    given = arguments.in_fleet(release, builders.record(None, *own), {"canary": peer})
    words = given.get("reference", {}).get("source", "").split()
    assert (f"{words[0]} {words[4]}" if words else None) == chosen
    assert "new_reference" not in given
