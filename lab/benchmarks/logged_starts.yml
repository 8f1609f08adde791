---
# Figures from start logs that other people published. `shaped` marks those that a constant of the fit was taken from.
# `models` has only the dimensions that the fit reads.
models:
  llama-3.1-8b: &llama
    {model_type: llama, num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 14336, vocab_size: 128256,
     num_attention_heads: 32, num_key_value_heads: 8, head_dim: 128}
  llama-3.3-70b: {<<: *llama, num_hidden_layers: 80, hidden_size: 8192, intermediate_size: 28672, num_attention_heads: 64}
  llama-4-scout:
    {<<: *llama, model_type: llama4_text, num_hidden_layers: 48, hidden_size: 5120, intermediate_size: 8192,
     vocab_size: 202048, num_attention_heads: 40, num_local_experts: 16, num_experts_per_tok: 1}
  mixtral-8x7b: {<<: *llama, model_type: mixtral, vocab_size: 32000, num_local_experts: 8, num_experts_per_tok: 2}
  qwen2.5-7b:
    {<<: *llama, model_type: qwen2, num_hidden_layers: 28, hidden_size: 3584, intermediate_size: 18944,
     vocab_size: 152064, num_attention_heads: 28, num_key_value_heads: 4}
  qwen3-8b: {<<: *llama, model_type: qwen3, num_hidden_layers: 36, intermediate_size: 12288, vocab_size: 151936}
  qwen3-next: &qwen3_next
    {model_type: qwen3_next, num_hidden_layers: 48, hidden_size: 2048, vocab_size: 151936, num_attention_heads: 16,
     num_key_value_heads: 2, head_dim: 256, num_experts: 512, num_experts_per_tok: 10, moe_intermediate_size: 512,
     linear_num_key_heads: 16, linear_key_head_dim: 128, linear_num_value_heads: 32, linear_value_head_dim: 128,
     linear_conv_kernel_dim: 4}
  qwen3.8-27b:
    {<<: *qwen3_next, model_type: qwen3_5_text, num_hidden_layers: 64, hidden_size: 5120, intermediate_size: 17408,
     vocab_size: 248320, num_attention_heads: 24, num_key_value_heads: 4, num_experts: 0, linear_num_value_heads: 48,
     mamba_ssm_dtype: float32, max_position_embeddings: 262144}
  glm-5.2: &glm
    {model_type: glm_moe_dsa, num_hidden_layers: 78, hidden_size: 6144, intermediate_size: 12288, vocab_size: 154880,
     num_attention_heads: 64, kv_lora_rank: 512, qk_rope_head_dim: 64, index_topk: 2048, index_head_dim: 128,
     index_topk_freq: 4, index_skip_topk_offset: 3, first_k_dense_replace: 3, n_routed_experts: 256,
     num_experts_per_tok: 8, moe_intermediate_size: 2048}
  glm-5.3-flash:
    {<<: *glm, model_type: glm5_next_text, num_hidden_layers: 45, hidden_size: 4096, qk_rope_head_dim: 0, index_kpool: 4,
     n_routed_experts: 288, linear_attn_config: {num_heads: 64, head_dim: 128, short_conv_kernel_size: 4}}
  deepseek-v4-flash:
    {model_type: deepseek_v4, num_hidden_layers: 43, hidden_size: 4096, vocab_size: 129280, num_attention_heads: 64,
     head_dim: 512, sliding_window: 128, index_topk: 512, index_head_dim: 128, n_routed_experts: 256,
     num_experts_per_tok: 6, moe_intermediate_size: 2048,
     compress_ratios: [0, 0, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128,
                       4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4]}

