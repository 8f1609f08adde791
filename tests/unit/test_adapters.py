"""An adapter is judged before the stop by its files, and after the start by its scores."""

import json

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model import adapters
from ansible_collections.modelops.vllm.plugins.plugin_utils._desired.wishes import Wishes
from support import builders
from support.scripted_vllm import Model, smoke

from lab.checkpoints import lora

CONFIG = {"hidden_size": 576, "num_hidden_layers": 30}
SERVE = {"lora-modules": [{"name": "tone", "path": "/srv/tone"}]}


@pytest.fixture
def read(tmp_path):
    def make(base="acme/Heron", config=(), **shape):
        files = lora(base, **shape)
        files["adapter_config.json"] = json.dumps({**json.loads(files["adapter_config.json"]), **dict(config)})
        for name, content in files.items():
            fs.write(tmp_path / name, content)
        return adapters.read({"tone": str(tmp_path)})

    return make


@pytest.mark.parametrize(
    ("made", "model", "verdict"),
    [
        ({}, "acme/Heron", "adapter_base pass"),
        ({}, "other/Heron-FP8-dynamic", "adapter_base pass"),
        ({}, "acme/Heron-Instruct", "adapter_base fail"),
        ({}, "/srv/run-7", "adapter_base warn"),
        ({"hidden": 960}, "acme/Heron", "adapter_shapes fail"),
        ({"layer": 30}, "acme/Heron", "adapter_shapes fail"),
        ({"config": {"use_dora": True}}, "acme/Heron", "adapter_kind fail"),
    ],
)
def test_one_for_another_model_is_refused(read, made, model, verdict):
    (found,) = adapters.judge(read(**made), model, CONFIG)
    assert f"{found['name']} {found['status']}" == verdict


def test_the_rank_is_the_least_that_vllm_takes_and_holds_every_module(read):
    assert adapters.options(read(rank=8), {}) == {"max-lora-rank": 8}
    assert adapters.options(read(config={"rank_pattern": {"q_proj": 24}}), {}) == {"max-lora-rank": 32}
    with pytest.raises(Refusal, match="has the rank 16, and the most is 8"):
        adapters.options(read(rank=16), {"max-lora-rank": 8})


@pytest.mark.parametrize(("gpus", "slots"), [([], 2), ([{"card": "b200"}], 1)])
def test_on_a_cpu_the_last_slot_stays_empty(tmp_path, gpus, slots):
    (tmp_path / "it.yml").write_text("repo: a/b\nadapters: {tone: /srv/tone}\n")
    spec = Wishes({"model": str(tmp_path / "it.yml")}).spec(builders.observed(gpus=gpus), builders.record())
    assert spec.serve.get("max-loras") == slots


@pytest.mark.parametrize(
    ("shift", "status", "said"), [(0.2, "pass", "moves"), (0, "fail", "changes nothing"), (30, "fail", "plain text")]
)
def test_it_must_change_the_scores_and_not_ruin_them(shift, status, said):
    plain, adapted = Model(), Model()
    adapted.logprob = lambda word: plain.logprob(word) - shift

    def answer(http):
        return (adapted if (http.json or {}).get("model") == "tone" else plain)(http)

    found = smoke(answer, "fact", serve=SERVE)["adapter tone"]
    assert (found["status"], said in found["detail"]) == (status, True), found
