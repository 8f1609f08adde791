"""A file is left out only as a copy of one that is fetched."""

import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._service.supplies import Supplies
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import loading, selection, snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import CHECKOUT, DATA, builders, needs_data, run_module, serving, statuses
from support.faulty_hub import INDEX, safetensors

USUAL = "config.json model.safetensors"
MISTRAL_INDEX = "consolidated.safetensors.index.json"
NATIVE = f"params.json tekken.json {MISTRAL_INDEX} consolidated-00001-of-00002.safetensors consolidated-00002-of-00002.safetensors"  # noqa: E501
CONVERTED = f"{INDEX} model-00001-of-00001.safetensors"


def repository(names):
    shards = [name for name in names if name.startswith("consolidated-")]
    files = {
        name: safetensors(name, b"1") if name.endswith(".safetensors") else json.dumps({name: 1}).encode()
        for name in names
    }
    return {**files, **({MISTRAL_INDEX: json.dumps({"weight_map": {n: n for n in shards}}).encode()} if shards else {})}


@pytest.mark.parametrize(
    ("fetched", "left_out"),
    [
        (f"{USUAL} draft/draft.safetensors draft/mask_embedding.pt", ""),
        (f"{USUAL} mask_embedding.pt mask_embedding.safetensors", ""),
        (f"{USUAL} sparse_linear.pt colbert_linear.pt model_projector.bin voices/ann.pt", "pytorch_model.bin"),
        (f"{USUAL} 2_Dense/pytorch_model.bin 3_Dense/model.safetensors", "3_Dense/pytorch_model.bin"),
        (f"{USUAL} codec.pth speaker.onnx speaker.onnx_data", "model.onnx model.onnx_data decoder_model_merged.onnx"),
        (f"{USUAL} head.safetensors head_2.pt", "head.pt head.onnx"),
        (USUAL, "tf_model.h5 flax_model.msgpack rust_model.ot 64.tflite small-q4.gguf ggml-model-f16.bin"),
        (USUAL, "original/params.json original/consolidated.00.pth onnx/a.onnx metal/model.bin coreml/a/weight.bin"),
        (USUAL, "pytorch_model.fp32-00001-of-00002.bin pytorch_model.bin.index.fp32.json consolidated.01.pth"),
        (USUAL, "README.md a/b.png training_args.bin step-9/optimizer.pt rng_state_0.pth runs/events"),
        (f"config.json {CONVERTED}", "pytorch_model-00001-of-00003.bin pytorch_model.bin.index.json"),
        (f"config.json {INDEX} tensors/layer-0.safetensors", "pytorch_model.bin"),
        ("config.json pytorch_model.bin sparse_linear.pt head.safetensors", "tf_model.h5 onnx/model.onnx"),
        ("config.json pytorch_model.bin", INDEX),
        ("config.json only.gguf", ""),
        ("config.json onnx/model.onnx original/model.safetensors", ""),
        (NATIVE, "consolidated.00.pth"),
        (NATIVE, CONVERTED),
        (f"config.json {NATIVE}", INDEX),
        (f"config.json params.json {CONVERTED}", f"consolidated.safetensors {MISTRAL_INDEX}"),
    ],
)
def test_only_copies_are_left_out(fetched, left_out):
    assert selection.select(f"{fetched} {left_out}".split(), None, None) == sorted(fetched.split())


@pytest.mark.parametrize(
    ("load_format", "ignore", "weights"),
    [
        ("auto", None, "model.safetensors"),
        ("mistral", None, "consolidated.safetensors"),
        ("npcache", None, "pytorch_model.bin pytorch_model.bin.index.json"),
        ("pt", None, "model.pt"),
        ("auto", ["*.safetensors"], "pytorch_model.bin pytorch_model.bin.index.json"),
        ("auto", selection.WEIGHTS, ""),
    ],
)
def test_the_copy_that_stays_is_the_one_that_can_be_loaded(load_format, ignore, weights):
    names = f"{USUAL} consolidated.safetensors pytorch_model.bin pytorch_model.bin.index.json model.pt tf_model.h5"
    assert selection.select(names.split(), None, ignore, load_format) == sorted(["config.json", *weights.split()])


def test_the_role_fetches_no_weights_before_the_model_check():
    variables = yaml.safe_load((CHECKOUT / "roles/vllm_model/vars/main.yml").read_text())
    assert variables["__vllm_model_weights"] == list(selection.WEIGHTS)


@pytest.mark.parametrize("serve", [{}, {"load_format": "mistral"}], ids=str)
def test_mistrals_own_format_is_fetched_proved_and_can_start(faulty_hub, tmp_path, serve):
    faulty_hub.files = repository(NATIVE.split())
    given = {"repo_id": "a/b", "endpoint": faulty_hub.url, "cache_dir": tmp_path, "serve": serve}

    result = run_module("hf_snapshot", **given)

    assert result["fetched"] == sorted(faulty_hub.files)
    assert statuses(result) == {"files": "pass", "shards": "pass", "headers": "pass"}
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/vllm").touch()
    weights = builders.weights(commit=faulty_hub.COMMIT, path=result["path"])
    assert Supplies().missing(builders.release(engine=builders.engine(tmp_path), snapshots=weights)) == []

    faulty_hub.COMMIT = "d" * 40
    del faulty_hub.files["consolidated-00002-of-00002.safetensors"]
    assert "not there: consolidated-00002" in run_module("hf_snapshot", **given)["msg"]


def test_what_an_earlier_version_left_out_is_added_or_named(faulty_hub, tmp_path):
    def fetch(url, **wanted):
        wanted = snapshot.Wanted(faulty_hub.COMMIT, tmp_path, **wanted)
        return snapshot.ensure(Hub("a/b", url, retries=0), wanted)

    faulty_hub.files = repository([*USUAL.split(), "draft/mask_embedding.pt", "model.pt"])
    fetch(faulty_hub.url, ignore=["*.pt"])

    with serving(lambda request: (503, b"")) as down:
        result = fetch(down)
        with pytest.raises(Refusal, match="503"):
            fetch(down, loader=loading.Loader({"load-format": "pt"}))

    assert (result["changed"], statuses(result)) == (False, {"files": "pass", "headers": "pass", "extras": "warn"})
    assert "draft/mask_embedding.pt" in result["checks"][-1]["detail"]
    result = fetch(faulty_hub.url)
    assert (result["fetched"], set(statuses(result).values())) == (["draft/mask_embedding.pt"], {"pass"})


@needs_data
@pytest.mark.parametrize("listing", ["dflash_files.json", "mistral_native_files.json"])
def test_reported_repositories_are_fetched_whole(faulty_hub, tmp_path, listing):
    names = json.loads((DATA / "cases" / listing).read_text())
    faulty_hub.files = repository(names)
    result = run_module("hf_snapshot", repo_id="a/b", endpoint=faulty_hub.url, cache_dir=tmp_path)
    assert set(statuses(result).values()) == {"pass"}
    assert [name for name in names if not Path(result["path"], name).is_file()] == []
