"""A repository in Mistral's own format has params.json and consolidated weights, and no config.json."""

import json
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.model.probe_format import Format
from ansible_collections.modelops.vllm.plugins.module_utils._service.supplies import Supplies
from support import FakeHub, builders, run_module, serving
from support.samples import MISTRAL

from lab.checkpoints import shard

WEIGHTS = "consolidated.safetensors"
FILES = {"params.json": json.dumps(MISTRAL).encode(), "tekken.json": b"{}", WEIGHTS: shard({"layers.0.wq": 64})}


def test_it_is_fetched_and_sized_and_its_release_may_start(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/vllm").touch()
    with serving(FakeHub(FILES)) as endpoint:
        fit = run_module("vllm_fit", model="acme/Gale", endpoint=endpoint, hardware="1x-b200")
        path = run_module("hf_snapshot", repo_id="acme/Gale", endpoint=endpoint, cache_dir=tmp_path / "hub")["path"]
    snapshots = builders.weights(commit=FakeHub.COMMIT, path=path)
    release = builders.release(engine=builders.engine(tmp_path), snapshots=snapshots)

    assert (fit["fits"], fit["kv_bytes_per_token"]) == (True, 32 * 2 * 8 * 128 * 2)
    assert Supplies().missing(release) == []
    Path(path, "params.json").unlink()
    assert "is missing" in Supplies().missing(release)[0]


@pytest.mark.parametrize(
    ("files", "serve", "config", "tokenizer"),
    [
        (["params.json", "tekken.json"], {}, "mistral", "mistral"),
        (["params.json", "tokenizer.model.v7"], {}, "mistral", "mistral"),
        (["params.json", "tokenizer.json"], {}, "mistral", "auto"),
        (["params.json", "tekken.json"], {"tokenizer-mode": "hf"}, "mistral", "hf"),
        (["params.json", "tekken.json", "model.safetensors"], {}, "auto", "auto"),
        (["params.json", "tekken.json", "config.json"], {}, "auto", "auto"),
        (["params.json", "tekken.json", "config.json", WEIGHTS], {}, "mistral", "mistral"),
        (["params.json", "tekken.json", "config.json"], {"load-format": "mistral"}, "mistral", "mistral"),
        (["config.json"], {"tokenizer-mode": "deepseek_v4"}, "auto", "deepseek_v4"),
    ],
)
def test_the_engine_is_asked_in_the_format_that_it_will_use(tmp_path, files, serve, config, tokenizer):
    for name in files:
        (tmp_path / name).touch()
    assert Format.of(tmp_path, serve) == Format(config, tokenizer)
