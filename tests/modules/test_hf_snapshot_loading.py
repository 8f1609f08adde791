"""Tensors that no shard holds, and files that vLLM would load beside the commit's."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base import fs
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub import loading, snapshot
from ansible_collections.modelops.vllm.plugins.module_utils._weights.hub.client import Hub
from support import run_module, statuses
from support.faulty_hub import INDEX, checkpoint, safetensors

TWO_LAYERS = {"num_hidden_layers": 2, "num_nextn_predict_layers": 1}
MTP = {"speculative-config": {"method": "mtp", "num_speculative_tokens": 1}}
EAGLE = {"speculative-config": {"method": "eagle3", "model": "/srv/draft"}}
SINGLE = {"config.json": b"{}", "model.safetensors": safetensors("a", b"1")}
PICKLED = {"config.json": b"{}", "pytorch_model.bin": b"1"}
MISTRALS = {"consolidated.safetensors": safetensors("b", b"1")}


@pytest.fixture
def fetch(faulty_hub, tmp_path):
    def run(serve=None, is_draft=False, dry_run=False):
        wanted = snapshot.Wanted(cache_dir=tmp_path, loader=loading.Loader(serve or {}, is_draft))
        return snapshot.ensure(Hub("a/b", faulty_hub.url), wanted, dry_run=dry_run)

    return run


def lacking(tensor, config):
    index = {"weight_map": dict.fromkeys(["a", tensor], "model.safetensors")}
    return {**SINGLE, INDEX: json.dumps(index).encode(), "config.json": json.dumps(config).encode()}


@pytest.mark.parametrize(
    ("tensor", "config", "serve", "is_needed"),
    [
        ("model.layers.1.mlp.weight", TWO_LAYERS, {}, True),
        ("lm_head.weight", {}, {}, True),
        ("lm_head.weight", {"tie_word_embeddings": True}, {}, False),
        ("lm_head.weight", {"model_type": "gemma3"}, {}, False),
        ("lm_head.bias", {"tie_word_embeddings": True}, {}, True),
        ("model.embed_tokens.weight", {"tie_word_embeddings": True}, {}, True),
        ("language_model.lm_head.weight", {"text_config": {"tie_word_embeddings": True}}, {}, False),
        ("lm_head.weight", {"tie_word_embeddings": False, "text_config": {"tie_word_embeddings": True}}, {}, True),
        ("lm_head.weight", {"tie_word_embeddings": True}, {"hf-overrides": {"tie_word_embeddings": False}}, True),
        ("model.layers.0.self_attn.rotary_emb.inv_freq", {}, {}, False),
        ("model.layers.2.eh_proj.weight", TWO_LAYERS, {}, False),
        ("model.layers.2.eh_proj.weight", TWO_LAYERS, EAGLE, False),
        ("model.layers.2.eh_proj.weight", TWO_LAYERS, MTP, True),
        ("mtp.fc.weight", {}, {"speculative-config": '{"method": "ngram"}'}, False),
        ("mtp.fc.weight", {}, {"spec-method": "qwen3_next_mtp"}, True),
        ("model.visual.blocks.0.weight", {}, {}, True),
        ("model.visual.blocks.0.weight", {}, {"language-model-only": True}, False),
    ],
    ids=str,
)
def test_a_tensor_is_needed_unless_it_is_tied_or_not_loaded(tmp_path, tensor, config, serve, is_needed):
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert loading.Loader(serve).needed([tensor], tmp_path) == [tensor] * is_needed


def test_a_snapshot_that_passed_is_judged_anew_for_a_release_or_a_draft_that_loads_more(faulty_hub, tmp_path):
    faulty_hub.files = lacking("model.layers.2.eh_proj.weight", TWO_LAYERS)
    given = {"repo_id": "a/b", "endpoint": faulty_hub.url, "cache_dir": tmp_path}

    assert set(statuses(run_module("hf_snapshot", **given)).values()) == {"pass"}
    for more in ({"serve": {"speculative_config.method": "mtp"}}, {"serve": EAGLE, "draft": True}):
        assert "no shard holds: model.layers.2.eh_proj.weight" in run_module("hf_snapshot", **given, **more)["msg"]


def test_what_an_earlier_version_let_through_fails(faulty_hub, fetch, tmp_path):
    faulty_hub.files = {**lacking("b", {}), "unread.safetensors": safetensors("b", b"1")}
    fetch()
    (path,) = tmp_path.rglob("manifests/*.json")
    passed = [{"name": "headers", "status": "pass", "detail": "", "remedy": ""}]
    findings = {fs.fingerprint(sorted(faulty_hub.files))[:16]: passed}
    fs.write_json(path, {**fs.read_json(path), "findings": findings})

    assert statuses(fetch())["headers"] == "fail"


@pytest.mark.parametrize(("held", "status"), [(["a", "b"], None), (["a"], "fail")])
def test_pickles_are_held_to_their_index(faulty_hub, fetch, held, status):
    with zipfile.ZipFile(shard := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(dict.fromkeys(held), 2))
    index = json.dumps({"weight_map": dict.fromkeys("ab", "pytorch_model.bin")}).encode()
    faulty_hub.files = {**PICKLED, "pytorch_model.bin": shard.getvalue(), "pytorch_model.bin.index.json": index}
    assert statuses(fetch()).get("headers") == status


@pytest.mark.parametrize(
    ("files", "stray", "load_format", "is_loaded"),
    [
        (SINGLE, "mine.safetensors", "auto", True),
        (SINGLE, INDEX, "auto", True),
        (SINGLE, "chat_template.jinja", "auto", True),
        (SINGLE, "._model.safetensors", "auto", False),
        (SINGLE, "old/model.safetensors", "auto", False),
        (SINGLE, "mine.bin", "auto", False),
        (SINGLE, "notes.txt", "auto", False),
        (PICKLED, "mine.bin", "auto", True),
        (PICKLED, "mine.safetensors", "auto", True),
        (PICKLED, "mine.pt", "auto", False),
        (PICKLED, "training_args.bin", "auto", False),
        (checkpoint(2), "mine.safetensors", "auto", False),
        (checkpoint(2), "mine.safetensors", "runai_streamer", True),
        (checkpoint(2), "consolidated.safetensors", "auto", True),
        (checkpoint(2), "old/consolidated.safetensors", "auto", True),
        (checkpoint(2), "consolidated.safetensors", "hf", False),
        (MISTRALS, "mine.safetensors", "mistral", False),
    ],
    ids=lambda value: str(next(reversed(value)) if isinstance(value, dict) else value),
)
def test_a_stray_counts_if_vllm_would_load_it(files, stray, load_format, is_loaded):
    assert loading.Loader({"load-format": load_format}).strays({*files, stray}, files) == [stray] * is_loaded


def test_a_stray_fails_a_proved_snapshot_until_it_is_gone(faulty_hub, fetch):
    faulty_hub.files = SINGLE
    stray = Path(fetch()["path"], "mine.safetensors")
    stray.write_bytes(b"mine")

    assert [statuses(fetch(dry_run=dry_run))["strays"] for dry_run in (True, False)] == ["fail", "fail"]
    stray.unlink()
    assert set(statuses(fetch()).values()) == {"pass"}


def test_the_commits_second_copy_of_its_weights_is_proved_once_vllm_would_prefer_it(faulty_hub, fetch):
    faulty_hub.files = {**SINGLE, **MISTRALS}
    copy = Path(fetch()["path"], "consolidated.safetensors")
    assert not copy.exists()
    copy.write_bytes(b"cut")

    assert fetch()["faults"] == {copy.name: "cut short"}
