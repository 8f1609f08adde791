---
# What the plan falls back on when it cannot read the Hub. `config` holds the dimensions from each model's
# config.json, and `weights` its bytes by kind, as _gates/fit/weights.py tallies them.
MiniMaxAI/MiniMax-M2.5:
  origin: from a published list of its tensors
  config: &m25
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
  weights: &m25_weights {experts: 224735330304, split: 2340993024, kv_heads: 390165504, whole: 196755456, embeddings: 2458386432}

MiniMaxAI/MiniMax-M3-MXFP8:
  origin: from a published list of its tensors
  config: &m3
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
  config: &k25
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
  weights: &k25_weights {experts: 570761441280, split: 16567500800, whole: 2179342336, embeddings: 4697620480, vision: 942287840}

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
  weights: &glm_weights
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

MiniMaxAI/MiniMax-M2.7:
  origin: from a published list of the tensors of MiniMax-M2.5, which has the same dimensions
  config: {<<: *m25, max_position_embeddings: 204800}
  weights: *m25_weights

nvidia/MiniMax-M2.7-NVFP4:
  origin: worked out from MiniMax-M2.5's tensors, with 4.5 bits for the experts and 16 for attention
  config: {<<: *m25, quantization_config: *nvfp4}
  weights: {experts: 126382768128, split: 4680843264, kv_heads: 780140544, whole: 196755456, embeddings: 2458386432}

nvidia/MiniMax-M3-NVFP4:
  origin: worked out from MiniMax-M3-MXFP8's tensors at 4.5 bits for the experts
  config: {<<: *m3, quantization_config: {quant_method: modelopt, quant_algo: MIXED_PRECISION}}
  weights: {experts: 232381218816, split: 10442539008, kv_heads: 389283840, whole: 227109888, embeddings: 4916772864, vision: 1734145024}

moonshotai/Kimi-K2.6: &later_kimi
  origin: from a published list of the tensors of Kimi-K2.5, which has the same dimensions
  config: *k25
  weights: *k25_weights

moonshotai/Kimi-K2.7-Code: *later_kimi

nvidia/Kimi-K2.6-NVFP4:
  origin: worked out from Kimi-K2.5's tensors at 4.5 bits for the experts
  config: {<<: *k25, quantization_config: *nvfp4}
  weights: {experts: 570760888320, split: 16567500800, whole: 2179342336, embeddings: 4697620480, vision: 942287840}

moonshotai/Kimi-K3:
  origin: worked out from its dimensions, which give its published 1453.7 GiB
  config:
    architectures: [KimiK3ForConditionalGeneration]
    model_type: kimi_k3
    quantization_config: {quant_method: compressed-tensors, format: mxfp4-pack-quantized, group_size: 32}
    text_config:
      model_type: kimi_linear
      num_hidden_layers: 93
      hidden_size: 7168
      vocab_size: 163840
      max_position_embeddings: 1048576
      num_attention_heads: 96
      kv_lora_rank: 512
      qk_rope_head_dim: 64
      qk_nope_head_dim: 128
      v_head_dim: 128
      first_k_dense_replace: 1
      intermediate_size: 33792
      moe_intermediate_size: 3072
      routed_expert_hidden_size: 3584
      num_experts: 896
      num_experts_per_token: 16
      linear_attn_config:
        num_heads: 96
        head_dim: 128
        short_conv_kernel_size: 4
        full_attn_layers: [4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72, 76, 80, 84, 88, 92, 93]
        kda_layers: [
          1, 2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15, 17, 18, 19, 21, 22, 23, 25, 26, 27, 29, 30, 31, 33, 34, 35, 37, 38, 39, 41, 42, 43, 45, 46, 47,
          49, 50, 51, 53, 54, 55, 57, 58, 59, 61, 62, 63, 65, 66, 67, 69, 70, 71, 73, 74, 75, 77, 78, 79, 81, 82, 83, 85, 86, 87, 89, 90, 91,
        ]
  weights: {experts: 1446456066048, split: 73003548672, kv_heads: 24310185984, whole: 11497082880, embeddings: 4697620480, vision: 894701568}

zai-org/GLM-5.1-FP8:
  origin: from a published list of its tensors
  config: {<<: *glm, quantization_config: *block_fp8}
  weights: *glm_weights

