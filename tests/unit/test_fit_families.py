"""The caches of hybrid and recurrent families. Each expected figure is worked out from the shape's dimensions."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._gates.fit.checkpoint import Checkpoint
from support import statuses
from support.fits import fit
from support.samples import LLAMA
from support.shapes import DELTA, SHAPES, shape

CONTEXT, BATCH = 65536, 1024
MTP = {"speculative-config": {"method": "mtp", "num_speculative_tokens": 2}}
# A token in a layer of the shapes' plain attention, and of their MLA.
TOKEN, LATENT = 4 * 2 * 128 * 2, 576 * 2
# Two batches are under way at once, and a window may begin inside a block.
WINDOW = (128 + 2 * BATCH) // 16 + 1


def request(config, layout="tp1", serve=None, **more):
    """The bytes of one request of the full context, to within the rounding of the bytes of a token."""
    result = fit(config, layout, serve={"max-num-batched-tokens": BATCH, **(serve or {})}, **more)
    return pytest.approx(result["kv_bytes_per_token"] * CONTEXT, abs=CONTEXT / 2)


def hybrid(block, token, group, full_groups, states):
    return (full_groups * -(-CONTEXT // block) + states) * group * block * token


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # The state is 49,152 + 1,048,576 B, or 536 tokens, and grows to a multiple of 64. A group takes three states.
        ("qwen3_next", hybrid(576, TOKEN, 2, 1, 3 * 3)),
        ("qwen3_5", hybrid(1088, TOKEN, 2, 1, 3 * 3)),  # with the matrix in float32
        ("kimi_linear", hybrid(1024, LATENT, 2, 1, 3 * 3)),  # 1,085,440 B, and MLA's blocks are multiples of 128
        ("ling2", hybrid(512, LATENT, 2, 1, 3 * 3)),  # 524,288 B
        ("ling3", hybrid(1024, LATENT, 4, 1, 3)),  # the two layers after the last whole group attend
        ("nemotron_h", hybrid(528, TOKEN, 2, 1, 2 * 3)),  # 1,067,008 B
        ("granite", hybrid(272, TOKEN, 1, 1, 7 * 3)),  # 538,112 B
        ("falcon_h1", hybrid(272, TOKEN, 8, 1, 3)),
        ("lfm2", hybrid(16, TOKEN, 2, 1, 3 * 3)),  # 8,192 B, padded to a page
        # Six states go into groups of two, beside two layers of latents and pooled keys, and one group of rings.
        ("glm5_next", (57 + 3 * 3 + 1) * 2 * (1152 * 1024 + 72 * 132)),
        ("step", (CONTEXT // 16 + 3 * WINDOW) * 2 * 16 * TOKEN),
        ("gemma4", (CONTEXT // 32 + 3 * WINDOW) * 2 * 16 * TOKEN),  # a full layer's token is half as large
        ("mimo_v2", (CONTEXT // 32 + 3 * WINDOW) * 2 * 16 * 2 * TOKEN),
        ("llama4", (CONTEXT // 16 + 3 * (1024 + 2 * BATCH) // 16) * 2 * 16 * TOKEN),
        # A page is 64 KiB: 32 tokens of a full layer, 16 of a local one, 4 of a convolution.
        ("inkling", (CONTEXT // 32 + 3 * WINDOW + 4 * 514) * 2 * 65536),
        ("searched", 3 * CONTEXT * TOKEN // 2),
        # Three groups of windows, and one for the states of each kind of compressor.
        ("deepseek_v4", (256 + 3 * 35 + 515 + 273) * 3 * (37440 + 8640 + 1728)),
    ],
)
def test_bytes_of_a_request(name, expected):
    assert request(SHAPES[name]) == expected


@pytest.mark.parametrize(
    ("name", "more", "expected"),
    [
        ("qwen3_5", {"serve": {"no-enable-prefix-caching": True}}, hybrid(1056, TOKEN, 2, 1, 3)),
        ("qwen3_5", {"serve": {"enable-prefix-caching": False}}, hybrid(1056, TOKEN, 2, 1, 3)),
        ("qwen3_5", {"version": "0.27.0"}, hybrid(1056, TOKEN, 2, 1, 3)),
        ("qwen3_5", {"version": "0.28.0"}, hybrid(1056, TOKEN, 2, 1, 3 * 2)),
        ("qwen3_5", {"serve": {"mamba-ssm-cache-dtype": "bfloat16"}}, hybrid(576, TOKEN, 2, 1, 3 * 3)),
        ("qwen3_5", {"serve": {"kv-cache-dtype": "fp8"}}, hybrid(2112, TOKEN // 2, 2, 1, 3 * 3)),
        ("qwen3_5", {"serve": MTP}, hybrid(1088, TOKEN, 3, 1, 2 * 5)),
        ("qwen3_5", {"layout": "tp8"}, hybrid(576, TOKEN // 4, 2, 1, 3 * 3)),  # KV heads are copied, and states not
        ("qwen3_5", {"draft": shape("llama", num_hidden_layers=1)}, hybrid(1088, TOKEN, 3, 1, 6)),
        # A state for each block, which is a whole number of chunks.
        ("nemotron_h", {"version": "0.26.0", "serve": {"enable-prefix-caching": True}}, hybrid(640, TOKEN, 2, 3, 0)),
        ("step", {"version": "0.25.0"}, (CONTEXT // 16 + 3 * (WINDOW - BATCH // 16)) * 2 * 16 * TOKEN),
        ("step", {"serve": {"disable-hybrid-kv-cache-manager": True}}, CONTEXT * 8 * TOKEN),
    ],
)  # fmt: skip
def test_what_changes_a_request(name, more, expected):
    assert request(SHAPES[name], **more) == expected


def test_a_draft_with_plain_attention_fits_into_the_pages_of_a_hybrid_with_mla():
    # A page of 1,024 latents holds 576 of the draft's tokens.
    expected = (64 + 3 * 3 + -(-CONTEXT // 576)) * 2 * 1024 * LATENT
    assert request(SHAPES["kimi_linear"], draft=shape("qwen3", num_hidden_layers=1)) == expected


SPARSE = {"use_sparse_attention": True, "sparse_index_dim": 128, "sparse_attention_freq": [0] + [1] * 7}
COMPRESSED = ["sliding_attention"] * 2 + ["compressed_sparse_attention", "heavily_compressed_attention"] * 3


@pytest.mark.parametrize(
    ("published", "saved"),
    [
        (
            SHAPES["gemma4"],
            {"global_head_dim": None, "num_global_key_value_heads": None}
            | {"per_layer_config": {key: {"head_dim": 256, "num_key_value_heads": 1} for key in ("06", "07")}},
        ),
        (
            SHAPES["kimi_linear"],
            {"linear_attn_config": None, "layer_types": (["linear_attention"] * 3 + ["full_attention"]) * 2}
            | {"linear_num_heads": 16, "linear_head_dim": 128, "linear_conv_kernel_dim": 4},
        ),
        (
            SHAPES["deepseek_v4"],
            {"compress_ratios": None, "layer_types": COMPRESSED, "compress_rates": {"compressed_sparse_attention": 4}},
        ),
        (
            shape("minimax_m3_vl_text", sparse_attention_config=SPARSE),
            {"sparse_attention_config": None, "layer_types": ["full_attention"] + ["indexed_attention"] * 7}
            | {"index_head_dim": 128, "index_block_size": 128},
        ),
    ],
)
def test_a_config_that_transformers_saved_again_gives_the_same(published, saved):
    assert fit({**published, **saved}, "tp1")["kv_tokens"] == fit(published, "tp1")["kv_tokens"] > 0


def test_layers_that_read_another_layers_cache_take_none():
    kinds = (["sliding_attention"] * 3 + ["full_attention"]) * 2
    config = {**SHAPES["gemma4"], "layer_types": kinds}
    assert request({**config, "num_kv_shared_layers": 4}) == (CONTEXT // 32 + 3 * WINDOW) * 16 * TOKEN


def test_older_engines_log_tokens_as_if_every_layer_kept_them_and_pad_the_last_group():
    config = {**LLAMA, "layer_types": ["sliding_attention"] * 27 + ["full_attention"] * 5, "sliding_window": 1025}
    assert fit(config, "tp1", version="0.19.0")["kv_bytes_per_token"] == 35 * 2 * 8 * 128 * 2


@pytest.mark.parametrize(
    ("config", "layout", "said"),
    [
        (SHAPES["nemotron_h"], "tp8", "32 recurrent heads in 4 groups"),
        ({**SHAPES["qwen3_5"], "linear_num_value_heads": 18}, "tp4", "18 recurrent heads"),
        (SHAPES["inkling"], "tp8", "4 KV heads"),
    ],
)
def test_heads_that_cannot_be_copied_must_divide(config, layout, said):
    (found,) = [each for each in fit(config, layout)["checks"] if each["name"] == "heads"]
    assert (found["status"], said in found["detail"]) == ("fail", True)
    assert statuses(fit(config, "tp2"))["heads"] == "pass"


@pytest.mark.parametrize(
    "config",
    [
        {**LLAMA, **DELTA},
        {**LLAMA, "layer_types": ["linear_attention", "full_attention"] * 16},
        {**SHAPES["qwen3_5"], "model_type": "qwen9"},
        {**SHAPES["kimi_linear"], "dsa_config": {"index_topk": 2048}},
        {**SHAPES["nemotron_h"], "hybrid_override_pattern": "M-M*MXM*"},
        {**SHAPES["deepseek_v4"], "compress_ratios": [2] * 8},
        {**SHAPES["ling3"], "architectures": ["BailingMoeV4ForCausalLM"]},
        {**SHAPES["deepseek_v4"], "compress_rates": {"compressed_sparse_attention": 8}},
        shape("mimo_v2"),
        shape("gpt_oss", sliding_window=128),
    ],
)
def test_a_cache_that_is_not_known_is_never_sized_as_attention(config):
    result = fit(config, "tp1")
    (found,) = [each for each in result["checks"] if each["name"] == "memory"]
    assert (result["fits"], result["kv_bytes_per_token"], found["status"]) == (None, None, "warn")
    assert "is not known" in found["detail"]


# 48 recurrent layers and 16 of attention, whose blocks take 52 MiB.
LARGE = {**SHAPES["qwen3_5"], "num_hidden_layers": 64, "head_dim": 256, "linear_num_value_heads": 48}


def on_one_card(serve, gib=52, **more):
    result = fit(Checkpoint(LARGE, {"split": gib << 30}), None, "1x-rtx-pro-6000", serve, **more)
    return result, next((each for each in result["checks"] if each["name"] == "sequences"), None)


def test_each_sequence_needs_a_block_and_the_remedy_gives_it_one():
    result, found = on_one_card({"gpu-memory-utilization": 0.95})
    assert (result["fits"], statuses(result)["memory"], found["status"]) == (False, "pass", "fail")
    assert found["remedy"] == "Lower max-num-seqs to 512."
    assert "NVLink" not in result["why"]
    result, found = on_one_card({"gpu-memory-utilization": 0.95, "max-num-seqs": 512})
    assert (result["fits"], found["status"]) == (True, "pass")


def test_blocks_that_barely_suffice_give_a_warning():
    result, found = on_one_card({}, gib=32)
    assert (result["fits"], found["status"]) == (True, "warn")


@pytest.mark.parametrize(
    "serve", [{"enforce-eager": True}, {"compilation-config.cudagraph_mode": "PIECEWISE"}, {"optimization-level": 1}]
)
def test_without_full_graphs_sequences_wait_for_blocks(serve):
    result, found = on_one_card(serve)
    assert (result["fits"], found) == (True, None)


def test_the_chosen_layout_has_a_block_for_each_sequence():
    assert fit(Checkpoint(LARGE, {"split": 52 << 30}), None, "4x-rtx-pro-6000")["layout"] == "tp2"
