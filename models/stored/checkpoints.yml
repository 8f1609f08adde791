---
# What the plan falls back on when it cannot read the Hub. `config` holds the dimensions from each model's
# config.json, and `weights` its bytes by kind, as _fit/weights.py tallies them.
MiniMaxAI/MiniMax-M2.5:
  origin: from a published list of its tensors
  config:
    architectures: [MiniMaxM2ForCausalLM]
    model_type: minimax_m2
    num_hidden_layers: 62
    hidden_size: 3072
    vocab_size: 200064
    max_position_embeddings: 196608
    num_attention_heads: 48
    num_key_value_heads: 8
    head_dim: 128
    intermediate_size: 1536
    num_local_experts: 256
    num_experts_per_tok: 8
    num_mtp_modules: 3
    quantization_config: &block_fp8 {quant_method: fp8, weight_block_size: [128, 128]}
  weights: {experts: 224735330304, split: 2340993024, kv_heads: 390165504, whole: 196755456, embeddings: 2458386432}

MiniMaxAI/MiniMax-M3-MXFP8:
  origin: from a published list of its tensors
  config:
    architectures: [MiniMaxM3SparseForConditionalGeneration]
    model_type: minimax_m3_vl
    quantization_config: {quant_method: mxfp8, weight_block_size: [1, 32]}
    text_config:
      num_hidden_layers: 60
      hidden_size: 6144
      vocab_size: 200064
      max_position_embeddings: 1048576
      num_attention_heads: 64
      num_key_value_heads: 4
      head_dim: 128
      intermediate_size: 3072
      dense_intermediate_size: 12288
      num_local_experts: 128
      num_experts_per_tok: 4
      num_mtp_modules: 1
      sparse_attention_config:
        use_sparse_attention: true
        sparse_index_dim: 128
        sparse_block_size: 128
        sparse_attention_freq: [
          0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
          1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
        ]
  weights: {experts: 426032234496, split: 10442539008, kv_heads: 389283840, whole: 227109888, embeddings: 4916772864, vision: 1734145024}

Inferact/MiniMax-M3-EAGLE3:
  origin: worked out from its reported dimensions, which give its reported 6.5 GB
  config:
    architectures: [LlamaForCausalLMEagle3]
    model_type: llama
    num_hidden_layers: 1
    hidden_size: 6144
    vocab_size: 200064
    draft_vocab_size: 200064
    num_attention_heads: 64
    num_key_value_heads: 64
    head_dim: 128
    intermediate_size: 18432
  weights: {split: 981467136, kv_heads: 402653184, whole: 226492416, embeddings: 4916772864}

moonshotai/Kimi-K2.5:
  origin: from a published list of its tensors
  config:
    architectures: [KimiK25ForConditionalGeneration]
    model_type: kimi_k25
    quantization_config: {quant_method: compressed-tensors, group_size: 32}
    text_config: &kimi
      model_type: kimi_k2
      num_hidden_layers: 61
      hidden_size: 7168
      vocab_size: 163840
      max_position_embeddings: 262144
      num_attention_heads: 64
      kv_lora_rank: 512
      qk_rope_head_dim: 64
      qk_nope_head_dim: 128
      v_head_dim: 128
      first_k_dense_replace: 1
      intermediate_size: 18432
      moe_intermediate_size: 2048
      n_routed_experts: 384
      num_experts_per_tok: 8
  weights: {experts: 570761441280, split: 16567500800, whole: 2179342336, embeddings: 4697620480, vision: 942287840}

nvidia/Kimi-K2.5-NVFP4:
  origin: worked out from Kimi-K2.5's tensors at 4.5 bits for those that it quantizes
  config:
    architectures: [KimiK25ForConditionalGeneration]
    model_type: kimi_k25
    quantization_config: &nvfp4 {quant_method: modelopt, quant_algo: NVFP4, kv_cache_quant_algo: FP8, group_size: 16}
    text_config: *kimi
  weights: {experts: 570760888320, split: 12199264256, whole: 2179296256, embeddings: 4697620480, vision: 942287840}

zai-org/GLM-5-FP8:
  origin: from a published list of the tensors of GLM-5.1-FP8, which has the same dimensions
  config:
    quantization_config: *block_fp8
    <<: &glm
      architectures: [GlmMoeDsaForCausalLM]
      model_type: glm_moe_dsa
      num_hidden_layers: 78
      hidden_size: 6144
      vocab_size: 154880
      max_position_embeddings: 202752
      num_attention_heads: 64
      kv_lora_rank: 512
      qk_rope_head_dim: 64
      index_head_dim: 128
      index_topk: 2048
      first_k_dense_replace: 3
      intermediate_size: 12288
      moe_intermediate_size: 2048
      n_routed_experts: 256
      num_experts_per_tok: 8
      num_nextn_predict_layers: 1
  weights:
    experts: 724952678400
    split: 15128352768
    whole: 2242692864
    embeddings: 3806330880
    mtp_experts: 9666035712
    mtp_split: 186692096
    mtp_whole: 179905152

nvidia/GLM-5-NVFP4:
  origin: worked out from GLM-5.1-FP8's tensors at 4.5 bits for those that it quantizes, without the MTP layer
  config:
    <<: *glm
    quantization_config: *nvfp4
  weights: {experts: 407686348800, split: 25202786304, whole: 4215323136, embeddings: 3806330880}