zai-org/GLM-5.2-FP8: &later_glm
  origin: worked out from the dimensions that GLM-5.2 and GLM-5.3 share
  config: &glm52
    <<: *glm
    quantization_config: *block_fp8
    max_position_embeddings: 1048576
    index_topk_freq: 4
    index_skip_topk_offset: 3
  weights:
    experts: 724952678400
    split: 15128352768
    whole: 1697045568
    embeddings: 3806330880
    mtp_experts: 9666035712
    mtp_split: 186692096
    mtp_whole: 179866752

zai-org/GLM-5.3: *later_glm

nvidia/GLM-5.2-NVFP4:
  origin: worked out from its dimensions at 4.5 bits for the experts
  config: {<<: *glm52, quantization_config: *nvfp4}
  weights:
    experts: 407686809600
    split: 30249320448
    whole: 3146864640
    embeddings: 3806330880
    mtp_experts: 19327352832
    mtp_split: 373293056
    mtp_whole: 205157376

nvidia/GLM-5.3-NVFP4:
  origin: worked out from its dimensions at 4.5 bits for the experts and 8 for the dense layers
  config: {<<: *glm52, quantization_config: {quant_method: modelopt, quant_algo: MIXED_PRECISION, kv_cache_quant_algo: FP8}}
  weights:
    experts: 407686809600
    split: 29569843272
    whole: 3146864640
    embeddings: 3806330880
    mtp_experts: 19327352832
    mtp_split: 373293056
    mtp_whole: 205157376

zai-org/GLM-5.3-Flash:
  origin: worked out from its reported dimensions, with the rest of its reported 306 GiB taken for the vision encoder
  config:
    architectures: [Glm5NextForConditionalGeneration]
    model_type: glm5_next
    quantization_config: *block_fp8
    text_config:
      model_type: glm5_next_text
      num_hidden_layers: 45
      hidden_size: 4096
      vocab_size: 154880
      max_position_embeddings: 1048576
      num_attention_heads: 64
      kv_lora_rank: 512
      qk_rope_head_dim: 0
      index_head_dim: 128
      index_topk: 2048
      index_kpool: 4
      linear_attn_config: {num_heads: 64, head_dim: 128, short_conv_kernel_size: 4}
      first_k_dense_replace: 3
      intermediate_size: 12288
      moe_intermediate_size: 2048
      n_routed_experts: 288
      num_experts_per_tok: 8
      num_nextn_predict_layers: 1
  weights:
    experts: 304480124928
    split: 7451842560
    kv_heads: 4563402752
    whole: 451430400
    embeddings: 2537553920
    vision: 1603520512
    mtp_experts: 7249526784
    mtp_split: 134250496
    mtp_whole: 93345792

deepseek-ai/DeepSeek-V3.2:
  origin: worked out from its dimensions
  config:
    architectures: [DeepseekV32ForCausalLM]
    model_type: deepseek_v32
    quantization_config: *block_fp8
    num_hidden_layers: 61
    hidden_size: 7168
    vocab_size: 129280
    max_position_embeddings: 163840
    num_attention_heads: 128
    kv_lora_rank: 512
    qk_rope_head_dim: 64
    index_head_dim: 128
    index_topk: 2048
    first_k_dense_replace: 3
    intermediate_size: 18432
    moe_intermediate_size: 2048
    n_routed_experts: 256
    num_experts_per_tok: 8
    num_nextn_predict_layers: 1
  weights:
    experts: 654068416512
    split: 14236845568
    whole: 2018254016
    embeddings: 3706716160
    mtp_experts: 11277041664
    mtp_split: 216059392
    mtp_whole: 238787520
    mtp_embeddings: 3706716160

deepseek-ai/DeepSeek-V4-Flash-0731:
  origin: worked out from its dimensions, which give its published 155.4 GiB
  config: &v4
    architectures: [DeepseekV4ForCausalLM]
    model_type: deepseek_v4
    quantization_config: *block_fp8
    expert_dtype: fp4
    num_hidden_layers: 43
    hidden_size: 4096
    vocab_size: 129280
    max_position_embeddings: 1048576
    num_attention_heads: 64
    num_key_value_heads: 1
    head_dim: 512
    qk_rope_head_dim: 64
    o_groups: 8
    sliding_window: 128
    index_head_dim: 128
    index_topk: 512
    moe_intermediate_size: 2048
    n_routed_experts: 256
    num_experts_per_tok: 6
    num_nextn_predict_layers: 1
    compress_ratios: [
      0, 0, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128,
      4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 0, 0, 0,
    ]
  weights:
    experts: 147169738752
    split: 5410982400
    whole: 1310801536
    embeddings: 2118123520
    mtp_experts: 10267656192
    mtp_split: 560227840
    mtp_whole: 34662528

