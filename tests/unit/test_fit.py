"""The fit's arithmetic. Expected figures are worked out by hand, or were logged by real servers."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit import weights
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.settings import GIB
from ansible_collections.modelops.vllm.plugins.module_utils._weights import model_config
from support import DATA, needs_data, statuses
from support.fits import checkpoint, fit
from support.samples import LLAMA, real_config, real_tensors

from lab.benchmarks.observations import comparisons
from lab.checkpoints import STORED

M25, M3, KIMI, GLM = "MiniMaxAI/MiniMax-M2.5", "MiniMaxAI/MiniMax-M3-MXFP8", "moonshotai/Kimi-K2.5", "zai-org/GLM-5-FP8"
DRAFT, GLM_FP4 = "Inferact/MiniMax-M3-EAGLE3", "nvidia/GLM-5-NVFP4"
RTX, MTP = "8x-rtx-pro-6000", {"speculative-config": {"method": "mtp", "num_speculative_tokens": 3}}
FP8, NEARLY_ALL = {"kv-cache-dtype": "fp8"}, {"gpu-memory-utilization": 0.95}
PLAIN_MOE = {**LLAMA, "num_experts": 8, "num_experts_per_tok": 2}


@pytest.mark.parametrize(
    ("model", "layout", "more", "expected"),
    [
        (M25, "tp4", {}, 62 * 2 * 2 * 128 * 2),
        (M25, "tp4", {"serve": FP8}, 62 * 2 * 2 * 128),
        (M25, "tp4-pp2", {}, 31 * 2 * 2 * 128 * 2),
        (M25, "dp8-ep", {}, 62 * 2 * 8 * 128 * 2),
        (M3, "tp8", {}, 60 * 2 * 128 * 2 + 57 * 256),  # four KV heads on eight GPUs: each keeps one
        (M3, "tp4", {"serve": {"attention-config.indexer_kv_dtype": "fp8"}}, 60 * 2 * 128 * 2 + 57 * 128),
        (M3, "tp2", {"draft": DRAFT}, 60 * 2 * 2 * 128 * 2 + 57 * 256 + 2 * 32 * 128 * 2),
        (KIMI, "tp8", {}, 61 * 576 * 2),
        (KIMI, "tp8", {"serve": {"decode-context-parallel-size": 8}}, 61 * 576 * 2 // 8),
        ("nvidia/Kimi-K2.5-NVFP4", "tp8", {}, 61 * 576),  # the checkpoint asks for FP8
        (GLM, "tp8", {}, 78 * (1152 + 132)),
        (GLM, "tp8", {"serve": MTP}, 79 * (1152 + 132)),
        (GLM, "tp8", {"serve": FP8}, 78 * (576 + 132)),
        (GLM, "tp8", {"serve": FP8, "hardware": "8x-h200"}, 78 * (656 + 132)),
        (GLM, "tp8", {"hardware": RTX}, 78 * (656 + 132)),
    ],
)
def test_bytes_of_a_token(model, layout, more, expected):
    assert fit(model, layout, **more)["kv_bytes_per_token"] == expected


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("model.layers.3.self_attn.kv_a_proj_with_mqa.weight", "whole"),
        ("model.layers.3.mlp.gate.weight", "whole"),
        ("model.layers.3.mlp.gate_proj.weight", "split"),
        ("model.layers.3.mlp.shared_experts.up_proj.weight", "split"),
        ("language_model.model.layers.3.mlp.experts.17.up_proj.weight_scale", "experts"),
        ("model.layers.4.mlp.experts.0.up_proj.weight", "mtp_experts"),
        ("mtp.layers.0.self_attn.k_proj.weight", "mtp_kv_heads"),
        ("layers.2.attn.wq_a.weight", "whole"),
        ("layers.2.attn.wq_b.weight", "split"),
        ("backbone.layers.1.mixer.fc1_latent_proj.weight", "whole"),
        ("model.layers.3.moe.up_proj.weight", "experts"),
        ("vision_tower.encoder.layers.31.self_attn.k_proj.weight", "vision"),
    ],
)
def test_kind_of_a_tensor(name, kind):
    assert weights.tally([{name: {"data_offsets": [5, 12]}}], 4) == {kind: 7}


def test_weights_that_are_not_loaded_do_not_count_and_copies_do():
    def held(model, layout, **more):
        return fit(model, layout, **more)["weights_gib_per_gpu"]

    assert held(M25, "tp4") == pytest.approx(53.75, abs=0.1)  # as logged
    assert held(GLM, "tp8", serve=MTP) - held(GLM, "tp8") == pytest.approx(1.3, abs=0.05)
    assert held(M3, "tp1") - held(M3, "tp1", serve={"language-model-only": "true"}) == pytest.approx(1.6, abs=0.05)
    assert held(KIMI, "dp8-ep") - held(KIMI, "tp8-ep") == pytest.approx(18.1, abs=0.1)


def test_minimax_m25_on_rtx_pro_6000():
    serve = {"max_model_len": "128K", "gpu-memory-utilization": "0.95", "max-num-seqs": "256"}
    old, new = (
        {row["layout"]: row["status"] for row in fit(M25, None, RTX, serve, version)["layouts"]}
        for version in ("0.16.0", "0.35.0")
    )
    assert [old[name] for name in ("tp2", "tp4", "tp8", "tp8-ep")] == ["fail", "pass", "fail", "pass"]
    assert [new[name] for name in ("tp2", "tp4", "tp8", "tp8-ep")] == ["fail", "pass", "warn", "pass"]


@pytest.mark.parametrize(
    ("model", "layout", "more", "name", "status", "said"),
    [
        (M25, "tp2", {"hardware": RTX}, "memory", "fail", "These layouts fit: tp4"),
        (M3, "tp2", {"draft": DRAFT}, "memory", "fail", "one request of 1,048,576 tokens needs 90.2 GiB"),
        (LLAMA, "tp1", {"hardware": "1x-rtx-5090", "serve": {"max-model-len": 115000}}, "memory", "warn", "error"),
        (LLAMA, "tp1", {"serve": {"kv-cache-memory-bytes": "1G"}}, "memory", "fail", "leaves 1.0 GiB"),
        (LLAMA, "tp1", {"serve": {"kv-cache-memory-bytes": "300G"}}, "memory", "fail", "short"),
        (LLAMA, "tp6", {}, "heads", "fail", "Use a TP of 1, 2, 4, 8, 16"),
        (M25, "tp6", {}, "heads", "fail", "8 KV heads"),
        (M25, "tp4", {"serve": {"decode-context-parallel-size": 2}}, "heads", "fail", "decode-context"),
        (LLAMA, "tp2-ep", {}, "experts", "fail", "no experts"),
        (M25, "dp3-ep", {}, "experts", "warn", "256 experts"),
        (M25, "tp8", {"version": "0.28.0"}, "blocks", "fail", "tp8-ep"),
        (M25, "2xtp8", {}, "gpus", "fail", "needs 16 GPUs"),
        (M25, "tp4", {"serve": {"max-model-len": 200000}}, "context", "fail", "196,608"),
        (M25, "tp4", {"hardware": RTX, "version": "0.16.0", "serve": NEARLY_ALL}, "warm_up", "warn", "max-num-seqs"),
        (GLM_FP4, "tp8", {"hardware": RTX, "version": "0.22.1"}, "known_bad", "fail", "no sparse attention kernel"),
        (M25, "tp4", {"hardware": RTX, "version": "0.27.1"}, "known_bad", "fail", "DeepGEMM"),
        ("nvidia/Kimi-K2.5-NVFP4", "tp8", {"hardware": RTX}, "known_bad", "warn", "Triton MLA"),
        (M25, "tp4", {"version": "0.24.0"}, "known_bad", "fail", "writes into its own package"),
        (GLM_FP4, "tp8", {"hardware": "8x-b200", "version": "0.19.0"}, "known_bad", "fail", "Use vLLM 0.26"),
        (PLAIN_MOE, "tp1", {"version": "0.25.1"}, "known_bad", "warn", "MoE"),
        (M3, "tp8", {"serve": {"block-size": 64}}, "known_bad", "fail", "block-size: 128"),
    ],
)  # fmt: skip
def test_each_check_can_object(model, layout, more, name, status, said):
    result = fit(model, layout, **more)
    (found,) = [each for each in result["checks"] if each["name"] == name]
    assert found["status"] == status
    assert said in f"{found['detail']} {found['remedy']}"
    assert status != "fail" or result["fits"] is False


def test_a_reported_fault_is_limited_to_its_cards_engines_and_settings():
    for more in (
        {"hardware": RTX, "version": "0.26.0"},
        {"hardware": "8x-b200", "version": "0.27.1"},
        {"hardware": RTX, "version": "0.27.1", "env": {"VLLM_USE_DEEP_GEMM": 0}},
        {"version": "0.26.0"},
        {"version": "0.18.0"},
        {"hardware": "8x-h200", "version": "0.24.0"},
        {"version": "0.24.0", "serve": {"moe-backend": "triton"}},
    ):
        assert statuses(fit(M25, "tp4", **more))["known_bad"] == "pass"


@pytest.mark.parametrize(
    ("config", "serve"),
    [
        ({**LLAMA, "model_type": "novel"}, {}),
        ({**LLAMA, "mamba_d_state": 16}, {}),
        ({**LLAMA, "layer_types": ["conv"] * 32}, {}),
        ({**LLAMA, "num_attention_heads": None}, {}),
        ({}, {}),
        (LLAMA, {"kv-cache-dtype": "turboquant_k8v4"}),
        (LLAMA, {"cpu-offload-gb": 10}),
    ],
)
def test_what_cannot_be_counted_is_a_warning_and_no_fit(config, serve):
    result = fit(config, "tp1", serve=serve)
    assert (statuses(result)["memory"], result["fits"], result["kv_tokens"]) == ("warn", None, None)


def test_weights_larger_than_the_card_fail_whatever_the_geometry():
    huge = Checkpoint({"model_type": "novel"}, {"split": 300 * GIB})
    assert fit(huge, "tp1")["fits"] is False
    assert fit(huge)["layout"] == "tp2"


def test_memory_that_the_card_does_not_report_is_not_zero():
    gb10 = [{"index": 0, "name": "NVIDIA GB10", "memory_mib": None, "compute_capability": "12.1"}]
    result = fit(LLAMA, None, gb10)
    assert (result["layout"], result["fits"], statuses(result)["memory"]) == ("tp1", None, "warn")


@pytest.mark.parametrize(
    ("model", "more", "layout", "why"),
    [
        (M25, {"hardware": RTX}, "tp4", "on PCIe all-reduce is the limit"),
        (LLAMA, {"hardware": RTX}, "tp1", "the smallest that holds the context"),
        (M25, {"hardware": "8x-b200"}, "tp4", "8 full contexts"),
        (M25, {"hardware": RTX, "serve": {"gpu-memory-utilization": 0.7}}, "tp8-ep", "PCIe"),
        (M25, {"hardware": RTX, "current": "tp8-ep"}, "tp8-ep", "already serves"),
        (M25, {"hardware": RTX, "current": "tp2"}, "tp4", "PCIe"),
        (GLM, {"hardware": "4x-h100"}, "tp2-pp2", "none works"),
    ],
)
def test_choice_of_a_layout(model, more, layout, why):
    result = fit(model, **more)
    assert result["layout"] == layout
    assert why in result["why"]


@pytest.mark.parametrize("serve", [{"gpu-memory-utilization": 95}, {"max-model-len": "lots"}, {"max-num-seqs": 0}])
def test_an_option_that_is_no_number_is_named(serve):
    with pytest.raises(Refusal, match=next(iter(serve))):
        fit(LLAMA, "tp1", serve=serve)


@needs_data
@pytest.mark.parametrize("repo", [M25, M3, KIMI, "nvidia/Kimi-K2.5-NVFP4", GLM, GLM_FP4])
def test_the_catalogs_stored_figures_give_what_the_real_files_do(repo):
    real = model_config.read(DATA / "configs" / repo.replace("/", "--"))
    tallied = STORED[repo]["weights"]
    if "NVFP4" not in repo:
        header = {name: {"data_offsets": [0, size]} for name, size in real_tensors(repo.replace("5-", "5.1-")).items()}
        tallied = weights.tally([header], checkpoint(repo).geometry.layers)
    assert fit(Checkpoint(real, tallied), "tp8", RTX) == fit(repo, "tp8", RTX)


@needs_data
def test_every_sample_config_is_understood():
    for path in (DATA / "configs").iterdir():
        assert fit(real_config(path.name), "tp1")["kv_bytes_per_token"], path.name


@needs_data
def test_figures_that_real_servers_logged():
    compared = list(comparisons())
    # That log's two lines may be from different GPUs: the tokens are those of the fullest.
    off = [each.label for each in compared if abs(each.counted_bytes / each.logged_bytes - 1) > 0.01]
    assert off == ["Qwen3-235B-A22B-FP8 h100 tp4"]
    complete = [each for each in compared if each.counted_gib is not None]
    assert len(complete) >= 18
    for each in complete:
        assert each.counted_gib == pytest.approx(each.logged_gib, rel=0.05, abs=1.5), each.label


SMOL = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "num_hidden_layers": 30, "hidden_size": 576}
SMOL |= {"num_attention_heads": 9, "num_key_value_heads": 3, "intermediate_size": 1536, "vocab_size": 49152}
NGRAM = {"speculative-config": {"method": "ngram", "num_speculative_tokens": 3}}


@pytest.mark.parametrize(
    ("card", "serve", "logged"),
    [("h100", {}, 27.06), ("h100", {"enforce-eager": True}, 27.10), ("h200", {}, 48.31), ("h100", NGRAM, 25.46)],
)
def test_smollm2_gets_the_kv_cache_that_0_26_logged_with_either_model_runner(card, serve, logged):
    model = Checkpoint(SMOL, {"split": GIB // 4})
    serve = {"max-model-len": 2048, "gpu-memory-utilization": 0.35, **serve}
    assert fit(model, "tp1", f"1x-{card}", serve, "0.26.0")["kv_gib_per_gpu"] == pytest.approx(logged, abs=0.4)


@pytest.mark.parametrize(
    ("model", "version", "env", "is_deducted"),
    [
        (LLAMA, "0.24.0", {}, True),
        (LLAMA, "0.25.0", {}, False),
        (LLAMA, "0.28.0", {}, False),
        (LLAMA, "0.28.0", {"VLLM_USE_V2_MODEL_RUNNER": "0"}, True),
        (LLAMA, "0.29.0", {}, True),
        (M25, "0.28.0", {}, True),
        (M25, "0.28.0", {"VLLM_USE_V2_MODEL_RUNNER": "1"}, False),
    ],
)
def test_the_new_model_runner_deducts_no_cuda_graphs_before_0_29(model, version, env, is_deducted):
    arithmetic = fit(model, "tp4", version=version, env=env)["arithmetic"]
    assert any("CUDA graphs" in line for line in arithmetic) == is_deducted
