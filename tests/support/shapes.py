"""A made-up config for each way in which a family keeps its cache."""

BASE = {
    "num_hidden_layers": 8,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_attention_heads": 16,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "vocab_size": 32000,
    "max_position_embeddings": 65536,
}
MLA = {"kv_lora_rank": 512, "qk_rope_head_dim": 64, "qk_nope_head_dim": 128, "v_head_dim": 128}
EXPERTS = {"n_routed_experts": 16, "num_experts_per_tok": 2, "moe_intermediate_size": 1024}
INDEXER = {"index_topk": 512, "index_head_dim": 128}
DELTA = {"linear_num_key_heads": 16, "linear_key_head_dim": 128, "linear_conv_kernel_dim": 4}
DELTA |= {"linear_num_value_heads": 32, "linear_value_head_dim": 128}
KIMI_DELTA = {"num_heads": 16, "head_dim": 128, "short_conv_kernel_size": 4, "kda_layers": [1, 2, 3, 5, 6, 7]}
MAMBA = {"mamba_n_heads": 32, "mamba_d_head": 64, "mamba_d_state": 128, "mamba_n_groups": 1, "mamba_d_conv": 4}
NEMOTRON = {"mamba_num_heads": 32, "mamba_head_dim": 64, "ssm_state_size": 128, "n_groups": 4, "conv_kernel": 4}
LOCAL = {"swa_num_key_value_heads": 8, "swa_head_dim": 128, "sliding_window_size": 129}
SLIDING = {"layer_types": ["sliding_attention"] * 6 + ["full_attention"] * 2, "sliding_window": 129}
WIDE_HEADS = {"global_head_dim": 256, "num_global_key_value_heads": 1, "attention_k_eq_v": True}
BLOCKS = [{"attention": {"n_heads_in_group": 8}}] * 3 + [{"attention": {"no_op": True}}] * 5
COMPRESSED = {"head_dim": 512, "sliding_window": 128, "compress_ratios": [0, 0, 4, 128, 4, 128, 4, 128, 0]}
LING = {**MLA, "layer_group_size": 3, "short_conv_kernel_size": 4}


def shape(model_type, **own):
    return {**BASE, "model_type": model_type, **own}


SHAPES = {
    "qwen3_next": shape("qwen3_next", **DELTA, **EXPERTS),
    "qwen3_5": shape("qwen3_5_text", **DELTA, mamba_ssm_dtype="float32"),
    "kimi_linear": shape("kimi_linear", **MLA, **EXPERTS, linear_attn_config=KIMI_DELTA),
    "glm5_next": shape("glm5_next_text", **MLA | {"qk_rope_head_dim": 0}, **INDEXER, linear_attn_config=KIMI_DELTA),
    "nemotron_h": shape("nemotron_h", **NEMOTRON, hybrid_override_pattern="M-M*MEM*", chunk_size=128),
    "granite": shape("granitemoehybrid", **MAMBA, layer_types=["mamba"] * 7 + ["attention"]),
    "falcon_h1": shape("falcon_h1", **MAMBA),
    "lfm2": shape("lfm2", conv_L_cache=3, full_attn_idxs=[2, 5]),
    "ling2": shape("bailing_hybrid", **LING, architectures=["BailingMoeV2_5ForCausalLM"]),
    "ling3": shape("bailing_hybrid", **LING, architectures=["BailingMoeV3ForCausalLM"]),
    "step": shape("step3p5", **SLIDING),
    "gemma4": shape("gemma4_text", **SLIDING, **WIDE_HEADS),
    "llama4": shape("llama4_text", attention_chunk_size=1024),
    "mimo_v2": shape("mimo_v2", **LOCAL, hybrid_layer_pattern=[0, 1, 1, 1] * 2),
    "inkling": shape("inkling_text", **LOCAL, local_layer_ids=[0, 1, 2, 4, 5, 6], sconv_kernel_size=4),
    "searched": shape("nemotron-nas", block_configs=BLOCKS),
    "deepseek_v4": shape("deepseek_v4", **COMPRESSED, **INDEXER, **EXPERTS),
}