deepseek-ai/DeepSeek-V4-Pro:
  origin: worked out from its dimensions, which give its published 805.3 GiB
  config:
    <<: *v4
    num_hidden_layers: 61
    hidden_size: 7168
    num_attention_heads: 128
    o_groups: 16
    index_topk: 1024
    moe_intermediate_size: 3072
    n_routed_experts: 384
    compress_ratios: [
      128, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128,
      4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 0,
    ]
  weights:
    experts: 822054223872
    split: 21428958400
    whole: 3548888960
    embeddings: 3706716160
    mtp_experts: 13476298752
    mtp_split: 454061120
    mtp_whole: 25723776

Qwen/Qwen3.8-27B:
  origin: worked out from its reported dimensions, which give its reported 51.7 GiB
  config:
    architectures: [Qwen3_5ForConditionalGeneration]
    model_type: qwen3_5
    text_config:
      <<: &qwen
        vocab_size: 248320
        max_position_embeddings: 262144
        head_dim: 256
        full_attention_interval: 4
        linear_conv_kernel_dim: 4
        linear_key_head_dim: 128
        linear_num_key_heads: 16
        linear_value_head_dim: 128
        mamba_ssm_dtype: float32
        mtp_num_hidden_layers: 1
      model_type: qwen3_5_text
      num_hidden_layers: 64
      hidden_size: 5120
      num_attention_heads: 24
      num_key_value_heads: 4
      linear_num_value_heads: 48
      intermediate_size: 17408
  weights:
    split: 48369500160
    kv_heads: 335544320
    whole: 1310720
    embeddings: 5085593600
    vision: 921460192
    mtp_split: 723517440
    mtp_kv_heads: 20971520
    mtp_whole: 104878080

Qwen/Qwen3.6-35B-A3B:
  origin: worked out from its dimensions
  config:
    architectures: [Qwen3_5MoeForConditionalGeneration]
    model_type: qwen3_5_moe
    text_config:
      <<: *qwen
      model_type: qwen3_5_moe_text
      num_hidden_layers: 40
      hidden_size: 2048
      num_attention_heads: 16
      num_key_value_heads: 2
      linear_num_value_heads: 32
      moe_intermediate_size: 512
      num_experts: 256
      num_experts_per_tok: 8
  weights:
    experts: 64424509440
    split: 2778071040
    kv_heads: 41943040
    whole: 42270720
    embeddings: 2034237440
    vision: 893142496
    mtp_experts: 1610612736
    mtp_split: 56623104
    mtp_kv_heads: 4194304
    mtp_whole: 17833984

nvidia/Qwen3.5-397B-A17B-NVFP4:
  origin: worked out from its dimensions at 4.5 bits for the experts
  config:
    architectures: [Qwen3_5MoeForConditionalGeneration]
    model_type: qwen3_5_moe
    quantization_config: *nvfp4
    text_config:
      <<: *qwen
      model_type: qwen3_5_moe_text
      num_hidden_layers: 60
      hidden_size: 4096
      num_attention_heads: 32
      num_key_value_heads: 2
      linear_num_value_heads: 64
      moe_intermediate_size: 1024
      num_experts: 512
      num_experts_per_tok: 10
  weights:
    experts: 217433456640
    split: 15151104000
    kv_heads: 125829120
    whole: 252641280
    embeddings: 4068474880
    vision: 912020960
    mtp_experts: 12884901888
    mtp_split: 226492416
    mtp_kv_heads: 8388608
    mtp_whole: 71319552

openai/gpt-oss-20b:
  origin: worked out from its dimensions
  config: &gpt_oss
    architectures: [GptOssForCausalLM]
    model_type: gpt_oss
    quantization_config: {quant_method: mxfp4}
    num_hidden_layers: 24
    hidden_size: 2880
    vocab_size: 201088
    max_position_embeddings: 131072
    num_attention_heads: 64
    num_key_value_heads: 8
    head_dim: 64
    sliding_window: 128
    sliding_window_pattern: 2  # for its layer_types, which alternate
    intermediate_size: 2880
    num_local_experts: 32
    num_experts_per_tok: 4
  weights: {experts: 10165616640, split: 1132796928, kv_heads: 141606912, whole: 4701696, embeddings: 2316533760}

openai/gpt-oss-120b:
  origin: worked out from its dimensions
  config: {<<: *gpt_oss, num_hidden_layers: 36, num_local_experts: 128}
  weights: {experts: 60993699840, split: 1699195392, kv_heads: 212410368, whole: 26966016, embeddings: 2316533760}