starts:
  # Under accuracy/results/v0.19.0/logs. For a pipeline, kv_gib is that of the last stage, which has the least.
  - &planner
    source: https://github.com/llm-d-incubation/llm-d-planner
    card: h100
    version: 0.19.0
    serve: {max-model-len: 8192, gpu-memory-utilization: 0.95}
    model: llama-3.1-8b
    layout: tp4
    weights_gib: 3.77
    kv_gib: 67.44
    tokens: 2209792
  - {<<: *planner, model: llama-3.3-70b, layout: tp2, weights_gib: 33.88, kv_gib: 37.28, tokens: 244304}
  - {<<: *planner, model: llama-3.3-70b, weights_gib: 16.96, kv_gib: 54.09, tokens: 708992}
  - {<<: *planner, model: llama-4-scout, weights_gib: 53.12, kv_gib: 16.75, tokens: 365968}
  - {<<: *planner, model: mixtral-8x7b, layout: tp2, weights_gib: 43.51, kv_gib: 28.44, tokens: 465936}
  - {<<: *planner, model: qwen2.5-7b, weights_gib: 3.55, kv_gib: 67.34, tokens: 5043280}
  - {<<: *planner, model: qwen3-8b, layout: tp1, weights_gib: 15.27, kv_gib: 57.5, tokens: 418688}
  - {<<: *planner, layout: tp1-pp4, weights_gib: 4.26, kv_gib: 68.89, tokens: 2257264, shaped: true}
  - {<<: *planner, layout: tp1-pp2, weights_gib: 7.51, kv_gib: 65.63, tokens: 1075312, shaped: true}

  # Under experiments/Qwen3-Coder-Next-FP8/optimal_mcr_cl8000_pro6000. The version is taken from the log's date.
  - source: https://github.com/cloudrift-ai/deplodock/tree/ff28e9631e026fceadb0e11718cca3e69ae456e4
    card: rtx-pro-6000
    version: 0.16.0
    serve: {max-model-len: 16384, gpu-memory-utilization: 0.9, max-num-seqs: 4}
    model: qwen3-next
    layout: tp1
    weights_gib: 74.89
    kv_gib: 9.12
    tokens: 99552
  - source: a public log of 2025-10-23, whose repository is not known
    card: h200
    version: 0.10.2
    serve: {max-model-len: 262144, gpu-memory-utilization: 0.9}
    model: qwen3-next
    layout: tp2
    weights_gib: 74.28
    kv_gib: 44.59
    tokens: 973760
    shaped: true
  # Its cards have 184.31 GiB, so the share is the one that gives a B200 the logged budget of 169.56 GiB.
  - source: a public log of 2026-08-20, whose repository is not known
    card: b200
    version: 0.26.0
    serve: {max-model-len: 819200, gpu-memory-utilization: 0.9507, kv-cache-dtype: fp8}
    model: glm-5.2
    layout: tp4-ep
    weights_gib: 106.69
    kv_gib: 50.62
    tokens: 1139456
  - source: https://blog.john-pfeiffer.com, "Getting stable with DeepSeek-V4-Flash-0731 on a single Nvidia B300"
    card: b300
    version: 0.26.0
    serve:
      max-model-len: 65536
      kv-cache-dtype: fp8
      attention-config: {use_fp4_indexer_cache: true}
      speculative-config: {method: dspark, num_speculative_tokens: 7}
    model: deepseek-v4-flash
    layout: tp1
    weights_gib: 156.32
    kv_gib: 86.74
    tokens: 913657

  # These give no weights, so only the bytes of a token are compared.
  - source: https://github.com/vllm-project/recipes/pull/906
    card: h200
    version: 0.29.0
    serve: {max-model-len: 1048576, max-num-seqs: 512}
    model: glm-5.3-flash
    layout: tp4
    kv_gib: 38.43
    tokens: 3511589
  - source: https://github.com/vllm-project/vllm/issues/44376
    card: h100
    version: 0.22.0
    serve: {max-model-len: 30000, max-num-batched-tokens: 16384, kv-cache-dtype: fp8}
    model: deepseek-v4-flash
    layout: tp2-ep
    kv_gib: 6.66
    tokens: 30000

  # These give a count of blocks of 49 MiB. The weights are those reported for these checkpoints, and the versions are by date.
  - &blocks
    source: https://github.com/vllm-project/recipes/pull/551
    card: h100
    version: 0.23.0
    serve: {gpu-memory-utilization: 0.95}
    model: qwen3.8-27b
    layout: tp1
    weights_gib: 28.5
    kv_gib: 40.96
  - <<: *blocks
    source: https://github.com/vllm-project/recipes/pull/831
    card: rtx-pro-6000
    version: 0.27.0
    weights_gib: 51.7
    kv_gib: 26.61
    shaped: true
